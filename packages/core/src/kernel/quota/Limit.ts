/**
 * A quota as the kernel knows it: limits, each of which is a number of permits. A permit of a concurrency comes back when
 * its holder has finished. One of a rate is given back as its holder starts, and can be granted again `perMs` later.
 */
import * as Schema from "effect/Schema"

export const QuotaLimit = Schema.Struct({
  name: Schema.String,
  key: Schema.optional(Schema.String),
  max: Schema.Number,
  /** The window of a rate. A concurrency has none. */
  perMs: Schema.optional(Schema.Number)
})
export type QuotaLimit = typeof QuotaLimit.Type

/** A ledger has an entry for each permit that is out, and is read whole. */
export const MAX_PERMITS = 100_000
export const MAX_QUOTAS_TOGETHER = 16

export const isRate = ({ perMs }: QuotaLimit): boolean => perMs !== undefined

/** Limits with one identity share their permits, whatever their numbers. */
export const identityOfLimit = (limit: QuotaLimit): string =>
  JSON.stringify([isRate(limit) ? "rate" : "concurrency", limit.name, limit.key ?? null])

/**
 * The order in which limits that are asked for together are taken. One order keeps two requests from each holding what the
 * other needs, and rates come last so that theirs is the wait just before the start.
 */
export const takingOrder = (a: QuotaLimit, b: QuotaLimit): number => {
  const [first, second] = [identityOfLimit(a), identityOfLimit(b)]
  return first < second ? -1 : first > second ? 1 : 0
}

export const describeQuota = ({ name, key }: Pick<QuotaLimit, "name" | "key">): string =>
  `quota ${JSON.stringify(name)}${key === undefined ? "" : ` for ${JSON.stringify(key)}`}`
