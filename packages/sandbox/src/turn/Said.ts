/** What a VM says. Workflow code can change the built-ins that the guest runtime uses, so none of it is trusted. */
import { type Json, LimitExceeded, type SerializedError, serializeError, Value } from "@runfold/core"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"

/** The VM's longest `BigInt` has about 315,000 digits. A far longer one would take the host seconds to parse. */
const BIGINT = /^-?\d{1,400000}$/
/** The host recurses over values, whatever `maxValueDepth` is set to. */
const MAX_DEPTH = 1500

/** Whether `Value.decode` can take it. */
const isStored = (json: unknown, depth = 0): json is Json => {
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

const { Boolean: Flag, Int, Literal, String: Text, Struct, TaggedStruct, optional } = Schema
const Stored = Schema.declare((json): json is Json => isStored(json))

const Thrown = Struct({
  name: Text,
  message: Text,
  stack: optional(Text),
  data: optional(Schema.Record({ key: Text, value: Stored })),
  class: optional(Literal("permanent", "transient"))
})
export type Thrown = typeof Thrown.Type

const Said = Schema.Union(
  TaggedStruct("Request", {
    scope: Int,
    kind: Literal("step", "operation", "sleep", "signal", "child"),
    stepId: Text,
    name: Text,
    index: optional(Schema.NonNegativeInt),
    options: Schema.Unknown,
    value: Stored,
    /** The stack of the call. */
    site: Text,
    /** The scope has been given a failure. */
    afterFailure: Flag
  }),
  TaggedStruct("Returned", { scope: Int, value: Stored }),
  /** `causes` are the failed steps that led to it. `final` forgoes retries. */
  TaggedStruct("Threw", { scope: Int, error: Thrown, causes: Schema.Array(Text), final: Flag }),
  TaggedStruct("Log", { scope: Int, level: Literal("debug", "log", "info", "warn", "error"), message: Text }),
  /** With no error, the default export is not a workflow. */
  TaggedStruct("LoadFailed", { error: optional(Thrown) })
)
export type Said = typeof Said.Type
export type SaidOf<Tag extends Said["_tag"]> = Extract<Said, { readonly _tag: Tag }>

const isSaid = Schema.is(Said)

export const parseSaid = (text: string): Said | undefined => {
  const json = Either.getOrUndefined(Either.try((): unknown => JSON.parse(text)))
  return isSaid(json) ? json : undefined
}

export const checkSize = (json: Json, { maxValueBytes: max }: Value.ValueLimits): Either.Either<Json, LimitExceeded> =>
  Buffer.byteLength(JSON.stringify(json)) <= max
    ? Either.right(json)
    : Either.left(new LimitExceeded({ limit: "maxValueBytes", max, subject: "The value" }))

/** Any error of the host's, with these frames of the author's in place of its own stack. */
export const placeError = (error: unknown, frames: ReadonlyArray<string>): SerializedError => {
  const { stack: _hostStack, ...plain } = serializeError(error)
  return frames.length > 0 ? { ...plain, stack: [`${plain.name}: ${plain.message}`, ...frames].join("\n") } : plain
}

/** For `serializeError`, which bounds an error's size. The class is inherited, so that it is in `data` only if it was. */
export const reviveThrown = ({ name, message, data = {}, class: errorClass }: Thrown): object =>
  Object.setPrototypeOf({ ...(Value.decode({ $: "object", v: data }) as object), name, message }, { class: errorClass })
