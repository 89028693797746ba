/** How a credential is told from other text in an error: by the name that it goes under, or by its shape. */

const MASK = "***"

const SECRET_WORDS =
  /(^|_)(auth|authorization|authentication|bearer|cookies?|credentials?|dsn|jwt|pass|passphrase|passwd|pwd|sig|signature|connection_string|(api|access|account|private|secret|signing|subscription)_?key)($|_)|(password|secret|token)($|_)/

/** In any spelling: `apiKey`, `X-Api-Key`, `API_KEY`. */
export const isSecretName = (name: string): boolean =>
  SECRET_WORDS.test(
    name
      .replace(/([a-z\d])([A-Z])/g, "$1_$2")
      .replaceAll(/[-. ]/g, "_")
      .toLowerCase()
  )

/** Up to the last `@` of a word, since a password that was not escaped may hold `@` and `/`. A port is no password. */
const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,256}:)(?!\d{1,5}[/?#])[^\s"']{1,4096}@/g
/** A plain word, as in "Basic authentication failed", is no credential. */
const HEADER_VALUE = /\b(Bearer|Basic|Token) (?!([A-Z]?[a-z]+|[A-Z]+)\b(?![-_+/=]|\.\w))[\w.~+/=-]{6,}/g
/** `name=value` in a query, a command or a connection string, and `"name":"value"` in JSON. */
const NAMED_VALUE = /(?<![\w-])([\w-]{1,64})(=["']?|": ?")/g
const VALUE = /[^\s&;"']+/y

const maskNamedValues = (text: string): string => {
  let [masked, copied] = ["", 0]
  for (const { 0: whole, 1: name = "", index } of text.matchAll(NAMED_VALUE)) {
    const isQueryKey = name === "key" && /[?&]/.test(text[index - 1] ?? "")
    if (index < copied || !(isQueryKey || isSecretName(name))) continue
    VALUE.lastIndex = index + whole.length
    if (!VALUE.test(text)) continue
    masked += text.slice(copied, index + whole.length) + MASK
    copied = VALUE.lastIndex
  }
  return masked + text.slice(copied)
}

/** `known` are credentials that were seen elsewhere, such as the one that a server repeats in its refusal. */
export const maskCredentials = (text: string, known: Iterable<string> = []): string => {
  for (const credential of known) text = text.replaceAll(credential, MASK)
  return maskNamedValues(text.replace(URL_PASSWORD, `$1${MASK}@`).replace(HEADER_VALUE, `$1 ${MASK}`))
}

/** Shorter text, such as "true" or "include", would be masked where it is no credential. */
const MIN_CREDENTIAL_LENGTH = 8
const MAX_PROPERTIES_SEARCHED = 2000

/** The texts that an error holds under secret names, such as its request's headers. The nearest are searched first. */
export const credentialsIn = (error: object): Set<string> => {
  const found = new Set<string>()
  const objects = new Set([error])
  let budget = MAX_PROPERTIES_SEARCHED
  for (const object of objects) {
    for (const key of Object.getOwnPropertyNames(object)) {
      if (budget-- === 0) return found
      const value: unknown = Object.getOwnPropertyDescriptor(object, key)?.value
      if (typeof value === "string" && isSecretName(key)) {
        const credential = value.replace(/^(Bearer|Basic|Token) /i, "")
        if (credential.length >= MIN_CREDENTIAL_LENGTH) found.add(credential)
      } else if (typeof value === "object" && value !== null && !(Symbol.iterator in value && "length" in value)) {
        objects.add(value)
      }
    }
  }
  return found
}
