/**
 * Any thrown or failed value, in a form that can be stored and shown. The log cannot be edited afterwards, so an error
 * keeps its reasons and its small, plain fields, and neither a client's request nor a credential.
 */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { credentialsIn, isSecretName, MASK, maskCredentials } from "./Credentials.ts"
import * as Value from "./Value.ts"

export interface SerializedError {
  readonly name: string
  readonly message: string
  readonly stack?: string
  /** The error's own small, plain fields, each in the stored form of values. */
  readonly data?: Readonly<Record<string, Value.Json>>
  readonly class?: "permanent" | "transient"
  /** The reason for this error. A chain has at most five, and only its first has a stack. */
  readonly cause?: SerializedError
}

/** Records come from `JSON.parse`, so whatever is present is JSON. */
export const JsonSchema: Schema.Schema<Value.Json> = Schema.declare((value): value is Value.Json => value !== undefined)

const exact = <A>(schema: Schema.Schema<A>) => Schema.optionalWith(schema, { exact: true })

export const SerializedErrorSchema: Schema.Schema<SerializedError> = Schema.Struct({
  name: Schema.String,
  message: Schema.String,
  stack: exact(Schema.String),
  data: exact(Schema.Record({ key: Schema.String, value: JsonSchema })),
  class: exact(Schema.Literal("permanent", "transient")),
  cause: exact(Schema.suspend(() => SerializedErrorSchema))
})

/** An error is a report, not a result: a huge one is cut, so that recording it cannot fail. */
const MAX_TEXT = 64 * 1024
const MAX_REASONS = 5
const MAX_FIELDS = 64
const FIELD_LIMITS = { maxValueBytes: 4096, maxValueDepth: 8 }
const OWN_PLACE = new Set(["name", "message", "stack", "cause", "_tag"])
/** Under these names, clients attach what they sent or how they connect. Only text and numbers are kept there. */
const CLIENT_PARTS =
  /^(_.*|req|res|request|response|config|options|client|connection|socket|agent|headers|raw|command|args|spawnargs|env|params|parameters|bindings)$/i

type Mask = (text: string) => string

/** A copy of plain data, with no secret and no part of a client. Throws if it is large, or holds an instance of a class. */
const plainCopy = (root: unknown, mask: Mask): unknown => {
  let budget = FIELD_LIMITS.maxValueBytes
  const copy = (value: unknown, depth: number): unknown => {
    budget -= typeof value === "string" || Array.isArray(value) ? value.length + 1 : 1
    if (budget < 0 || depth > FIELD_LIMITS.maxValueDepth) throw new RangeError("Too large")
    if (typeof value === "string") return mask(value)
    if (Redacted.isRedacted(value)) return "<redacted>"
    if (typeof value !== "object" || value === null) return value
    const inner = (item: unknown) => copy(item, depth + 1)
    const fields = (entries: Iterable<[unknown, unknown]>) =>
      [...entries].filter(isKept).map(([key, item]) => [key, inner(item)] as const)
    switch (Value.builtInClassOf(value)) {
      case "Object":
        return Object.fromEntries(fields(Object.entries(value)))
      case "Map":
        return new Map(fields(value as Map<unknown, unknown>))
      case "Array":
        return (value as Array<unknown>).map(inner)
      case "Set":
        return new Set(Array.from(value as Set<unknown>, inner))
      case "Date":
        return value
      default:
        throw new TypeError("Not plain")
    }
  }
  return copy(root, 0)
}

const isKept = ([key, value]: [unknown, unknown]): boolean =>
  typeof key !== "string" ||
  key === "_tag" ||
  Redacted.isRedacted(value) ||
  !(isSecretName(key) || (CLIENT_PARTS.test(key) && (key.startsWith("_") || Predicate.isObject(value))))

const storedField = (value: unknown, mask: Mask): Value.Json | undefined =>
  Either.getOrUndefined(
    Either.flatMap(
      Either.try(() => plainCopy(value, mask)),
      (plain) => Value.encode(plain, FIELD_LIMITS)
    )
  )

const dataOf = (error: Record<string, unknown>, mask: Mask): SerializedError["data"] => {
  const { response } = error
  // The one part of a response that code goes by.
  const status = Predicate.isRecord(response) ? (response["status"] ?? response["statusCode"]) : undefined
  const fields = Object.entries(typeof status === "number" ? { status, ...error } : error)
    .filter((field) => !OWN_PLACE.has(field[0]) && isKept(field))
    .slice(0, MAX_FIELDS)
    .map(([key, value]) => [key, storedField(value, mask)] as const)
    .filter((field): field is [string, Value.Json] => field[1] !== undefined)
  return fields.length > 0 ? Object.fromEntries(fields) : undefined
}

const isError = (value: unknown): boolean => Predicate.hasProperty(value, "stack") && "message" in value

/** Libraries that are older than `cause` keep the reason in a field of their own, and an `AggregateError` has a list. */
const reasonOf = (error: Record<string, unknown>): unknown =>
  error["cause"] ?? (Array.isArray(error["errors"]) ? error["errors"] : Object.values(error)).find(isError)

const describe = (value: unknown, mask: Mask): string => {
  if (!Array.isArray(value)) return mask(String(value))
  const stored = storedField(value, mask)
  return stored === undefined ? `A list of ${value.length} was thrown` : JSON.stringify(stored)
}

const serialize = (error: unknown, mask: Mask, above: ReadonlyArray<unknown>): SerializedError => {
  if (!Predicate.isRecord(error) || Redacted.isRedacted(error)) return { name: "Error", message: describe(error, mask) }
  const textOf = (value: unknown) => (typeof value === "string" && value ? mask(value) : undefined)
  const data = dataOf(error, mask)
  const name = textOf(error["_tag"]) ?? textOf(error["name"]) ?? "Error"
  const stack = above.length === 0 && textOf(error["stack"])
  const errorClass = error["class"]
  const chain = [...above, error]
  const reason = chain.length > MAX_REASONS ? undefined : reasonOf(error)
  return {
    name,
    message: textOf(error["message"]) ?? (data ? mask(`${name} ${JSON.stringify(data)}`) : name),
    ...(stack && { stack }),
    ...(data && { data }),
    ...((errorClass === "permanent" || errorClass === "transient") && { class: errorClass }),
    ...(Predicate.isNotNullable(reason) && !chain.includes(reason) && { cause: serialize(reason, mask, chain) })
  }
}

export const serializeError = (error: unknown): SerializedError => {
  try {
    const known = Predicate.isObject(error) ? credentialsIn(error) : []
    // Masked before it is cut, so that no half of a credential is left.
    const mask = (text: string) => {
      const masked = maskCredentials(text.slice(0, 2 * MAX_TEXT), known)
      return text.length > MAX_TEXT ? `${masked.slice(0, MAX_TEXT)}…` : masked
    }
    return serialize(error, mask, [])
  } catch {
    return { name: "Error", message: "Something was thrown that throws when it is read" }
  }
}

const PROSE = /^(message|stack|cause|reason|error|description|details?)$/

/** A typed error is the workflow's own data, but its prose, and all within it, is often a client's and may hold a credential. */
export const maskProse = (json: Value.Json, isProse = !Predicate.isRecord(json)): Value.Json => {
  if (typeof json === "string") return isProse ? maskCredentials(json) : json
  if (typeof json !== "object" || json === null) return json
  if (Array.isArray(json)) return json.map((item: Value.Json) => maskProse(item, isProse))
  const mask = (key: string, item: Value.Json) =>
    isProse && typeof item === "string" && isSecretName(key) ? MASK : maskProse(item, isProse || PROSE.test(key))
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, mask(key, item)]))
}
