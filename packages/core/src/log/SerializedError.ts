/** Any thrown or failed value, in a form that can be stored and shown. */
import * as Either from "effect/Either"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Value from "./Value.ts"

export interface SerializedError {
  readonly name: string
  readonly message: string
  readonly stack?: string
  /** The error's own fields, each in the stored form of values. */
  readonly data?: Readonly<Record<string, Value.Json>>
  readonly class?: "permanent" | "transient"
}

/** Records come from `JSON.parse`, so whatever is present is JSON. */
export const JsonSchema: Schema.Schema<Value.Json> = Schema.declare((value): value is Value.Json => value !== undefined)

export const SerializedErrorSchema: Schema.Schema<SerializedError> = Schema.Struct({
  name: Schema.String,
  message: Schema.String,
  stack: Schema.optionalWith(Schema.String, { exact: true }),
  data: Schema.optionalWith(Schema.Record({ key: Schema.String, value: JsonSchema }), { exact: true }),
  class: Schema.optionalWith(Schema.Literal("permanent", "transient"), { exact: true })
})

/** An error is a report, not a result: a huge one is cut, so that recording it cannot fail. */
const MAX_TEXT = 64 * 1024
const MAX_FIELDS = 64
const FIELD_LIMITS = { maxValueBytes: MAX_TEXT, maxValueDepth: 32 }
const OWN_PLACE = new Set(["name", "message", "stack", "_tag"])

const cut = (text: string): string => (text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text)
const textOf = (value: unknown): string | undefined => (typeof value === "string" && value ? cut(value) : undefined)
const describe = (value: unknown): string =>
  cut(value instanceof Error ? `${value.name}: ${value.message}` : Inspectable.toStringUnknown(value, 0))

export const serializeError = (error: unknown): SerializedError => {
  if (!Predicate.isRecord(error)) return { name: "Error", message: describe(error) }
  const fields = Object.entries(error)
    .filter(([key]) => !OWN_PLACE.has(key))
    .slice(0, MAX_FIELDS)
    .map(([key, value]) => [key, Either.getOrElse(Value.encode(value, FIELD_LIMITS), () => describe(value))] as const)
  const data = fields.length > 0 ? Object.fromEntries(fields) : undefined
  const name = textOf(error["_tag"]) ?? textOf(error["name"]) ?? "Error"
  const stack = textOf(error["stack"])
  const errorClass = error["class"]
  return {
    name,
    message: textOf(error["message"]) ?? (data ? cut(`${name} ${JSON.stringify(data)}`) : name),
    ...(stack && { stack }),
    ...(data && { data }),
    ...((errorClass === "permanent" || errorClass === "transient") && { class: errorClass })
  }
}
