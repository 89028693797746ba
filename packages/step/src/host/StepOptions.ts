/** The options that workflow code gives to steps, checked and put in the journal's terms. */
import type { RetryPolicy } from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { ArrayFormatter } from "effect/ParseResult"
import * as Schema from "effect/Schema"

const { String: Text, Struct, optional } = Schema

/** A negative time, as until a date that has passed, counts as none. */
const millisOf = (input: unknown): number | undefined => {
  if (typeof input === "number") return Math.max(0, input)
  if (typeof input !== "string") return undefined
  return Option.getOrUndefined(Option.map(Duration.decodeUnknown(input), Duration.toMillis))
}

const Millis = Schema.transform(
  Schema.declare((input): input is unknown => Number.isFinite(millisOf(input)), {
    description: 'milliseconds, or text such as "90 seconds"'
  }),
  Schema.Number,
  { decode: (input) => millisOf(input) ?? 0, encode: (ms) => ms }
)

/** The range of a `Date`. */
const Time = Schema.declare((time): time is number => typeof time === "number" && Math.abs(time) <= 8.64e15, {
  description: "a Date, or epoch milliseconds"
})

/** The engine checks these further. */
const Labels = Schema.Record({ key: Text, value: Text })
const QuotaFields = Struct({
  name: Text,
  key: optional(Text),
  concurrency: optional(Schema.Number),
  rate: optional(Struct({ max: Schema.Number, per: Millis }))
})
const quota = optional(Schema.Array(QuotaFields))

/** A quota as workflow code has given it. */
export type GivenQuota = typeof QuotaFields.Type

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

const policyOf = ({ attempts, delay, factor, maxDelay }: typeof Retry.Type): RetryPolicy => ({
  attempts,
  delayMs: delay,
  factor,
  maxDelayMs: maxDelay
})

const Compensated = Struct({ compensate: optional(Schema.Literal(true)), compensateRetry: optional(Retry) })

/** The same as in Effect workflows. */
const COMPENSATE_RETRY = { attempts: 5, delay: 1000, factor: 2 }

/** How to retry the step's compensation, if it has one. */
const compensateRetryOf = ({ compensate, compensateRetry = COMPENSATE_RETRY }: typeof Compensated.Type) =>
  compensate && policyOf(compensateRetry)

const parseBody = parser(
  Struct({
    retry: optional(Retry),
    timeout: optional(Millis),
    atMostOnce: optional(Schema.Boolean),
    quota,
    ...Compensated.fields
  })
)

export const bodyOptions = (options: unknown) =>
  Either.map(parseBody(options), (parsed) => ({
    retry: parsed.retry && policyOf(parsed.retry),
    timeoutMs: parsed.timeout,
    atMostOnce: parsed.atMostOnce,
    quota: parsed.quota,
    compensateRetry: compensateRetryOf(parsed)
  }))

const parseChild = parser(
  Struct({ workflow: Text, version: optional(Text), labels: optional(Labels), quota, ...Compensated.fields })
)

export const childOptions = (options: unknown) =>
  Either.map(parseChild(options), (parsed) => ({
    workflow: parsed.workflow,
    version: parsed.version,
    labels: parsed.labels,
    quota: parsed.quota,
    compensateRetry: compensateRetryOf(parsed)
  }))

export const spawnOptions = parser(
  Struct({
    workflow: Text,
    version: optional(Text),
    runId: optional(Text),
    ifExists: optional(Schema.Literal("join")),
    labels: optional(Labels),
    startAt: optional(Time),
    timeout: optional(Millis),
    priority: optional(Schema.Literal(1, 2, 3, 4, 5)),
    quota
  })
)

export const sleepOptions = parser(Struct({ duration: Millis, time: optional(Time) }))
export const signalOptions = parser(Struct({ signal: Text, key: optional(Text), timeout: optional(Millis) }))
