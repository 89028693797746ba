/**
 * The engine's stored form of values, for objects that live in the VM and so cannot be handed to the engine's own codec.
 * A property test holds the two together.
 */
import type { Json, SerializedError, Value } from "@runfold/core"

type Fields = Readonly<Record<string, Json>>

const mapFields = <A, B>(object: Readonly<Record<string, A>>, f: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.keys(object).map((key) => [key, f(object[key] as A, key)]))

export const namedError = (name: string, message: string, fields?: object): Error =>
  Object.defineProperty(Object.assign(new Error(message), fields), "name", {
    value: name,
    writable: true,
    configurable: true
  })

const segment = (key: string | number): string =>
  typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`

interface Base64 {
  readonly prototype: { readonly toBase64: (this: Uint8Array) => string }
  readonly fromBase64: (text: string) => Uint8Array
}
const Bytes = Uint8Array as unknown as Base64

/** The host checks the size, and checks all else again. */
export const encode = (root: unknown, { maxValueDepth: max }: Pick<Value.ValueLimits, "maxValueDepth">): Json => {
  const keys: Array<string | number> = []
  const ancestors: Array<object> = []

  const refuse = (found: string): never => {
    const path = `$${keys.map(segment).join("")}`
    const message = `Cannot store ${found} at ${path}. Use JSON, undefined, Date, BigInt, Map, Set and Uint8Array`
    throw namedError("UnstorableValue", message, { path, found })
  }

  const member = (value: unknown, key: string | number): Json => {
    keys.push(key)
    const json = visit(value)
    keys.pop()
    return json
  }

  const container = (value: object): Json => {
    if (value instanceof Uint8Array) return { $: "Uint8Array", v: Bytes.prototype.toBase64.call(value) }
    switch (Object.getPrototypeOf(value)) {
      case Array.prototype:
        return Array.from(value as Array<unknown>, member)
      case Date.prototype:
        return { $: "Date", v: (value as Date).toJSON() }
      case Set.prototype:
        return { $: "Set", v: Array.from(value as Set<unknown>, member) }
      case Map.prototype:
        return {
          $: "Map",
          v: Array.from(value as Map<unknown, unknown>, (pair, index) => pair.map((half) => member(half, index)))
        }
      case Object.prototype:
      case null: {
        if (Object.getOwnPropertySymbols({ ...value }).length > 0) refuse("a symbol key")
        const fields = mapFields(value as Record<string, unknown>, member)
        return Object.hasOwn(fields, "$") ? { $: "object", v: fields } : fields
      }
      default:
        return refuse(`an instance of ${value.constructor?.name || "a class"}`)
    }
  }

  const visit = (value: unknown): Json => {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value
    if (value === undefined) return { $: "undefined" }
    if (typeof value === "bigint") return { $: "bigint", v: String(value) }
    if (typeof value === "number") {
      return Object.is(value, -0)
        ? { $: "number", v: "-0" }
        : Number.isFinite(value)
          ? value
          : { $: "number", v: String(value) }
    }
    if (typeof value !== "object") return refuse(`a ${typeof value}`)
    if (ancestors.includes(value)) refuse("a circular reference")
    if (ancestors.push(value) > max) {
      throw namedError("LimitExceeded", `The value is past the limit maxValueDepth (${max})`, {
        limit: "maxValueDepth",
        max
      })
    }
    const json = container(value)
    ancestors.pop()
    return json
  }

  return visit(root)
}

const revivers = new Map<Json | undefined, (v: never) => unknown>([
  ["undefined", () => undefined],
  ["number", Number],
  ["bigint", BigInt],
  ["Date", (v: string | null) => new Date(v ?? NaN)],
  ["Map", (v: Array<[Json, Json]>) => new Map(decode(v) as Array<[unknown, unknown]>)],
  ["Set", (v: Array<Json>) => new Set(v.map(decode))],
  ["Uint8Array", (v: string) => Bytes.fromBase64(v)],
  ["object", (v: Fields) => mapFields(v, decode)]
])

export const decode = (json: Json): unknown => {
  if (typeof json !== "object" || json === null) return json
  if (Array.isArray(json)) return json.map(decode)
  const revive = revivers.get((json as Fields)["$"])
  return revive ? revive((json as Fields)["v"] as never) : mapFields(json as Fields, decode)
}

const MAX_TEXT = 64 * 1024

/** Any value as text. Its own `toString` or getters may throw. */
export const show = (value: unknown): string => {
  const plain = (_key: string, item: unknown): unknown => {
    if (typeof item === "bigint" || item instanceof Error) return String(item)
    return item instanceof Map || item instanceof Set ? [...item] : item
  }
  try {
    const toText: (value: unknown, replacer: typeof plain) => string =
      typeof value === "object" && !(value instanceof Error) ? JSON.stringify : String
    return toText(value, plain).slice(0, MAX_TEXT)
  } catch {
    return `[${typeof value}]`
  }
}

/** The stack is still in the script's lines. */
export const encodeError = (thrown: unknown): SerializedError => {
  if (typeof thrown !== "object" || thrown === null) return { name: "Error", message: show(thrown) }
  const field = (value: unknown): Json => {
    try {
      return encode(value, { maxValueDepth: 32 })
    } catch {
      return show(value)
    }
  }
  try {
    const { name = "Error", message = "", stack = "" } = thrown as Partial<Error>
    const data = mapFields(thrown as Record<string, unknown>, field)
    const { class: own } = thrown as { readonly class?: unknown }
    const errorClass = own === "permanent" || own === "transient" ? own : undefined
    return {
      name: show(name),
      message: show(message),
      stack: show(stack),
      data,
      ...(errorClass && { class: errorClass })
    }
  } catch {
    return { name: "Error", message: show(thrown) }
  }
}

const BUILT_IN = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]

export const decodeError = (
  { name, message, stack, data = {}, class: errorClass }: SerializedError,
  callSite: string
): Error => {
  const error = new (BUILT_IN.find((type) => type.name === name) ?? Error)(message)
  const define = (key: string, value: unknown, enumerable: boolean) =>
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true })
  define("name", name, false)
  define("stack", stack ?? callSite, false)
  if (errorClass) define("class", errorClass, false)
  for (const [key, value] of Object.entries(data)) define(key, decode(value), true)
  return error
}
