/** Finds in a parsed record what would make a reader throw, so that the record is refused where it is read. */
import * as Either from "effect/Either"
import type { EventBody } from "./Event.ts"
import { valueIn } from "./Format.ts"
import * as Value from "./Value.ts"

/** No value within the default limit is stored as deep, and any reader has the stack for it. */
const SAFE_DEPTH = 1000

const isDeeper = (json: unknown, depth: number): boolean => {
  if (typeof json !== "object" || json === null) return false
  if (depth === 0) return true
  if (Array.isArray(json)) return json.some((item) => isDeeper(item, depth - 1))
  for (const key in json) if (isDeeper((json as Record<string, unknown>)[key], depth - 1)) return true
  return false
}

/** The limit on depth can be raised, so a deep record is refused only if it could not have been written. */
export const isTooDeep = (record: object): boolean =>
  isDeeper(record, SAFE_DEPTH) && Either.isLeft(Either.try(() => JSON.stringify(record)))

/** For a record that fits its schema. */
export const damageIn = (event: { readonly _tag: string }): string | undefined => {
  // A feed's record is the only one that holds several values.
  const value = "chunks" in event ? (event.chunks as Value.Json) : valueIn(event as unknown as EventBody)
  const type = Value.malformedTypeIn(value)
  return type === undefined ? undefined : `it holds a malformed ${type}`
}
