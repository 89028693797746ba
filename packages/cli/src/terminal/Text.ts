/** Text that came from users, made safe to print: nothing in it can move the cursor, recolour or reorder the screen. */

/** Control characters, line and paragraph separators, and the marks that override text direction. */
const ACTIVE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu
const NAMED: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }

const hex = (char: string): string => char.charCodeAt(0).toString(16).padStart(4, "0")
const spell = (char: string): string => NAMED[char] ?? `\\u${hex(char)}`

/** On one line, so that it cannot pose as another line of ours. */
export const inline = (text: string): string => text.replace(ACTIVE, spell)

/** Keeps lines and tabs. */
export const block = (text: string): string =>
  text.replaceAll("\r\n", "\n").replace(ACTIVE, (char) => (char === "\n" || char === "\t" ? char : spell(char)))

export const indent = (text: string, by = "  "): string => text.replace(/^(?=.)/gm, by)

/** The start of a text that may be huge, on one line. */
export const excerpt = (text: string, length = 200): string =>
  text.length > length ? `${inline(text.slice(0, length))}…` : inline(text)

/** The first and the last line of a message, since a program's output ends with the reason for its failure. */
export const gist = (text: string): string => {
  const [first = "", ...rest] = text.trim().split("\n")
  return [first, ...rest.slice(-1)].map((line) => excerpt(line)).join(rest.length > 1 ? " … " : " ")
}

export const quote = (text: string): string => inline(JSON.stringify(text))

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`

const toJson = (_key: string, value: unknown): unknown => {
  if (typeof value === "bigint") return String(value)
  if (value instanceof Map || value instanceof Set) return [...value]
  return value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value
}

/** `JSON.stringify` leaves some active characters raw. Escaping those too changes no value. */
export const json = (value: unknown, spaces?: number): string =>
  JSON.stringify(value ?? null, toJson, spaces).replace(ACTIVE, (char) => (char === "\n" ? char : spell(char)))

/** A run's or step's value as a person reads it. */
export const value = (shown: unknown): string => (typeof shown === "string" ? block(shown) : json(shown, 2))

/** One word of a command that the user may paste into a shell. */
export const shellWord = (word: string): string => {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word
  if (inline(word) === word) return `'${word.replaceAll("'", "'\\''")}'`
  return `$'${inline(word.replace(/['\\]/g, "\\$&"))}'`
}
