/** Measures the work that no worker has taken yet, from the store's index and at a bounded cost. */
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as MetricLabel from "effect/MetricLabel"
import * as Stream from "effect/Stream"
import { claimableAt } from "../kernel/log/Headers.ts"
import { BLOCKED, hasEnded, RUN_KIND } from "../kernel/log/Index.ts"
import { labelsOf, OTHER_WORKFLOWS } from "../runtime/Metrics.ts"
import type { EventStoreService, StoreError, StreamFilter, StreamHeader } from "../store/EventStore.ts"
import { listAll } from "../store/Paging.ts"

/** Counting stops here. A backlog of this size raises any alarm. */
const MAX_COUNTED = 5000
const AGE_PRECISION_MS = 1000

type Labels = ReadonlyArray<MetricLabel.MetricLabel>

/** A gauge for each workflow. One that has dropped out of a measurement goes back to 0. */
const gauge = (name: string, description: string) => {
  const metric = Metric.gauge(name, { description })
  const shown = new Set<Labels>()
  return (values: ReadonlyMap<Labels, number>, workflows: ReadonlyArray<string>): void => {
    const always = workflows.length > 0 ? workflows : [OTHER_WORKFLOWS]
    for (const labels of [...values.keys(), ...always.map((workflow) => labelsOf(workflow))]) shown.add(labels)
    for (const labels of shown) metric.unsafeUpdate(values.get(labels) ?? 0, labels)
  }
}

const showBacklog = gauge("runfold_backlog", "Runs that are due, and that no worker has taken")
const showAge = gauge("runfold_oldest_due_age_ms", "How long the oldest of them has been due")
const showBlocked = gauge("runfold_blocked_runs", "Runs whose code does not fit their history")

const firstOf = (store: EventStoreService, filter: Omit<StreamFilter, "kind" | "limit">) =>
  Effect.map(Stream.runCollect(Stream.take(listAll(store, { kind: RUN_KIND, ...filter }), MAX_COUNTED)), (found) => [
    ...found
  ])

const byWorkflow = (runs: ReadonlyArray<StreamHeader>, add: (sofar: number, run: StreamHeader) => number) => {
  const values = new Map<Labels, number>()
  for (const run of runs) values.set(labelsOf(run.name), add(values.get(labelsOf(run.name)) ?? 0, run))
  return values
}

const dueSince = (run: StreamHeader): number => claimableAt(run) ?? Infinity

/** A list goes by creation, so the run that has been due for longest is found by halving the time in which it can lie. */
const oldestDue = (store: EventStoreService, known: StreamHeader) =>
  Effect.gen(function* () {
    let oldest = known
    let noneBy = -1
    for (let reach = AGE_PRECISION_MS; dueSince(oldest) - noneBy > AGE_PRECISION_MS; reach *= 4) {
      const dueBy = Math.max(dueSince(oldest) - reach, Math.floor((dueSince(oldest) + noneBy) / 2))
      const [found] = yield* store.list({ kind: RUN_KIND, dueBy, limit: 1 })
      if (found && dueSince(found) <= dueBy) oldest = found
      else noneBy = dueBy
    }
    return oldest
  })

/** `workflows` get a 0 when they have no backlog, so that an alert can tell that from a worker that is gone. */
export const measureBacklog = (
  store: EventStoreService,
  now: number,
  workflows: ReadonlyArray<string>
): Effect.Effect<void, StoreError> =>
  Effect.gen(function* () {
    const listed = yield* firstOf(store, { dueBy: now })
    const last = listed.length === MAX_COUNTED ? listed.at(-1) : undefined
    const unlisted = last ? [yield* oldestDue(store, last)] : []
    // An ended run is due only to be cleaned up after, and a blocked one to be tried again.
    const isWork = (run: StreamHeader) => !hasEnded(run) && run.status !== BLOCKED
    const due = listed.filter(isWork)
    const ages = byWorkflow([...due, ...unlisted], (age, run) => Math.max(age, now - dueSince(run)))
    showBacklog(
      byWorkflow(due, (count) => count + 1),
      workflows
    )
    showAge(ages, workflows)
    showBlocked(
      byWorkflow(yield* firstOf(store, { status: [BLOCKED] }), (count) => count + 1),
      workflows
    )
  })
