/** Cursors: opaque text that is safe in a URL. */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { InvalidInput } from "../../kernel/Errors.ts"

export const tokenCodec = <A, I>(subject: string, schema: Schema.Schema<A, I>) => {
  const text = Schema.compose(Schema.StringFromBase64Url, Schema.parseJson(schema))
  return {
    encode: Schema.encodeSync(text),
    decode: (token: string): Either.Either<A, InvalidInput> =>
      Either.mapLeft(
        Schema.decodeEither(text)(token),
        () => new InvalidInput({ message: `\`after\` is not ${subject}` })
      )
  }
}
