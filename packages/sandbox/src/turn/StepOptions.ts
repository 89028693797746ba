/** The options that workflow code gives to steps, checked and put in the journal's terms. */
import * as Duration from "effect/Duration"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { ArrayFormatter } from "effect/ParseResult"
import * as Schema from "effect/Schema"

const { String: Text, Struct, optional } = Schema

const millisOf = (input: unknown): number | undefined => {
  if (typeof input === "number") return input >= 0 ? input : undefined
  if (typeof input !== "string" || input.startsWith("-")) return undefined
  return Option.getOrUndefined(Option.map(Duration.decodeUnknown(input), Duration.toMillis))
}

const Millis = Schema.transform(
  Schema.declare((input): input is unknown => Number.isFinite(millisOf(input)), {
    description: 'milliseconds, or text such as "90 seconds"'
  }),
  Schema.Number,
  { decode: (input) => millisOf(input) ?? 0, encode: (ms) => ms }
)

const orElse = <A, I>(schema: Schema.Schema<A, I>, value: A) => Schema.optionalWith(schema, { default: () => value })

const parser = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeUnknownEither(schema, { onExcessProperty: "error" })
  return (options: unknown): Either.Either<A, TypeError> =>
    Either.mapLeft(decode(options), (error) => {
      const [issue] = ArrayFormatter.formatErrorSync(error)
      return new TypeError(`Bad step option ${issue?.path.join(".")}: ${issue?.message}`)
    })
}

const Retry = Struct({
  attempts: Schema.Int.pipe(Schema.greaterThanOrEqualTo(1)),
  delay: orElse(Millis, 1000),
  factor: orElse(Schema.Positive, 2),
  maxDelay: optional(Millis)
})

const parseBody = parser(
  Struct({ retry: optional(Retry), timeout: optional(Millis), atMostOnce: optional(Schema.Boolean) })
)

export const bodyOptions = (options: unknown) =>
  Either.map(parseBody(options), ({ retry, timeout, atMostOnce }) => ({
    retry: retry && {
      attempts: retry.attempts,
      delayMs: retry.delay,
      factor: retry.factor,
      maxDelayMs: retry.maxDelay
    },
    timeoutMs: timeout,
    atMostOnce
  }))

export const sleepOptions = parser(Struct({ duration: Millis }))
export const signalOptions = parser(Struct({ signal: Text, key: optional(Text), timeout: optional(Millis) }))
export const childOptions = parser(Struct({ workflow: Text, version: optional(Text) }))
