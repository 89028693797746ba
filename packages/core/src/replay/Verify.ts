/** Checks a store against its own logs. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { DEFINITION_KIND, definitionLog } from "../definitions/StoredDefinitions.ts"
import { ANY_WORKER, identityOf, indexOf, routeOf, RUN_KIND, runIdOf, streamIdOf } from "../log/Index.ts"
import type { RunState } from "../log/RunState.ts"
import type { StoreError, StreamHeader } from "../store/EventStore.ts"
import { listAll, readHeader } from "../store/Paging.ts"
import { type LogError, RunLog } from "../store/RunLog.ts"
import type { Env } from "../turn/Env.ts"
import type { Problem } from "./Replay.ts"

/** Claims and backoff put a due run off, but by no more than this. */
const MAX_POSTPONED_MS = 10 * 60_000

const mismatches = <A extends object>(header: A, expected: A, fields: ReadonlyArray<keyof A & string>): Array<string> =>
  fields
    .filter((field) => header[field] !== expected[field])
    .map(
      (field) =>
        `the index has ${field} ${JSON.stringify(header[field])}, and the log ${JSON.stringify(expected[field])}`
    )

const indexFaults = (state: RunState, header: StreamHeader, now: number): Array<string> => {
  const expected = indexOf(state)
  const isLate =
    expected.dueAt !== null && (header.dueAt ?? Infinity) > Math.max(expected.dueAt, now) + MAX_POSTPONED_MS
  const isRouted =
    header.route === routeOf(state.created) || (state.cancel !== undefined && header.route === ANY_WORKER)
  return mismatches(header, expected, [
    "status",
    "open",
    ...(state.ending ? [] : (["held"] as const)),
    ...(state.ending || isRouted ? [] : (["route"] as const)),
    ...(state.ending || state.held || !isLate ? [] : (["dueAt"] as const))
  ])
}

const checkRun = (env: Env, { streamId }: StreamHeader, rebuild: boolean): Effect.Effect<Array<Problem>, LogError> =>
  Effect.gen(function* () {
    const runId = runIdOf(streamId)
    const log = yield* RunLog.load(env, runId)
    const { state, header } = log
    const { position } = state
    const damage = mismatches(header, identityOf(state), ["name", "parent", "root", "createdAt"])
    const isBeingPurged = state.sealed || state.created.parent !== undefined
    for (const [childRunId, { ended }] of state.children) {
      if (!ended || (yield* readHeader(env.store, streamIdOf(childRunId)))) continue
      if (isBeingPurged && (yield* RunLog.load(env, runIdOf(header.root))).state.sealed) continue
      damage.push(`its child ${JSON.stringify(childRunId)} is missing`)
    }
    const problems: Array<Problem> = damage.map((message) => ({
      streamId,
      runId,
      kind: "damaged",
      message,
      rebuilt: false
    }))
    // A run that has moved on while it was read cannot be compared.
    const faults = header.version === position ? indexFaults(state, header, env.now()) : []
    if (faults.length === 0) return problems
    const patch = { ...indexOf(state), leaseUntil: state.owner ? header.leaseUntil : null }
    const rebuilt =
      rebuild && (yield* log.transact(() => (state.position === position ? { events: [], patch } : undefined)))
    return [...problems, { streamId, runId, kind: "index", message: faults.join("; "), rebuilt }]
  })

const checkAll = (env: Env, kind: string, check: (header: StreamHeader) => Effect.Effect<Array<Problem>, LogError>) =>
  Stream.mapEffect(listAll(env.store, { kind }), (header) =>
    Effect.catchAll(check(header), (error): Effect.Effect<Array<Problem>, StoreError> => {
      if (error._tag === "StoreUnavailable") return Effect.fail(error)
      if (error._tag === "RunNotFound") return Effect.succeed([])
      const { streamId } = header
      const run = kind === RUN_KIND && { runId: runIdOf(streamId) }
      return Effect.succeed([{ streamId, ...run, kind: "damaged", message: error.message, rebuilt: false }])
    })
  )

export const verify = (env: Env, rebuild: boolean) =>
  Stream.runFold(
    Stream.concat(
      checkAll(env, RUN_KIND, (header) => checkRun(env, header, rebuild)),
      checkAll(env, DEFINITION_KIND, ({ name }) => Effect.as(definitionLog(env.store).load(name), []))
    ),
    { checked: 0, problems: [] as Array<Problem> },
    ({ checked, problems }, found) => ({
      checked: checked + 1,
      problems: found.length > 0 ? [...problems, ...found] : problems
    })
  )
