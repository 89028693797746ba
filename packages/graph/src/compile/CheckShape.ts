/** Checks data against its schema key by key, and keeps what is sound, so that later checks can report their errors too. */
import type { Json } from "@runfold/core"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as AST from "effect/SchemaAST"
import { didYouMean, quote } from "../format/Suggest.ts"
import type { Place } from "./Source.ts"

/** A value that was wrong is `undefined` under its key. One that was left out or empty has no key. */
export type Salvaged<A> = [Json] extends [A]
  ? A
  : A extends ReadonlyArray<infer Item>
    ? ReadonlyArray<Salvaged<Item> | undefined>
    : A extends object
      ? string extends keyof A
        ? { readonly [K in keyof A]: Salvaged<A[K]> }
        : { readonly [K in keyof A]?: Salvaged<A[K]> | undefined }
      : A

const nameOf = ({ path }: Place): string => {
  const [parent, last] = [path.at(-2), path.at(-1)]
  if (last === undefined) return "The file"
  return typeof last === "number" ? `Item ${last + 1} of ${quote(parent)}` : quote(last)
}

/** The warning about a key that the schema does not have. */
type Unknown = (key: string) => string

const mapping = (
  { propertySignatures, indexSignatures }: AST.TypeLiteral,
  data: object,
  place: Place,
  unknown: Unknown
) => {
  const known = new Map(propertySignatures.map((field) => [String(field.name), field]))
  const entries: Array<[string, unknown]> = []
  for (const [key, value] of Object.entries(data)) {
    const type = known.get(key)?.type ?? indexSignatures[0]?.type
    if (type === undefined) {
      // Keys that begin with `x-` are the usual home of anchors.
      if (!key.startsWith("x-")) place.at(key).warn(unknown(key) + didYouMean(key, known.keys()))
    } else if (value !== null || type._tag === "UnknownKeyword")
      entries.push([key, check(type, value, place.at(key), unknown)])
    else if (!known.has(key)) entries.push([key, {}])
  }
  const kept = Object.fromEntries(entries)
  for (const [key, { isOptional }] of known) {
    if (isOptional || Object.hasOwn(kept, key)) continue
    if (Object.hasOwn(data, key)) place.at(key).error(`${quote(key)} needs a value`)
    else place.error(`${nameOf(place)} needs ${quote(key)}`)
  }
  return kept
}

const check = (type: AST.AST, data: unknown, place: Place, unknown: Unknown): unknown => {
  const wrong = (what: string) => place.error(`${nameOf(place)} must be ${what}, not ${quote(data)}`)
  // A mapping, or a list of such.
  const [one, list] = type._tag === "Union" ? type.types : []
  if (one && list?._tag === "TupleType") return check(Array.isArray(data) ? list : one, data, place, unknown)
  switch (type._tag) {
    case "Suspend":
      return check(type.f(), data, place, unknown)
    case "TypeLiteral":
      return Predicate.isRecord(data) ? mapping(type, data, place, unknown) : wrong("a mapping of keys to values")
    case "TupleType":
      return Array.isArray(data)
        ? type.rest.flatMap((item) => data.map((value, index) => check(item.type, value, place.at(index), unknown)))
        : wrong("a list, such as [a, b]")
    default:
      return Either.getOrElse(ParseResult.validateEither(Schema.make(type))(data), (issue) =>
        place.error(`${nameOf(place)} ${ParseResult.TreeFormatter.formatIssueSync(issue)}`)
      )
  }
}

export const checkShape = <A>(
  schema: Schema.Schema<A>,
  data: unknown,
  place: Place,
  unknown: Unknown = (key) => `Unknown key ${quote(key)}`
): Salvaged<A> | undefined => check(schema.ast, data, place, unknown) as Salvaged<A> | undefined
