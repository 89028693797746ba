/**
 * The stored form of values. Plain JSON stands as it is; the rest is `{ "$": TYPE, "v": … }`, and an object with a `$`
 * key of its own is wrapped the same way, so no value is mistaken for another. A `Redacted` is stored sealed.
 */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { LimitExceeded, noSecretKey, SecretKeyMissing, UnstorableValue, type ValueError } from "../Errors.ts"
import { defaultLimits, type Limits } from "../Limits.ts"
import { StoreCorrupt, UnsupportedFormat } from "./Stream.ts"

export type Json = null | boolean | number | string | ReadonlyArray<Json> | { readonly [key: string]: Json }

export type ValueLimits = Pick<Limits, "maxValueBytes" | "maxValueDepth">

/** The keys that a process has for secrets. Sealed text is `KEY-ID.CIPHERTEXT`. */
export interface Keyring {
  /** The first seals, and all open. */
  readonly ids: ReadonlyArray<string>
  /** Nothing if there is no key. */
  readonly seal: (text: string) => string | undefined
  /** Nothing if no key here opens it. */
  readonly open: (sealed: string) => string | undefined
}

const NO_KEYS: Keyring = { ids: [], seal: () => undefined, open: () => undefined }

/** Secrets that were decoded without their key. They can be passed on, and are then stored as they came. */
const unopened = new WeakMap<Redacted.Redacted<unknown>, string>()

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

