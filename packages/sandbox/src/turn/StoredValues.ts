/** Checks on values in their stored form, as they pass between the host and a VM. */
import type { Json } from "@runfold/core"
import * as Predicate from "effect/Predicate"

/** The VM's longest `BigInt` has about 315,000 digits. A far longer one would take the host seconds to parse. */
const BIGINT = /^-?\d{1,400000}$/
/** The host recurses over values, whatever `maxValueDepth` is set to. */
const MAX_DEPTH = 1500

/** Whether `Value.decode` can take it. */
export const isStored = (json: unknown, depth = 0): json is Json => {
  if (typeof json !== "object" || json === null) return json !== undefined
  const all = (items: unknown) => Array.isArray(items) && items.every((item) => isStored(item, depth + 1))
  if (depth > MAX_DEPTH) return false
  if (Array.isArray(json) || !("$" in json)) return all(Object.values(json))
  const { $: type, v } = json as { readonly $: unknown; readonly v?: unknown }
  switch (type) {
    case "undefined":
      return v === undefined
    case "bigint":
      return typeof v === "string" && BIGINT.test(v)
    case "number":
    case "Uint8Array":
    case "Redacted":
      return typeof v === "string"
    case "Date":
      return typeof v === "string" || v === null
    case "Set":
      return all(v)
    case "Map":
      return Array.isArray(v) && v.every(all)
    default:
      return type === "object" && Predicate.isRecord(v) && all(Object.values(v))
  }
}

/** The sealed text of each secret in a stored value. */
export const secretsIn = (json: Json | undefined): Array<string> => {
  if (typeof json !== "object" || json === null) return []
  if (Array.isArray(json) || !("$" in json)) return Object.values(json).flatMap(secretsIn)
  const { $: type, v } = json as { readonly $: Json; readonly v?: Json }
  if (type === "Redacted") return [v as string]
  // The fields of a wrapped object include a `$` that is no tag.
  return type === "object" ? Object.values(v ?? {}).flatMap(secretsIn) : secretsIn(v)
}
