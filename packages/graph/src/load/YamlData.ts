/** A YAML document as the data that is checked and stored. Numbers that are meant for nodes keep their spelling. */
import * as Predicate from "effect/Predicate"
import { isNumber } from "lossless-json"
import * as YAML from "yaml"
import type { Path } from "../compile/Source.ts"
import { type Data, numberOf } from "../format/Data.ts"

/** Stands for a number until aliases and merges are written out, since only then is it known under which key it is. */
class Numeral {
  constructor(
    readonly value: number,
    readonly spelling: string
  ) {}
}

/** An input's default, or a value under a node's `with`. Any other number is a setting, such as a timeout. */
const isForNode = (path: Path): boolean =>
  (path[0] === "inputs" && path[2] === "default") ||
  path.slice(0, -1).some((key, index) => key === "with" && path[index - 2] === "nodes")

const convert = (value: unknown, path: Path): Data => {
  if (value instanceof Numeral) {
    // What only YAML takes for a number, such as 007 or 0x1F, can keep its spelling only as text.
    if (isForNode(path)) return isNumber(value.spelling) ? numberOf(value.spelling) : value.spelling
    return JSON.parse(JSON.stringify(value.value)) as Data
  }
  if (Array.isArray(value)) return value.map((item, index) => convert(item, [...path, index]))
  if (!Predicate.isRecord(value)) return value as Data
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item, [...path, key])]))
}

export const dataOf = (document: YAML.Document): Data => {
  YAML.visit(document, {
    Scalar: (place, scalar) => {
      const { value, source = String(value) } = scalar
      if (typeof value === "number") scalar.value = place === "key" ? source : new Numeral(value, source)
    }
  })
  return convert(document.toJS({ maxAliasCount: -1 }), [])
}
