/** A parser under test, and one seeded input of it. */
import { Error as DataError } from "effect/Data"
import { type Chance, chance } from "./Mutations.ts"

export interface Target {
  readonly input: (random: Chance) => string
  /** Answers whether the input was accepted. It throws unless the input gives a value or a tagged error. */
  readonly check: (input: string) => boolean | Promise<boolean>
}

export const inputOf = (target: Target, seed: number): string => target.input(chance(seed))

/** For a function that throws its errors. Yields nothing in place of a tagged one. */
export const unlessTagged = <A>(act: () => A): { readonly value: A } | undefined => {
  try {
    return { value: act() }
  } catch (error) {
    if (error instanceof Object.getPrototypeOf(DataError) && "_tag" in error) return undefined
    throw error
  }
}

export interface Verdict {
  readonly isAccepted: boolean
  readonly failure?: string
}

export const verdictOf = async (target: Target, seed: number): Promise<Verdict> => {
  try {
    return { isAccepted: await target.check(inputOf(target, seed)) }
  } catch (error) {
    const [message, ...stack] = String(error?.stack ?? error).split("\n")
    const own = stack.filter((line) => line.includes("/packages/")).slice(0, 2)
    return { isAccepted: false, failure: [message.slice(0, 300), ...own].join("\n") }
  }
}
