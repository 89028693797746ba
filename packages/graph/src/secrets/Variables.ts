/** Which environment variables hold secrets, and the forms in which programs print them. */
import * as Either from "effect/Either"

/** One text that gives a secret away. */
export interface Secret {
  /** The variable's name. */
  readonly name: string
  readonly text: string
  /** Set when `text` is this other text as it stands in a JSON string. */
  readonly unescaped?: string
}

const SECRET_WORD = /(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)$|^(?:KEYS?|PASS|AUTH|PAT)$/
/** A name that ends so says something about a secret, and holds none. */
const ABOUT_A_SECRET = /^(?:FILE|PATH|DIR|SOCK|NAME|USER|TYPE|TTL|LIMIT|SIZE|LENGTH)$/

const isSecretName = (name: string): boolean => {
  const words = name.toUpperCase().split(/[^A-Z]+/)
  if (name === "STEP_IDEMPOTENCY_KEY" || ABOUT_A_SECRET.test(words.at(-1) ?? "")) return false
  return words.some((word) => SECRET_WORD.test(word)) || name.endsWith("_PWD")
}

/** A switch such as `USE_AUTH=1` protects nothing, and occurs in any output. */
const isSwitch = (value: string): boolean => value.length < 4 || /^(?:true|false|none|null)$/i.test(value)

/** A shorter line of a longer secret, such as the brace of a JSON key file, says nothing by itself. */
const MIN_LINE = 16

/** What eight bytes give. Less would turn up in other base64 by chance. */
const MIN_BASE64 = 10

const urlPassword = (value: string): Array<string> => {
  const password = /^[a-z][\w+.-]*:\/\/[^\s/:]*:([^\s/]+)@/i.exec(value)?.[1]
  if (password === undefined) return []
  // A development password such as `postgres` is a word that outputs have for other reasons.
  if (/^[a-z]+$/.test(password)) return [`:${password}@`]
  return [
    password,
    Either.getOrElse(
      Either.try(() => decodeURIComponent(password)),
      () => password
    )
  ]
}

/** The characters that depend on the value alone, wherever it stands in the encoded text, as in `user:password`. */
const withinBase64 = (value: string): Array<string> =>
  [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + value)
    const text = bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
    return text.length < MIN_BASE64 ? [] : [text]
  })

/** As it is, in a trace of `set -x`, in a URL, in base64, and line by line, as a prefix on each line leaves it. */
const printedForms = (value: string): Array<string> => [
  value,
  value.trim(),
  value.replaceAll("'", String.raw`'\''`),
  Either.getOrElse(
    Either.try(() => encodeURIComponent(value)),
    () => value
  ),
  Buffer.from(value).toString("base64"),
  ...withinBase64(value),
  ...value.split(/\r?\n/).filter((line) => line.length >= MIN_LINE)
]

export const escapeJson = (text: string): string => JSON.stringify(text).slice(1, -1)

/** The values of variables that are named like secrets, and the password of a URL in any variable. */
export const secretsIn = (env: Readonly<Record<string, string | undefined>>): Array<Secret> =>
  Object.entries(env).flatMap(([variable, value = ""]) => {
    const name = variable.replace(/\W/g, "_")
    const values = [...(isSecretName(variable) ? [value] : []), ...urlPassword(value)]
    const texts = new Set(values.filter((each) => !isSwitch(each.trim())).flatMap(printedForms))
    return [...texts].flatMap((text) => [
      { name, text },
      ...(escapeJson(text) === text ? [] : [{ name, text: escapeJson(text), unescaped: text }])
    ])
  })
