/** The word by which an agent says that a loop is done. Searches are linear, since a reply may be megabytes long. */
import { escape } from "effect/RegExp"
import type { Rules } from "./Rules.ts"

const tagged = (word: string): RegExp =>
  new RegExp(String.raw`<([a-z][\w-]*)(?:\s[^<>]*)?>\s*${escape(word)}\s*</\1>`, "gi")

const isTrailing = (character: string | undefined): boolean => character !== undefined && /[\s.,;:!?]/.test(character)

const endsWith = (output: string, word: string): boolean => {
  const start = output.lastIndexOf(word)
  if (start < 0 || /[\p{L}\p{N}_]/u.test(output[start - 1] ?? "")) return false
  let end = start + word.length
  while (isTrailing(output[end])) end++
  return end === output.length
}

/** In a sentence the word may mean the opposite, as in "I have not FINISHED." So it counts only in tags or alone. */
export const hasEndWord = (output: string, word: string, rules: Rules): boolean => {
  const alone = rules === 1 ? [word] : [word, `${word}.`, `${word}!`]
  if (tagged(word).test(output) || output.split("\n").some((line) => alone.includes(line.trim()))) return true
  return rules === 1 && endsWith(output, word)
}

const withoutPromises = (output: string): string => {
  const [head = "", ...rest] = output.split(/(?=<promise>)/i)
  return head + rest.map((part) => part.replace(/^<promise>[^]*?<\/promise>/i, "")).join("")
}

/** The output without `<promise>` elements and tagged end words, which are meant for the loop and not for later nodes. */
export const withoutEndWords = (output: string, word: string | undefined): string =>
  withoutPromises(word === undefined ? output : output.replace(tagged(word), "")).trim()
