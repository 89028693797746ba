/**
 * Keeps requests for quotas from waiting for each other in a circle. The store remembers, by name, which quota has been
 * asked for while which other was held. The first order that is seen stands, and a request against it is refused.
 */
import * as Either from "effect/Either"
import { InvalidInput } from "../Errors.ts"
import { describeQuota, isRate, type QuotaLimit } from "./Limit.ts"

export interface Nesting {
  readonly outer: string
  readonly inner: string
}

/** For each name, those that have been asked for while it was held. */
export type Nestings = ReadonlyMap<string, ReadonlySet<string>>

export const withNesting = (known: Nestings, { outer, inner }: Nesting): Nestings =>
  new Map(known).set(outer, new Set(known.get(outer)).add(inner))

/** Whoever waits for a rate waits only for time, so rates close no circle. */
export const namesHeldBy = (limits: Iterable<QuotaLimit>): Array<string> => [
  ...new Set([...limits].flatMap((limit) => (isRate(limit) ? [] : limit.name)))
]

const leadsTo = (known: Nestings, from: string, to: string): boolean => {
  const reached = new Set([from])
  for (const name of reached) for (const inner of known.get(name) ?? []) reached.add(inner)
  return reached.has(to)
}

const deadlock = ({ outer, inner }: Nesting, isTogether: boolean): InvalidInput => {
  const [held, asked] = [describeQuota({ name: outer }), describeQuota({ name: inner })]
  const why =
    outer === inner
      ? "an enclosing step, the run or an ancestor holds it already. Give the inner one a quota of another name"
      : `${isTogether ? `it is taken after ${held}` : `an enclosing step, the run or an ancestor holds ${held}`}, and other runs have taken the two in the opposite order. Keep to that order, or rename one of them`
  return new InvalidInput({ message: `Asking for ${asked} could deadlock: ${why}` })
}

/** The nestings that this request adds. `enclosing` names what is held around it, and `limits` are in the order of taking. */
export const newNestings = (
  known: Nestings,
  enclosing: ReadonlyArray<string>,
  limits: ReadonlyArray<QuotaLimit>
): Either.Either<Array<Nesting>, InvalidInput> => {
  const asked = namesHeldBy(limits)
  const added: Array<Nesting> = []
  for (const [index, inner] of asked.entries()) {
    for (const outer of [...enclosing, ...asked.slice(0, index)]) {
      if (known.get(outer)?.has(inner)) continue
      if (leadsTo(known, inner, outer)) return Either.left(deadlock({ outer, inner }, !enclosing.includes(outer)))
      added.push({ outer, inner })
      known = withNesting(known, { outer, inner })
    }
  }
  return Either.right(added)
}