/** The built-in class of which this is a direct instance. By name, since Jest and `node:vm` have built-ins of their own. */
export const builtInClassOf = (value: object): string | undefined => {
  const prototype = Object.getPrototypeOf(value) as object | null
  if (prototype === Object.prototype || prototype === null) return "Object"
  if (prototype === Array.prototype) return "Array"
  const { constructor } = prototype
  const isBuiltIn =
    typeof constructor === "function" &&
    constructor.prototype === prototype &&
    /^function \w+\(\) \{\s*\[native code\]/.test(Function.prototype.toString.call(constructor))
  return isBuiltIn ? constructor.name : undefined
}

class Encoder {
  private readonly path: Array<string | number> = []
  private readonly ancestors: Array<object> = []
  /** A floor of the stored size, so that a huge value is refused before it has been copied. */
  size = 0

  constructor(
    private readonly limits: ValueLimits,
    private readonly keyring: Keyring
  ) {}

  tooLarge(): LimitExceeded {
    return new LimitExceeded({ limit: "maxValueBytes", max: this.limits.maxValueBytes, subject: "The value" })
  }

  private grow(bytes: number): void {
    this.size += bytes
    if (this.size > this.limits.maxValueBytes) throw this.tooLarge()
  }

  private get place(): string {
    return `$${this.path.map(showKey).join("")}`
  }

  unstorable(found: string): UnstorableValue {
    return new UnstorableValue({ path: this.place, found })
  }

  private refuse(found: string): never {
    throw this.unstorable(found)
  }

  /** The stored form of an array or a built-in class has no place for other properties, such as a match's `groups`. */
  private bare(value: object, json: Json): Json {
    const extra = Object.keys(value)[Array.isArray(value) ? value.length : 0]
    return extra === undefined ? json : this.refuse(`the extra property ${JSON.stringify(extra)}`)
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

  /** Stops at the first hole, since a sparse array can be far longer than what it holds. */
  private array(value: ReadonlyArray<unknown>): Json {
    const items: Array<Json> = []
    for (let index = 0; index < value.length; index++) {
      items.push(index in value ? this.at(value[index], index) : this.refuse("a sparse array"))
    }
    return this.bare(value, items)
  }

  private secret(value: Redacted.Redacted<unknown>): Json {
    const v = unopened.get(value) ?? this.keyring.seal(JSON.stringify(this.any(Redacted.value(value))))
    if (v === undefined) throw noSecretKey(`The Redacted value at ${this.place}`)
    this.grow(v.length / MAX_GROWTH)
    return { $: "Redacted", v }
  }

  private object(value: object): Json {
    switch (Buffer.isBuffer(value) ? "Uint8Array" : builtInClassOf(value)) {
      case "Object": {
        const symbols = Object.getOwnPropertySymbols(value)
        if (symbols.some((key) => Object.prototype.propertyIsEnumerable.call(value, key))) this.refuse("a symbol key")
        const fields = mapFields(value as Record<string, unknown>, this.at)
        return Object.hasOwn(value, "$") ? { $: "object", v: fields } : fields
      }
      case "Array":
        return this.array(value as Array<unknown>)
      case "Date":
        return this.bare(value, { $: "Date", v: (value as Date).toJSON() })
      case "Map": {
        const entry = ([key, item]: [unknown, unknown], index: number) => [this.at(key, index), this.at(item, index)]
        return this.bare(value, { $: "Map", v: Array.from(value as Map<unknown, unknown>, entry) })
      }
      case "Set":
        return this.bare(value, { $: "Set", v: Array.from(value as Set<unknown>, this.at) })
      case "Uint8Array":
        this.grow((value as Uint8Array).length)
        return { $: "Uint8Array", v: Buffer.from(value as Uint8Array).toString("base64") }
      default:
        if (Redacted.isRedacted(value)) return this.secret(value)
        return this.refuse(`an instance of ${value.constructor?.name || "a class"}`)
    }
  }
}

/** No character or value grows more than this many times when it is stored. */
const MAX_GROWTH = 48

/** Copies a value into its stored form, or says where it holds something that would not come back the same. */
export const encode = (
  value: unknown,
  limits: ValueLimits = defaultLimits,
  keyring: Keyring = NO_KEYS
): Either.Either<Json, ValueError> => {
  const encoder = new Encoder(limits, keyring)
  try {
    const json = encoder.any(value)
    const fits =
      encoder.size * MAX_GROWTH <= limits.maxValueBytes ||
      Buffer.byteLength(JSON.stringify(json)) <= limits.maxValueBytes
    return fits ? Either.right(json) : Either.left(encoder.tooLarge())
  } catch (error) {
    if (error instanceof UnstorableValue || error instanceof LimitExceeded || error instanceof SecretKeyMissing) {
      return Either.left(error)
    }
    return Either.left(encoder.unstorable(`something that throws when it is read (${String(error)})`))
  }
}

type Fields = Readonly<Record<string, Json>>

export const unknownType = (type: Json): UnsupportedFormat =>
  new UnsupportedFormat({ subject: "A stored value", found: `with the type ${JSON.stringify(type)}`, supported: 2 })

/** Whether `v` has the form that its type stores. A type of a newer format may have any. */
const isWellFormed = (type: Json | undefined, v: Json | undefined): boolean => {
  switch (type) {
    case "number":
    case "Uint8Array":
    case "Redacted":
      return typeof v === "string"
    case "bigint":
      return typeof v === "string" && /^-?\d+$/.test(v)
    case "Date":
      return typeof v === "string" || v === null
    case "Map":
      return Array.isArray(v) && v.every(Array.isArray)
    case "Set":
      return Array.isArray(v)
    case "object":
      return typeof v === "object" && v !== null && !Array.isArray(v)
    default:
      return true
  }
}

/** The type of the first part of a value that `decode` would refuse as damaged. */
export const malformedTypeIn = (json: Json | undefined): string | undefined => {
  if (typeof json !== "object" || json === null) return undefined
  const { $: type, v } = json as Fields
  if (!isWellFormed(type, v)) return type as string
  const parts = type === undefined ? json : type === "object" || type === "Map" || type === "Set" ? v : []
  for (const part of Array.isArray(parts) ? parts : Object.values(parts as Fields)) {
    const found = malformedTypeIn(part)
    if (found !== undefined) return found
  }
  return undefined
}

const damaged = (why: string): StoreCorrupt => new StoreCorrupt({ message: `A stored value is damaged: ${why}` })

const decoder = (secret: (sealed: string) => unknown) => {
  const decode = (json: Json): unknown => {
    if (typeof json !== "object" || json === null) return json
    if (Array.isArray(json)) return json.map(decode)
    const { $: type, v } = json as Fields
    if (!isWellFormed(type, v)) throw damaged(`it holds a malformed ${type as string}`)
    switch (type) {
      case undefined:
        return mapFields(json as Fields, decode)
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
      case "Redacted":
        return secret(v as string)
      default:
        throw unknownType(type)
    }
  }
  return (json: Json): unknown => {
    try {
      return decode(json)
    } catch (error) {
      throw error instanceof RangeError ? damaged("it is too deep or too large to be read") : error
    }
  }
}

const PLAIN_TYPES = new Set<Json>(["undefined", "number", "bigint", "Date", "Uint8Array"])

/** What it takes to decode a value, beyond format 1: `keyId` for each secret, `type` for each type of a newer format. */
export const eachNeed = (json: Json | undefined, need: (found: { keyId?: string; type?: Json }) => void): void => {
  if (typeof json !== "object" || json === null) return
  const { $: type, v } = json as Fields
  if (type === undefined || type === "object" || type === "Map" || type === "Set") {
    for (const item of Object.values((type === undefined ? json : v) ?? [])) eachNeed(item, need)
  } else if (type === "Redacted" && typeof v === "string") need({ keyId: v.slice(0, v.indexOf(".")) })
  else if (!PLAIN_TYPES.has(type)) need({ type })
}

const keepSealed = (sealed: string): Redacted.Redacted<unknown> => {
  const secret = Redacted.make<unknown>(undefined)
  Redacted.unsafeWipe(secret)
  unopened.set(secret, sealed)
  return secret
}

/**
 * A fresh copy of the value that `encode` was given. Its secrets are `Redacted`s that cannot be opened. It throws
 * `UnsupportedFormat` for a type that only a newer Runfold knows, and `StoreCorrupt` for what no Runfold stores.
 */
export const decode: (json: Json) => unknown = decoder(keepSealed)

/** `encode` and `decode` with one engine's limits and keys. */
export interface Codec {
  readonly keyIds: ReadonlyArray<string>
  readonly encode: (value: unknown) => Either.Either<Json, ValueError>
  /** A secret whose key is not here is a `Redacted` that cannot be opened. */
  readonly decode: (json: Json) => unknown
  /** Like `decode` with each secret in the clear, for comparing: two sealings of one secret differ. */
  readonly reveal: (json: Json) => unknown
}

export const codec = (limits: ValueLimits = defaultLimits, keyring: Keyring = NO_KEYS): Codec => {
  const opening = (wrap: (value: unknown) => unknown, orElse: (sealed: string) => unknown) => {
    const decode = decoder((sealed): unknown => {
      const text = keyring.open(sealed)
      return text === undefined ? orElse(sealed) : wrap(decode(JSON.parse(text) as Json))
    })
    return decode
  }
  return {
    keyIds: keyring.ids,
    encode: (value) => encode(value, limits, keyring),
    decode: opening(Redacted.make, keepSealed),
    reveal: opening(
      (value) => value,
      (sealed) => ({ sealed })
    )
  }
}
