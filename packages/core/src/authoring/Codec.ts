/** Values to and from their stored form, through a schema when there is one. */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { InvalidInput, noSecretKey, type SecretKeyMissing, type ValueError } from "../kernel/Errors.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type * as Value from "../kernel/log/Value.ts"
import { holdsSecret, keepingSecrets } from "./SecretSchemas.ts"

export type AnySchema = Schema.Schema<any, any> | undefined

/** What the value is, for a message. As a function, it is only worded when there is one. */
type Subject = string | (() => string)

const wordsOf = (subject: Subject): string => (typeof subject === "string" ? subject : subject())

const misfit = (subject: Subject, error: { readonly message: string }) =>
  new InvalidInput({ message: `${wordsOf(subject)} does not fit its schema: ${error.message}` })

/** A transformation that throws, as `new URL` does, says that the value does not fit. */
const parse = (run: () => Either.Either<unknown, Error>): Either.Either<unknown, { readonly message: string }> => {
  try {
    return run()
  } catch (error) {
    return Either.left(serializeError(error))
  }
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
  const encoded = parse(() => Schema.encodeUnknownEither(keepingSecrets(schema))(value))
  return Either.isLeft(encoded) ? Either.left(misfit(subject, encoded.left)) : values.encode(encoded.right)
}

/** For a caller who names a workflow and so has no types: the value may be in the schema's encoded form, as JSON is. */
export const encodeUntyped: typeof encode = (subject, schema, value, values) => {
  if (schema === undefined) return values.encode(value)
  return Either.match(
    parse(() => Schema.decodeUnknownEither(keepingSecrets(schema))(value)),
    {
      onRight: (decoded) => encode(subject, schema, decoded, values),
      onLeft: (error) =>
        Schema.is(schema)(value) ? encode(subject, schema, value, values) : Either.left(misfit(subject, error))
    }
  )
}

/** For a value that has been read from its stored form. Fails with why it does not fit. */
export const decodeValue = (schema: Schema.Schema<any, any>, read: () => unknown): Either.Either<any, string> =>
  Either.mapLeft(
    parse(() => Schema.decodeUnknownEither(keepingSecrets(schema))(read())),
    (error) => error.message
  )

/** Fails with why the value does not fit. */
export const decode = (schema: AnySchema, json: Value.Json, values: Value.Codec): Either.Either<any, string> =>
  schema === undefined ? Either.right(values.decode(json)) : decodeValue(schema, () => values.decode(json))
