/**
 * The stored form of values. Plain JSON stands as it is; the rest is `{ "$": TYPE, "v": … }`, and an object with a `$`
 * key of its own is wrapped the same way, so no value is mistaken for another.
 */
import * as Either from "effect/Either"
import { LimitExceeded, UnstorableValue, type ValueError } from "../Errors.ts"
import { defaultLimits, type Limits } from "../Limits.ts"

export type Json = null | boolean | number | string | ReadonlyArray<Json> | { readonly [key: string]: Json }

export type ValueLimits = Pick<Limits, "maxValueBytes" | "maxValueDepth">

const mapFields = <A, B>(object: Readonly<Record<string, A>>, f: (value: A, key: string) => B): Record<string, B> => {
  const result: Record<string, B> = {}
  for (const key of Object.keys(object)) {
    const value = f(object[key] as A, key)
    // Assigning this key would set the prototype.
    if (key === "__proto__") {
      Object.defineProperty(result, key, { value, enumerable: true, writable: true, configurable: true })
    } else result[key] = value
  }
  return result
}

const showKey = (key: string | number): string =>
  typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`

class Encoder {
  private readonly path: Array<string | number> = []
  private readonly ancestors: Array<object> = []
  /** A floor of the stored size, so that a huge value is refused before it has been copied. */
  size = 0

  constructor(private readonly limits: ValueLimits) {}

  tooLarge(): LimitExceeded {
    return new LimitExceeded({ limit: "maxValueBytes", max: this.limits.maxValueBytes, subject: "The value" })
  }

  private grow(bytes: number): void {
    this.size += bytes
    if (this.size > this.limits.maxValueBytes) throw this.tooLarge()
  }

  unstorable(found: string): UnstorableValue {
    return new UnstorableValue({ path: `$${this.path.map(showKey).join("")}`, found })
  }

  private refuse(found: string): never {
    throw this.unstorable(found)
  }

  /** The stored form of an array or a built-in class has no place for other properties, such as a match's `groups`. */
  private bare(value: object, json: Json): Json {
    const length = Array.isArray(value) ? value.length : 0
    const keys = Object.keys(value)
    if (length > 0 && keys[length - 1] !== String(length - 1)) this.refuse("a sparse array")
    return keys.length > length ? this.refuse(`the extra property ${JSON.stringify(keys[length])}`) : json
  }

  private readonly at = (value: unknown, key: string | number): Json => {
    if (typeof key === "string") this.grow(key.length)
    this.path.push(key)
    const json = this.any(value)
    this.path.pop()
    return json
  }

  any(value: unknown): Json {
    this.grow(typeof value === "string" ? value.length + 1 : 1)
    switch (typeof value) {
      case "string":
      case "boolean":
        return value
      case "number":
        if (Object.is(value, -0)) return { $: "number", v: "-0" }
        return Number.isFinite(value) ? value : { $: "number", v: String(value) }
      case "undefined":
        return { $: "undefined" }
      case "bigint": {
        const v = String(value)
        this.grow(v.length)
        return { $: "bigint", v }
      }
      case "object": {
        if (value === null) return null
        if (this.ancestors.includes(value)) this.refuse("a circular reference")
        if (this.ancestors.push(value) > this.limits.maxValueDepth) {
          throw new LimitExceeded({ limit: "maxValueDepth", max: this.limits.maxValueDepth, subject: "The value" })
        }
        const json = this.object(value)
        this.ancestors.pop()
        return json
      }
      default:
        return this.refuse(`a ${typeof value}`)
    }
  }

  private object(value: object): Json {
    const prototype: unknown = Object.getPrototypeOf(value)
    if (prototype === Object.prototype || prototype === null) {
      const symbols = Object.getOwnPropertySymbols(value)
      if (symbols.some((key) => Object.prototype.propertyIsEnumerable.call(value, key))) this.refuse("a symbol key")
      const fields = mapFields(value as Record<string, unknown>, this.at)
      return Object.hasOwn(value, "$") ? { $: "object", v: fields } : fields
    }
    if (Array.isArray(value) && prototype === Array.prototype) return this.bare(value, Array.from(value, this.at))
    if (value instanceof Date && prototype === Date.prototype) return this.bare(value, { $: "Date", v: value.toJSON() })
    if (value instanceof Map && prototype === Map.prototype) {
      const v = Array.from(value, ([key, item], index) => [this.at(key, index), this.at(item, index)])
      return this.bare(value, { $: "Map", v })
    }
    if (value instanceof Set && prototype === Set.prototype)
      return this.bare(value, { $: "Set", v: Array.from(value, this.at) })
    if (value instanceof Uint8Array && (prototype === Uint8Array.prototype || Buffer.isBuffer(value))) {
      this.grow(value.length)
      return { $: "Uint8Array", v: Buffer.from(value).toString("base64") }
    }
    return this.refuse(`an instance of ${value.constructor?.name || "a class"}`)
  }
}

/** No character or value grows more than this many times when it is stored. */
const MAX_GROWTH = 48

/** Copies a value into its stored form, or says where it holds something that would not come back the same. */
export const encode = (value: unknown, limits: ValueLimits = defaultLimits): Either.Either<Json, ValueError> => {
  const encoder = new Encoder(limits)
  try {
    const json = encoder.any(value)
    const fits =
      encoder.size * MAX_GROWTH <= limits.maxValueBytes ||
      Buffer.byteLength(JSON.stringify(json)) <= limits.maxValueBytes
    return fits ? Either.right(json) : Either.left(encoder.tooLarge())
  } catch (error) {
    if (error instanceof UnstorableValue || error instanceof LimitExceeded) return Either.left(error)
    return Either.left(encoder.unstorable(`something that throws when it is read (${String(error)})`))
  }
}

type Fields = Readonly<Record<string, Json>>

/** A fresh copy of the value that `encode` was given. */
export const decode = (json: Json): unknown => {
  if (typeof json !== "object" || json === null) return json
  if (Array.isArray(json)) return json.map(decode)
  const { $: type, v } = json as Fields
  switch (type) {
    case "undefined":
      return undefined
    case "number":
      return Number(v)
    case "bigint":
      return BigInt(v as string)
    case "Date":
      return new Date((v as string | null) ?? NaN)
    case "Map":
      return new Map((v as Array<[Json, Json]>).map(([key, item]) => [decode(key), decode(item)]))
    case "Set":
      return new Set((v as Array<Json>).map(decode))
    case "Uint8Array":
      return new Uint8Array(Buffer.from(v as string, "base64"))
    case "object":
      return mapFields(v as Fields, decode)
    default:
      return mapFields(json as Fields, decode)
  }
}
