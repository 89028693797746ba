/** Values to and from their stored form, through a schema when there is one. */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { InvalidInput, type ValueError } from "../Errors.ts"
import { serializeError } from "../log/SerializedError.ts"
import * as Value from "../log/Value.ts"

export type AnySchema = Schema.Schema<any, any> | undefined

/** What the value is, for a message. As a function, it is only worded when there is one. */
type Subject = string | (() => string)

const misfit = (subject: Subject, error: { readonly message: string }) =>
  new InvalidInput({
    message: `${typeof subject === "string" ? subject : subject()} does not fit its schema: ${error.message}`
  })

/** A transformation that throws, as `new URL` does, says that the value does not fit. */
const parse = (run: () => Either.Either<unknown, Error>): Either.Either<unknown, { readonly message: string }> => {
  try {
    return run()
  } catch (error) {
    return Either.left(serializeError(error))
  }
}

export const encode = (
  subject: Subject,
  schema: AnySchema,
  value: unknown,
  limits: Value.ValueLimits
): Either.Either<Value.Json, InvalidInput | ValueError> => {
  if (schema === undefined) return Value.encode(value, limits)
  const encoded = parse(() => Schema.encodeUnknownEither(schema)(value))
  return Either.isLeft(encoded) ? Either.left(misfit(subject, encoded.left)) : Value.encode(encoded.right, limits)
}

/** For a caller who names a workflow and so has no types: the value may be in the schema's encoded form, as JSON is. */
export const encodeUntyped: typeof encode = (subject, schema, value, limits) => {
  if (schema === undefined) return Value.encode(value, limits)
  return Either.match(
    parse(() => Schema.decodeUnknownEither(schema)(value)),
    {
      onRight: (decoded) => encode(subject, schema, decoded, limits),
      onLeft: (error) =>
        Schema.is(schema)(value) ? encode(subject, schema, value, limits) : Either.left(misfit(subject, error))
    }
  )
}

/** Fails with why the value does not fit. */
export const decode = (schema: AnySchema, json: Value.Json): Either.Either<any, string> =>
  schema === undefined
    ? Either.right(Value.decode(json))
    : Either.mapLeft(
        parse(() => Schema.decodeUnknownEither(schema)(Value.decode(json))),
        (error) => error.message
      )
