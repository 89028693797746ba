/** Wording that problems share. */
import { take } from "effect/Iterable"
import { distance } from "fastest-levenshtein"
import { toJson } from "./Data.ts"

const MAX_SHOWN = 60
/** Bounds the cost of a huge file in which every name is wrong. */
const MAX_CANDIDATES = 1000

export const quote = (value: unknown): string => {
  const text = typeof value === "number" ? String(value) : value === undefined ? "nothing" : toJson(value)
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text
}

const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "")

/** A sentence to append that names the nearest candidate, or nothing if none is near. */
export const didYouMean = (name: string, candidates: Iterable<string>): string => {
  const wanted = plain(name)
  let best: string | undefined
  let least = Math.min(3, Math.ceil(wanted.length / 2)) + 1
  for (const candidate of take(candidates, MAX_CANDIDATES)) {
    if (Math.abs(candidate.length - name.length) > 8) continue
    const edits = distance(wanted, plain(candidate))
    if (edits < least && edits < wanted.length) [best, least] = [candidate, edits]
  }
  return best === undefined ? "" : `. Did you mean ${quote(best)}?`
}
