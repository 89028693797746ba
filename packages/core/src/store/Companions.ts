/** The streams that stand beside a run, and follow from its log: its labels' entries and its deadline. */
import * as Effect from "effect/Effect"
import { timeoutAt } from "../kernel/log/Derived.ts"
import { identityOf, streamIdOf } from "../kernel/log/Index.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { addDeadline, deadlineId, removeDeadline } from "./Deadlines.ts"
import type { StoreError, StreamHeader } from "./EventStore.ts"
import { addEntries, entryId, namesOf, removeEntry } from "./LabelIndex.ts"
import type { LogEnv } from "./RunLog.ts"

/** The ids of a run's companions. */
export interface Companions {
  readonly entries: ReadonlyArray<string>
  readonly deadline: string | undefined
}

export const companionsOf = (header: StreamHeader, state: RunState): Companions => ({
  entries: namesOf(state.labels).map((name) => entryId(header, name)),
  deadline: state.created.timeoutAt === undefined ? undefined : deadlineId(header)
})

/**
 * Writes a new run's companions, and then the run, so that no run is ever without them. If the id turns out to be
 * another run's, they are taken back.
 */
export const withCompanions = <A, E extends { readonly _tag: string }>(
  env: LogEnv,
  state: RunState,
  create: Effect.Effect<A, E>,
  isCreated: (answer: A) => boolean
): Effect.Effect<A, E | StoreError> => {
  const dueAt = timeoutAt(state)
  if (dueAt === undefined && Object.keys(state.labels).length === 0) return create
  const run = { ...identityOf(state), streamId: streamIdOf(state.created.runId), incarnation: state.created.nonce }
  return Effect.gen(function* () {
    const deadline = dueAt === undefined ? Effect.void : addDeadline(env, run, dueAt)
    const entries = yield* Effect.zipLeft(addEntries(env, run, state.labels), deadline, { concurrent: true })
    const answer = yield* create
    if (isCreated(answer)) return answer
    const removals = entries.map((entry) => removeEntry(env, entry))
    if (dueAt !== undefined) removals.push(removeDeadline(env, deadlineId(run)))
    yield* Effect.forEach(removals, Effect.ignore, { concurrency: "unbounded", discard: true })
    return answer
  })
}
