/** How a credential is told from other text in an error: by the name that it goes under, or by its shape. */

export const MASK = "***"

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
const URL_PASSWORD = /(:\/\/[^\s:/"']{0,256}:)(?!\d{1,5}[/?#])[^\s"']{1,4096}@/g
/** A long user with no password is a token, as git takes one. */
const URL_TOKEN = /(?<=:\/\/)[\w-]{20,4096}(?=@[^\s:/]*(?:[\s/]|$))/g
/** A plain word, as in "Basic authentication failed", is no credential. */
const HEADER_VALUE = /\b(Bearer|Basic|Token) (?!([A-Z]?[a-z]+|[A-Z]+)\b(?![-_+/=]|\.\w))[\w.~+/=-]{6,}/g
/** What leads up to a value that has a name, which is the one group that matches. */
const NAMED_VALUE = new RegExp(
  [
    // In a query or a connection string, and in JSON.
    /(?<![\w-])([\w-]{1,64})(?:=["']?|": ?")/,
    // In an object as Node prints it.
    /(?<=[{,]\s{1,64}'?)([\w-]{1,64})'?: '/,
    // A header or a flag, unless a plain word follows, as in "--token is required".
    /(?<![\w-])(?:(x-[\w-]{1,64}):|(--[\w-]{1,64})) (?!-|[a-z]+\b(?!-))/
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi"
)
/** To its closing quote, or else to the end of a word. */
const VALUE = /(?<=")[^"\\\n]*(?:\\.[^"\\\n]*)*|(?<=')[^'\\\n]*(?:\\.[^'\\\n]*)*|[^\s&;"']*/y

const maskNamedValues = (text: string): string => {
  let [masked, copied] = ["", 0]
  for (const match of text.matchAll(NAMED_VALUE)) {
    const { 0: whole, index } = match
    const name = match.slice(1).join("")
    const isQueryKey = name === "key" && /[?&]/.test(text[index - 1] ?? "")
    if (index < copied || !(isQueryKey || isSecretName(name))) continue
    VALUE.lastIndex = index + whole.length
    if (!VALUE.exec(text)?.[0]) continue
    masked += text.slice(copied, index + whole.length) + MASK
    copied = VALUE.lastIndex
  }
  return masked + text.slice(copied)
}

/** `known` are credentials that were seen elsewhere, such as the one that a server repeats in its refusal. */
export const maskCredentials = (text: string, known: Iterable<string> = []): string => {
  for (const credential of known) text = text.replaceAll(credential, MASK)
  return maskNamedValues(
    text.replace(URL_PASSWORD, `$1${MASK}@`).replace(URL_TOKEN, MASK).replace(HEADER_VALUE, `$1 ${MASK}`)
  )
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
