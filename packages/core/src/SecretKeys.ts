/** Seals secrets with AES-256-GCM, under the engine's `secretKeys` or else those in `RUNFOLD_SECRET_KEYS`. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto"
import { HOW_TO_MAKE_A_KEY, InvalidInput } from "./kernel/Errors.ts"
import type { Keyring } from "./kernel/log/Value.ts"

/** 32 bytes in base64. */
export type SecretKey = string | Redacted.Redacted

const CIPHER = "aes-256-gcm"
const IV_BYTES = 12
const TAG_BYTES = 16

/** Tells which key opens a value, and nothing of the key. */
const idOf = (key: Buffer): string => createHmac("sha256", key).update("runfold key id").digest("hex").slice(0, 12)

const seal = (key: Buffer, text: string): string => {
  const iv = randomBytes(IV_BYTES)
  const cipher = createCipheriv(CIPHER, key, iv)
  return Buffer.concat([iv, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()]).toString("base64url")
}

/** Throws if the bytes have been changed. */
const open = (key: Buffer, sealed: string): string => {
  const bytes = Buffer.from(sealed, "base64url")
  const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
  decipher.setAuthTag(bytes.subarray(-TAG_BYTES))
  return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString("utf8")
}

const keyringOf = (keys: ReadonlyArray<Buffer>): Keyring => {
  const byId = new Map(keys.map((key) => [idOf(key), key]))
  const [first] = byId
  return {
    ids: [...byId.keys()],
    seal: (text) => first && `${first[0]}.${seal(first[1], text)}`,
    open: (sealed) => {
      const [id = "", bytes = ""] = sealed.split(".")
      const key = byId.get(id)
      return key && Either.getOrUndefined(Either.try(() => open(key, bytes)))
    }
  }
}

const VARIABLE = "RUNFOLD_SECRET_KEYS"

const fromEnvironment = Config.string(VARIABLE).pipe(
  Config.withDefault(""),
  Effect.map((text) => text.split(/[\s,]+/).filter((key) => key !== "")),
  Effect.orDie
)

/** An error never shows a key. */
export const loadKeyring = (given: ReadonlyArray<SecretKey> | undefined): Effect.Effect<Keyring, InvalidInput> =>
  Effect.gen(function* () {
    const source = given === undefined ? VARIABLE : "`secretKeys`"
    const listed = given ?? (yield* fromEnvironment)
    if (!Array.isArray(listed)) return yield* new InvalidInput({ message: `${source} must be a list of keys` })
    const texts = listed.map((key) => String(Redacted.isRedacted(key) ? Redacted.value(key) : key).trim())
    const bad = texts.findIndex((text) => !/^[\w+/-]{43}=?$/.test(text))
    if (bad < 0) return keyringOf(texts.map((text) => Buffer.from(text, "base64")))
    return yield* new InvalidInput({
      message: `Key ${bad + 1} of ${source} is not 32 bytes in base64. ${HOW_TO_MAKE_A_KEY}`
    })
  })
