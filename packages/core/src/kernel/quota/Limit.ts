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
 * other needs, and rates come last so that theirs is the wait just before the start. Those with a key come before those
 * that all keys share, or one tenant's backlog would sit on the shared permits while it waits for its own.
 */
export const inTakingOrder = (limits: ReadonlyArray<QuotaLimit>): Array<QuotaLimit> => {
  // The concurrencies of one name stay together, since `Nesting.ts` knows them by name.
  const isShared = (limit: QuotaLimit): boolean =>
    (isRate(limit) ? [limit] : limits.filter((one) => one.name === limit.name && !isRate(one))).some(
      ({ key }) => key === undefined
    )
  const rankOf = (limit: QuotaLimit) => (isRate(limit) ? 2 : 0) + (isShared(limit) ? 1 : 0)
  return limits.toSorted((a, b) => rankOf(a) - rankOf(b) || (identityOfLimit(a) < identityOfLimit(b) ? -1 : 1))
}

export const describeQuota = ({ name, key }: Pick<QuotaLimit, "name" | "key">): string =>
  `quota ${JSON.stringify(name)}${key === undefined ? "" : ` for ${JSON.stringify(key)}`}`
