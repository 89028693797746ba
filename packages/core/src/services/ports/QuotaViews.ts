/** What `RunQuery.quotas` takes and tells. */

export interface QuotaFilter {
  readonly name?: string | undefined
  /** Only together with `name`. */
  readonly key?: string | undefined
  /** How many limits to give. Default 100. */
  readonly limit?: number | undefined
  /** The `next` of the page before. */
  readonly after?: string | undefined
  /** How far to read into each queue. Default 10. */
  readonly waiters?: number | undefined
}

export interface PermitView {
  readonly runId: string
  /** Absent when the permit is for the run itself. */
  readonly stepId?: string
  /** When it was granted, or for a waiter when it was asked for. */
  readonly since: number
}

/** One limit of one key. A quota with both a concurrency and a rate has a view for each. */
export interface QuotaView {
  readonly name: string
  readonly key?: string
  readonly kind: "concurrency" | "rate"
  readonly max: number
  /** The window of a rate. */
  readonly perMs?: number
  /** The permits that are held, and for a rate also the starts within the latest window. */
  readonly inUse: number
  /** For a rate, those that have been let in and have yet to start. */
  readonly holders: ReadonlyArray<PermitView>
  /** How many wait. */
  readonly queued: number
  /** The first of them, in order. */
  readonly waiters: ReadonlyArray<PermitView>
}

export interface QuotaPage {
  /** From the one that came into use last. An idle key has none. */
  readonly quotas: ReadonlyArray<QuotaView>
  /** Absent on the last page. */
  readonly next?: string
}
