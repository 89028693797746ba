/** Values that are sealed before they are stored, and that print as `<redacted>`. */
import * as Redacted from "effect/Redacted"

export interface Secret<A = string> {
  /** Only a type. */
  readonly "~secret": A
}

export const secret = <A>(value: A): Secret<A> => Redacted.make(value) as never

/** For a schema, as in `z.custom<Secret>(isSecret)`. */
export const isSecret = (value: unknown): value is Secret<unknown> => Redacted.isRedacted(value)

export const reveal = <A>(sealed: Secret<A>): A => {
  if (Redacted.isRedacted(sealed)) return Redacted.value(sealed) as A
  throw new TypeError("reveal takes a value that secret() has made")
}
