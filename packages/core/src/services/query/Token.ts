/** Cursors: opaque text that is safe in a URL. */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { InvalidInput } from "../../kernel/Errors.ts"
import { isIndexable } from "../../kernel/Limits.ts"

/** A cursor comes back from outside, and its parts go into a store's queries. */
const reviver = (_key: string, value: unknown): unknown => {
  if (isIndexable(value)) return value
  throw new RangeError("No store takes this")
}

export const tokenCodec = <A, I>(subject: string, schema: Schema.Schema<A, I>) => {
  const text = Schema.compose(Schema.StringFromBase64Url, Schema.parseJson(schema, { reviver }))
  return {
    encode: Schema.encodeSync(text),
    decode: (token: string): Either.Either<A, InvalidInput> =>
      Either.mapLeft(
        // Deep nesting overflows the stack.
        Either.try(() => Schema.decodeSync(text)(token)),
        () => new InvalidInput({ message: `\`after\` is not ${subject}` })
      )
  }
}

/** Where a list goes on. */
export const pageToken = tokenCodec(
  "the `next` of a page",
  Schema.Struct({ createdAt: Schema.Int, streamId: Schema.String })
)

const MAX_PAGE = 10_000

export const checkPageSize = (limit: number): Either.Either<number, InvalidInput> =>
  Number.isInteger(limit) && limit >= 1 && limit <= MAX_PAGE
    ? Either.right(limit)
    : Either.left(new InvalidInput({ message: `\`limit\` must be a whole number from 1 to ${MAX_PAGE}` }))
