/**
 * Keeps the environment's secrets out of all that a run records. What only people read gets a mask, `<secret:NAME>`. What
 * a later node may read gets a placeholder, `<secret:NAME:DIGEST>`, from which a process that has the same value in its
 * environment restores the exact text.
 */
import type { SerializedError } from "@runfold/core"
import * as Either from "effect/Either"
import { createHmac } from "node:crypto"
import { isObject } from "../format/Data.ts"
import { NodeError } from "../run/Scope.ts"
import { type Match, maskOf, matchesIn, replaceSpans, type Span, type StreamMask } from "./Search.ts"
import { streamMask, uncoloured, unfinishedIn } from "./Search.ts"
import { escapeJson, type Secret, secretsIn } from "./Variables.ts"

export interface Secrets {
  /** A run and its sub-runs share it. A placeholder with another salt is plain text, so no input can forge one. */
  readonly salt: string
  /** Also keeps the secrets among these variables, for the rest of the turn. */
  readonly add: (env: Readonly<Record<string, string | undefined>>) => void
  readonly mask: (text: string) => string
  readonly maskError: (error: SerializedError) => SerializedError
  readonly maskStream: () => StreamMask
  /** Puts placeholders in a value that is to be stored. */
  readonly hide: <A>(value: A) => A
  /** Leaves the placeholders that it cannot restore, so that a process without the variable can still pass them on. */
  readonly reveal: <A>(value: A) => A
  /** Fails, naming the variable, on a placeholder that it cannot restore. */
  readonly revealAll: <A>(value: A) => Either.Either<A, NodeError>
}

/** Below this length a value could be guessed from its digest, so it gets a digest that many guesses share. */
const LONG_SECRET = 8
const DIGEST_DIGITS = { long: 16, short: 2 }
const SALT_ID_DIGITS = 8
/** Less of a secret's beginning than this is taken for chance. */
const MIN_BEGINNING = 4

/** A placeholder for a secret that stood escaped in JSON begins so. Parsing that JSON then gives the plain placeholder. */
const ESCAPED_START = String.raw`\u003c`
const MASK_OR_PLACEHOLDER = /(<|\\u003c)secret:(\w+)(?::([0-9a-f]+))?>/g

/** Changes the texts in a JSON value. A number that `change` would alter becomes a text. */
const mapTexts = <A>(value: A, change: (text: string) => string, changeKey = change): A => {
  const map = (each: unknown): unknown => {
    if (Array.isArray(each)) return each.map(map)
    if (isObject(each)) return Object.fromEntries(Object.entries(each).map(([k, v]) => [changeKey(k), map(v)]))
    if (each === null || each === undefined || typeof each === "boolean") return each
    const text = (each as string | number).toString()
    const changed = change(text)
    return changed === text ? each : changed
  }
  return map(value) as A
}

/** The password `test` is no reason to alter the output `latest`. */
const isPartOfWord = (text: string, { start, end, secret }: Match): boolean =>
  secret.text.length < LONG_SECRET &&
  /^(?:[a-z]+|\d+)$/i.test(secret.text) &&
  /[a-z\d]/i.test(text.charAt(start - 1) + text.charAt(end))

/** `isReplay` makes `revealAll` lenient: nothing runs in a replay, so it needs no secret. */
export const makeSecrets = (salt: string, isReplay: boolean): Secrets => {
  const secrets = secretsIn(process.env)
  const hmac = (text: string, digits: number) => createHmac("sha256", salt).update(text).digest("hex").slice(0, digits)
  const saltId = hmac("", SALT_ID_DIGITS)
  const digestOf = (text: string) => saltId + hmac(text, DIGEST_DIGITS[text.length < LONG_SECRET ? "short" : "long"])
  const placeholderOf = ({ name, text, unescaped }: Secret) =>
    `${unescaped === undefined ? "<" : ESCAPED_START}secret:${name}:${digestOf(unescaped ?? text)}>`

  /** Masks and placeholders stay as they are, although a secret such as `secret` occurs in them. */
  const replace = (text: string, matches: ReadonlyArray<Match>, by: (match: Match) => string) => {
    if (matches.length === 0) return text
    const replaced = [...text.matchAll(MASK_OR_PLACEHOLDER)]
      .filter(([, , name, digest]) => (digest ? digest.startsWith(saltId) : secrets.some((each) => each.name === name)))
      .map(({ index, 0: { length } }): Span => ({ start: index, end: index + length }))
    return replaceSpans<Span | Match>(text, [...replaced, ...matches], (span) =>
      "secret" in span ? by(span) : text.slice(span.start, span.end)
    )
  }

  /** A message that quotes a long value cuts it short with an ellipsis, which may fall inside a secret. */
  const cutShortIn = (text: string) =>
    [...text.matchAll(/…/g)]
      .flatMap(({ index }) => unfinishedIn(text.slice(0, index), secrets))
      .filter(({ start, end }) => end - start >= MIN_BEGINNING)

  const mask = (given: string) => {
    const text = uncoloured(given, secrets)
    return replace(text, [...matchesIn(text, secrets), ...cutShortIn(text)], maskOf)
  }

  const hide = (given: string) => {
    const text = uncoloured(given, secrets)
    const matches = matchesIn(text, secrets).filter((match) => !isPartOfWord(text, match))
    return replace(text, matches, ({ secret }) => placeholderOf(secret))
  }

  const reveal = <A>(value: A, onMissing: (name: string) => void) =>
    mapTexts(value, (text) =>
      text.replace(MASK_OR_PLACEHOLDER, (placeholder, start: string, name: string, digest?: string) => {
        if (!digest?.startsWith(saltId)) return placeholder
        const secret = secrets.find((each) => each.name === name && digestOf(each.text) === digest)
        if (secret) return start === ESCAPED_START ? escapeJson(secret.text) : secret.text
        onMissing(name)
        return placeholder
      })
    )

  const unavailable = (name: string) => {
    const state = process.env[name] ? "has another value" : "is not set"
    const message = `This node reads a secret that came from the variable ${name}, which ${state} here. Set it as it was and resume, or evict the node that printed it`
    return new NodeError({ message })
  }

  return {
    salt,
    add: (env) =>
      void secrets.push(...secretsIn(env).filter(({ text }) => !secrets.some((each) => each.text === text))),
    mask,
    maskError: (error) => ({ ...mapTexts(error, mask, (key) => key), name: error.name }),
    maskStream: () => streamMask(secrets),
    hide: (value) => (secrets.length === 0 ? value : mapTexts(value, hide)),
    reveal: (value) => reveal(value, () => {}),
    revealAll: (value) => {
      let missing: string | undefined
      const revealed = reveal(value, (name) => void (missing ??= name))
      return missing === undefined || isReplay ? Either.right(revealed) : Either.left(unavailable(missing))
    }
  }
}
