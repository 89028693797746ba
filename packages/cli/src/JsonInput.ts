/** JSON that a person typed, for a workflow that gets it as JavaScript values. */
import type { RunView } from "@runfold/core"
import { InvalidInput, type Json } from "@runfold/core"
import * as Either from "effect/Either"
import { compareNumber, splitNumber } from "lossless-json"
import { messageOf } from "./Failure.ts"
import * as Text from "./terminal/Text.ts"

/** The most digits that `toPrecision` gives. */
const MAX_PRECISION = 100

/** Other languages print a fraction with more digits than it needs, as `0.10000000000000001`. That is the same number. */
const fitsNumber = (spelling: string): boolean => {
  const number = Number(spelling)
  if (!Number.isFinite(number)) return false
  const digits = Math.min(splitNumber(spelling).digits.length, MAX_PRECISION)
  const longForm = Math.abs(number) <= Number.MAX_SAFE_INTEGER ? [number.toPrecision(digits)] : []
  return [String(number), ...longForm].some((printed) => compareNumber(printed, spelling) === 0)
}

const read = (subject: string, text: string): Either.Either<Json, InvalidInput> =>
  Either.try({
    try: () => JSON.parse(text) as Json,
    catch: (error) => new InvalidInput({ message: `${subject} is not JSON: ${Text.inline(messageOf(error))}` })
  })

/** In valid JSON, a digit outside a string belongs to a number. */
const numbersIn = (json: string): ReadonlyArray<string> =>
  json
    .replace(/\\./g, "")
    .replace(/"[^"]*"/g, "")
    .match(/-?\d[\d.e+-]*/gi) ?? []

/** For a graph, which takes the text itself and keeps every number as it is written. */
export const checkJson = (subject: string, text: string): Either.Either<string, InvalidInput> =>
  Either.map(read(subject, text), () => text)

/** Refuses a number that JavaScript would turn into another. */
export const parseJson = (subject: string, text: string): Either.Either<Json, InvalidInput> =>
  Either.flatMap(read(subject, text), (value) => {
    const number = numbersIn(text).find((spelling) => !fitsNumber(spelling))
    if (number === undefined) return Either.right(value)
    const loss = `has the number ${Text.excerpt(number, 60)}, which JavaScript would change to ${Number(number)}`
    const advice = "Put it in quotes, and have the workflow take text"
    return Either.left(new InvalidInput({ message: `${subject} ${loss}. ${advice}` }))
  })

/** JSON cannot mark a secret, but the wait that it answers knows of one. */
export const waitsForSecret = ({ pending }: RunView, signal: string): boolean =>
  pending.some((wait) => wait.signal === signal && wait.secret)
