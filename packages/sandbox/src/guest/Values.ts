/**
 * The engine's stored form of values, for objects that live in the VM and so cannot be handed to the engine's own codec.
 * A property test holds the two together.
 */
import type { Json } from "@runfold/core"
import { namedError } from "./Builtins.ts"

type Fields = Readonly<Record<string, Json>>

const mapFields = <A, B>(object: Readonly<Record<string, A>>, f: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.keys(object).map((key) => [key, f(object[key] as A, key)]))

const segment = (key: string | number): string =>
  typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`

interface Base64 {
  readonly prototype: { readonly toBase64: (this: Uint8Array) => string }
  readonly fromBase64: (text: string) => Uint8Array
}
const Bytes = Uint8Array as unknown as Base64

/**
 * Stands for a secret of the host's. The VM has only its sealed form, and no key: code can pass it on, and never read it.
 */
class Redacted {
  readonly #sealed: Json

  constructor(sealed: Json) {
    this.#sealed = sealed
    Object.freeze(this)
  }

  static readonly sealedForm = (value: object): Json | undefined => (#sealed in value ? value.#sealed : undefined)

  toString(): string {
    return "<redacted>"
  }

  toJSON(): string {
    return "<redacted>"
  }
}

// Workflow code can reach the class through a handle, and is to neither make one nor look inside.
const { sealedForm } = Redacted
Reflect.deleteProperty(Redacted, "sealedForm")
Reflect.deleteProperty(Redacted.prototype, "constructor")

export const isRedacted = (value: object): boolean => sealedForm(value) !== undefined

export interface EncodeOptions {
  readonly maxValueDepth: number
  /** An array up to this length may have holes, which become `undefined`. By default none may. */
  readonly maxSparseLength?: number
}

/** The host checks the size, and checks all else again. */
export const encode = (root: unknown, { maxValueDepth: max, maxSparseLength = 0 }: EncodeOptions): Json => {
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

  /** Stops at the first hole, however long the array claims to be. */
  const items = (array: Array<unknown>): Json =>
    Array.from(array, (item, index) =>
      item === undefined && array.length > maxSparseLength && !(index in array)
        ? refuse("a sparse array")
        : member(item, index)
    )

  const container = (value: object): Json => {
    const sealed = sealedForm(value)
    if (sealed !== undefined) return { $: "Redacted", v: sealed }
    if (value instanceof Uint8Array) return { $: "Uint8Array", v: Bytes.prototype.toBase64.call(value) }
    switch (Object.getPrototypeOf(value)) {
      case Array.prototype:
        return items(value as Array<unknown>)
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

const revivers = new Map<Json, (v: never) => unknown>([
  ["undefined", () => undefined],
  ["number", Number],
  ["bigint", BigInt],
  ["Date", (v: string | null) => new Date(v ?? NaN)],
  ["Map", (v: Array<[Json, Json]>) => new Map(decode(v) as Array<[unknown, unknown]>)],
  ["Set", (v: Array<Json>) => new Set(v.map(decode))],
  ["Uint8Array", (v: string) => Bytes.fromBase64(v)],
  ["Redacted", (v: Json) => new Redacted(v)],
  ["object", (v: Fields) => mapFields(v, decode)]
])

export const decode = (json: Json): unknown => {
  if (typeof json !== "object" || json === null) return json
  if (Array.isArray(json)) return json.map(decode)
  if (!Object.hasOwn(json, "$")) return mapFields(json as Fields, decode)
  const { $: tag = null, v } = json as Fields
  const revive = revivers.get(tag)
  if (revive) return revive(v as never)
  const message = `A stored value has the type ${JSON.stringify(tag)}, which is of a newer format. Upgrade Runfold to read it`
  throw namedError("UnsupportedFormat", message)
}
