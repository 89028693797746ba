/** One comparison of a `when` condition. */
import * as Either from "effect/Either"
import { compareNumber } from "lossless-json"
import type { Comparison } from "../compile/Model.ts"
import { asText, type Data, isList, isNumber, isObject, parseJson } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import type { Rules } from "./Rules.ts"
import { NodeError } from "./Scope.ts"

/** The number that a text begins with, in the form that `compareNumber` takes. */
const leadingNumber = (text: string): string | undefined => {
  const [, sign, digits] = /^\s*([-+]?)((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)/i.exec(text) ?? []
  return digits && `${sign === "-" ? "-" : ""}0${digits}`
}

/** Negative, zero or positive, or nothing if a side has no number. */
const order = (left: string, right: string, rules: Rules): number | undefined => {
  const [a, b] = [leadingNumber(left), leadingNumber(right)]
  if (a === undefined || b === undefined) return undefined
  if (rules === 2) return compareNumber(a, b)
  return [a, b].map(Number).every(Number.isFinite) ? Number(a) - Number(b) : undefined
}

const shapeOf = (value: Data | undefined): string | undefined =>
  isList(value) ? "a list" : isObject(value) ? "an object" : undefined

/** Whether the comparison holds of this left side. Nothing if it orders what is no number. */
export const compare = (
  value: Data,
  { reference, operator, right, isQuoted }: Comparison,
  rules: Rules
): Either.Either<boolean | undefined, NodeError> => {
  const left = asText(value)
  const isEquality = operator === "==" || operator === "!="
  const equality = (isSame: boolean) => Either.right(isSame === (operator === "=="))
  const shape = rules === 1 ? undefined : shapeOf(value)
  if (shape !== undefined) {
    const other = parseJson(right)
    if (isEquality && other !== undefined && shapeOf(other) === shape) return equality(left === asText(other))
    const advice = "Compare a field that holds text, a number or a boolean"
    const message = `${reference} is ${shape}, ${quote(value)}, so "when" cannot compare it with ${quote(right)}. ${advice}`
    return Either.left(new NodeError({ message }))
  }
  const sign = order(left, right, rules)
  // Many programs print the number 1 as 1.0.
  const isShortSpelling = isNumber(value) && !isQuoted && sign === 0 && right === String(Number(left))
  if (isEquality) return equality(left === right || isShortSpelling)
  return Either.right(
    sign === undefined ? undefined : { "<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0 }[operator]
  )
}
