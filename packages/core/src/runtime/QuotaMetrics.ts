/** The metrics of quotas. They are by quota and never by key, since there may be any number of keys. */
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricLabel from "effect/MetricLabel"
import type { Holder } from "../kernel/quota/Ledger.ts"
import type { QuotaLimit } from "../kernel/quota/Limit.ts"
import { counter } from "./Metrics.ts"

const waits = counter("runfold_quota_waits", "Requests for a permit that had to wait")
const waitDuration = Metric.histogram(
  "runfold_quota_wait_ms",
  MetricBoundaries.exponential({ start: 1, factor: 4, count: 14 }),
  "Time from the request for a permit to its grant"
)

/** Those beyond this many share one name. */
const MAX_QUOTAS = 1000
const OTHER_QUOTAS = [MetricLabel.make("quota", "(other)")]
const known = new Map<string, ReadonlyArray<MetricLabel.MetricLabel>>()

const labelsOf = ({ name }: QuotaLimit): ReadonlyArray<MetricLabel.MetricLabel> => {
  if (!known.has(name) && known.size < MAX_QUOTAS) known.set(name, [MetricLabel.make("quota", name)])
  return known.get(name) ?? OTHER_QUOTAS
}

export const countQueued = (limit: QuotaLimit): void => waits.unsafeUpdate(1, labelsOf(limit))

export const countGrant = (limit: QuotaLimit, { askedAt, grantedAt, direct }: Holder): void =>
  waitDuration.unsafeUpdate(direct ? 0 : Math.max(0, grantedAt - askedAt), labelsOf(limit))
