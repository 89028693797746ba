/** Decodes a state's value or a feed's chunk, which is read without its run. */
import * as Either from "effect/Either"
import * as Codec from "../../authoring/Codec.ts"
import type { Env } from "../../Env.ts"
import { InvalidInput, type SecretKeyMissing } from "../../kernel/Errors.ts"
import { whyValueIsUnreadable } from "../../kernel/log/Readable.ts"
import type { UnsupportedFormat } from "../../kernel/log/Stream.ts"
import type { Json } from "../../kernel/log/Value.ts"

/** With no schema to check it, a secret whose key is not here stays sealed. */
export const decodeLiveValue = (
  { values }: Env,
  runId: string,
  subject: () => string,
  schema: Codec.AnySchema,
  json: Json
): Either.Either<unknown, InvalidInput | SecretKeyMissing | UnsupportedFormat> => {
  const unreadable = whyValueIsUnreadable(runId, json, schema && values.keyIds)
  if (unreadable) return Either.left(unreadable)
  return Either.mapLeft(
    Codec.decode(schema, json, values),
    (why) => new InvalidInput({ message: `${subject()} does not fit its schema: ${why}` })
  )
}
