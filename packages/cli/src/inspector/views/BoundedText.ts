/** Values and errors of any size as text of a bounded size. */
import { type Json, type SerializedError, Value } from "@runfold/core"
import { inspect } from "node:util"
import { causesOf, nameAndMessage } from "../../views/Errors.ts"
import type { ValueText, ErrorText } from "../Protocol.ts"

const MAX_TEXT = 16_000
const MAX_LINE = 200
/** A shorter string keeps its quotes, which tell `"42"` from `42`. */
const MAX_QUOTED = 80
const NOTATION = { depth: null, maxArrayLength: null, maxStringLength: MAX_TEXT, breakLength: 34, compact: 2 }

const cut = (text: string, max: number): string => (text.length > max ? `${text.slice(0, max)}…` : text)

/** For a row of a list. */
export const line = (text: string): string => cut(text, MAX_LINE).replace(/\s+/g, " ").trim()

export const paragraph = (text: string): string =>
  text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}… [${text.length - MAX_TEXT} more characters are cut]` : text

/** Drops what cannot fit in `MAX_TEXT`, so that a huge value is never decoded or laid out whole. */
const prune = (json: Json, budget: { left: number }): Json => {
  budget.left -= typeof json === "string" ? json.length : 1
  if (typeof json !== "object" || json === null) return json
  // A Map's pairs and a stored type's wrapper hold two members, and must stay whole.
  const fits = (index: number) => budget.left > 0 || index < 2
  if (Array.isArray(json)) return json.flatMap((item: Json, index) => (fits(index) ? [prune(item, budget)] : []))
  const fields = Object.entries(json).flatMap(([key, item], index) => (fits(index) ? [[key, prune(item, budget)]] : []))
  return Object.fromEntries(fields)
}

/** For a value that a port has decoded. */
export const notation = (value: unknown): string => paragraph(inspect(value, { ...NOTATION, maxArrayLength: 1000 }))

export const show = (json: Json, position: number): ValueText => {
  const plain = typeof json === "string" && (json.length > MAX_QUOTED || json.includes("\n"))
  const text = plain ? json : inspect(Value.decode(prune(json, { left: MAX_TEXT })), NOTATION)
  return { text: cut(text, MAX_TEXT), plain, cut: text.length > MAX_TEXT, position }
}

export const showError = (error: SerializedError, position: number): ErrorText => ({
  name: line(error.name),
  message: paragraph(error.message),
  stack: error.stack && paragraph(error.stack),
  data: error.data && show({ $: "object", v: error.data }, position),
  causes: causesOf(error).map((cause) => paragraph(nameAndMessage(cause)))
})
