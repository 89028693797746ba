/** Seeded ways to damage a text or a JSON value. */
import * as Utils from "effect/Utils"

export const chance = (seed: number) => {
  const generator = new Utils.PCGRandom(seed)
  const below = (limit: number) => generator.integer(limit)
  return {
    below,
    oneIn: (times: number) => below(times) === 0,
    pick: <A>(items: ReadonlyArray<A>): A => items[below(items.length)]
  }
}
export type Chance = ReturnType<typeof chance>

/** Enough to overflow the stack, and to make what is quadratic slow. */
const MANY = 20_000
const MAX_LENGTH = 500_000
const CHARACTERS = Array.from("\0\n\r\t \"'`\\$#&|<>(){}[],:*!-.0é\u2028\uFEFF\uFDD0\uFDD1😀").concat("\uD800")

/** Cuts, repeats and inserts. `words` are those of the language that the text is in. */
export const mutateText = (text: string, words: ReadonlyArray<string>, { below, oneIn, pick }: Chance): string => {
  for (let rounds = 1 + below(4); rounds > 0; rounds--) {
    const start = below(text.length + 1)
    const end = Math.min(text.length, start + below(12))
    const piece = pick([pick(words), pick(words), pick(CHARACTERS), text.slice(start, end), ""])
    text = text.slice(0, start) + piece.repeat(oneIn(60) ? MANY : 1) + text.slice(oneIn(2) ? start : end)
  }
  return text.slice(0, MAX_LENGTH)
}

const TYPES = ["undefined", "number", "bigint", "Date", "Map", "Set", "Uint8Array", "object", "Redacted", "Future"]
const KEYS = ["$", "v", "__proto__", "constructor", "toJSON", "toString", "length", "isLosslessNumber", "cause", ""]
const TEXTS = ["", "x", "12", "a.b", "\0", "\uD800", "2020-01-01", "__proto__", "x".repeat(5000)]
const ATOMS = "null true 0 -1 -0 1.5 1.10 1e999 1e300 9007199254740993 [] {} [[]] [[1,2]]"
  .split(" ")
  .concat(TEXTS.map((text) => JSON.stringify(text)))
const NESTINGS = [
  ["[", "]"],
  ['{"a":', "}"],
  ['{"$":"Set","v":[', "]}"],
  ['{"name":"E","message":"m","cause":', "}"]
]

/** As text, since some of it is JSON that `JSON.stringify` cannot write. */
export const oddJson = (random: Chance, depth = 3): string => {
  const { below, oneIn, pick } = random
  if (depth === 0 || oneIn(3)) return pick(ATOMS)
  const inner = () => oddJson(random, depth - 1)
  if (oneIn(20)) {
    const [[open, close], times] = [pick(NESTINGS), pick([300, 1000, 3000, MANY])]
    return `${open.repeat(times)}{"name":"E","message":"m"}${close.repeat(times)}`
  }
  if (oneIn(2)) return `{"$":${oneIn(8) ? inner() : `"${pick(TYPES)}"`},"v":${inner()}}`
  const items = Array.from({ length: below(3) }, inner)
  return oneIn(2) ? `[${items.join()}]` : `{${items.map((item) => `"${pick(KEYS)}":${item}`).join()}}`
}

/** Replaces or removes one part of a JSON text, and leaves it JSON. */
export const mutateJson = (text: string, random: Chance): string => {
  const root = { value: JSON.parse(text) }
  const places: Array<[object, string]> = []
  JSON.stringify(root, function (key, value) {
    if (value !== root) places.push([this, key])
    return value
  })
  const [holder, key] = random.pick(places)
  const [other, otherKey] = random.pick(places)
  const replacement = random.oneIn(5) ? JSON.stringify(other[otherKey]) : oddJson(random)
  holder[key] = holder !== root && random.oneIn(8) ? undefined : "<here>"
  return JSON.stringify(root.value).replace('"<here>"', () => replacement)
}
