/** Values to and from their stored form, through a schema when there is one. */
import * as Either from "effect/Either"
import * as Equal from "effect/Equal"
import * as Schema from "effect/Schema"
import { InvalidInput, noSecretKey, type SecretKeyMissing, type ValueError } from "../kernel/Errors.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import * as Value from "../kernel/log/Value.ts"
import { holdsSecret, keepingSecrets } from "./SecretSchemas.ts"

export type AnySchema = Schema.Schema<any, any> | undefined

/** What the value is, for a message. As a function, it is only worded when there is one. */
type Subject = string | (() => string)

const wordsOf = (subject: Subject): string => (typeof subject === "string" ? subject : subject())

const misfit = (subject: Subject, why: string) =>
  new InvalidInput({ message: `${wordsOf(subject)} does not fit its schema: ${why}` })

/** Effect quotes what does not fit. That may be a secret in the clear, or hold one, wherever it stands. */
const QUOTED_VALUE = /, actual .*/g

/** Fails with why the value does not fit. A transformation that throws, as `new URL` does, says so too. */
const parse = (
  direction: (schema: Schema.Schema<any, any>) => (value: unknown) => Either.Either<any, Error>,
  schema: Schema.Schema<any, any>,
  read: () => unknown
): Either.Either<any, string> => {
  try {
    return Either.mapLeft(direction(keepingSecrets(schema))(read()), ({ message }) =>
      holdsSecret(schema) ? message.replace(QUOTED_VALUE, "") : message
    )
  } catch (error) {
    return Either.left(serializeError(error).message)
  }
}

const MAX_HOLES = 100_000

/** A schema reads each hole of an array as `undefined`, and would run out of memory on a vast one. */
const refusingSparse = (value: unknown) => () => {
  const objects = new Set([[value] as object])
  for (const object of objects) {
    const items: Array<unknown> = Object.values(object)
    if (Array.isArray(object) && object.length - items.length > MAX_HOLES) throw new Error("it holds a sparse array")
    for (const item of items) {
      if (typeof item !== "object" || item === null) continue
      if (Array.isArray(item) || Equal.isEqual(item) || Value.builtInClassOf(item) === "Object") objects.add(item)
    }
  }
  return value
}

/** Says early, before anything has run, that a value of one of these schemas could not be stored. */
export const checkSealable = (
  subject: Subject,
  schemas: { readonly output?: AnySchema; readonly error?: AnySchema },
  values: Value.Codec
): Either.Either<void, SecretKeyMissing> =>
  values.keyIds.length === 0 && (holdsSecret(schemas.output) || holdsSecret(schemas.error))
    ? Either.left(noSecretKey(`The Redacted value in the result of ${wordsOf(subject)}`))
    : Either.void

export const encode = (
  subject: Subject,
  schema: AnySchema,
  value: unknown,
  values: Value.Codec
): Either.Either<Value.Json, InvalidInput | ValueError> => {
  if (schema === undefined) return values.encode(value)
  const encoded = parse(Schema.encodeUnknownEither, schema, refusingSparse(value))
  return Either.isLeft(encoded) ? Either.left(misfit(subject, encoded.left)) : values.encode(encoded.right)
}

/** For a caller who names a workflow and so has no types: the value may be in the schema's encoded form, as JSON is. */
export const encodeUntyped: typeof encode = (subject, schema, value, values) => {
  if (schema === undefined) return values.encode(value)
  return Either.match(decodeValue(schema, refusingSparse(value)), {
    onRight: (decoded) => encode(subject, schema, decoded, values),
    onLeft: (why) =>
      Either.mapLeft(encode(subject, schema, value, values), (error) =>
        error._tag === "InvalidInput" ? misfit(subject, why) : error
      )
  })
}

/** For a value that has been read from its stored form. Fails with why it does not fit. */
export const decodeValue = (schema: Schema.Schema<any, any>, read: () => unknown): Either.Either<any, string> =>
  parse(Schema.decodeUnknownEither, schema, read)

/** Fails with why the value does not fit. */
export const decode = (schema: AnySchema, json: Value.Json, values: Value.Codec): Either.Either<any, string> =>
  schema === undefined ? Either.right(values.decode(json)) : decodeValue(schema, () => values.decode(json))
