/** Deletes ended run trees. The root is sealed first and deleted last, so a purge that is cut off can be done again. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { InvalidInput, RunRefused } from "../Errors.ts"
import { rootOf } from "../log/Derived.ts"
import { RUN_KIND, runIdOf } from "../log/Index.ts"
import type { PurgeFilter } from "../ports/RunControl.ts"
import { listAll, readHeader } from "../store/Paging.ts"
import { type LogError, retryBlip, RunLog } from "../store/RunLog.ts"
import type { StreamHeader } from "../store/EventStore.ts"
import type { Env } from "../turn/Env.ts"
import { loadRun } from "./Engine.ts"
import { orMissing } from "./Lineage.ts"

const stillOpen = (rootRunId: string, runId: string) => {
  const which = runId === rootRunId ? "it" : `its descendant ${JSON.stringify(runId)}`
  const message = `Cannot purge run ${JSON.stringify(rootRunId)}: ${which} has not ended. Cancel or terminate it first`
  return new RunRefused({ runId: rootRunId, reason: "open", message })
}

/** By the logs, since the store's list may lag. Each child comes before its parent. */
const descendants = (env: Env, { state }: RunLog): Effect.Effect<Array<StreamHeader>, LogError | RunRefused> =>
  Effect.gen(function* () {
    const headers: Array<StreamHeader> = []
    for (const childRunId of state.children.keys()) {
      const child = yield* orMissing(RunLog.load(env, childRunId))
      if (child === undefined) continue
      if (!child.state.ending) return yield* stillOpen(rootOf(state), childRunId)
      for (const header of yield* descendants(env, child)) headers.push(header)
      headers.push(child.header)
    }
    return headers
  })

const remove = (env: Env, rootRunId: string, header: StreamHeader) =>
  Effect.catchTag(retryBlip(env.store.remove(header)), "AppendConflict", () =>
    Effect.flatMap(readHeader(env.store, header.streamId), (now) =>
      now?.incarnation === header.incarnation ? stillOpen(rootRunId, runIdOf(header.streamId)) : Effect.void
    )
  )

export const purgeTree = (env: Env, runId: string): Effect.Effect<void, LogError | RunRefused> =>
  Effect.gen(function* () {
    const log = yield* loadRun(env, runId)
    const { state } = log
    if (state.created.parent) {
      const message = `Run ${JSON.stringify(runId)} is a child. Purge its whole tree, by the top run ${JSON.stringify(rootOf(state))}`
      return yield* new RunRefused({ runId, reason: "child", message })
    }
    if (!state.ending) return yield* stillOpen(runId, runId)
    const { position } = state
    const below = yield* descendants(env, log)
    if (below.length > 0 && !state.sealed) {
      const sealed = yield* log.transact(() =>
        state.position === position ? { events: [{ _tag: "RunSealed", at: env.now() }] } : undefined
      )
      if (!sealed) return yield* purgeTree(env, runId)
    }
    for (const header of [...below, log.header]) yield* remove(env, runId, header)
  })

const purgeBefore = (env: Env, updatedBefore: number, workflow: string | undefined) =>
  listAll(env.store, {
    kind: RUN_KIND,
    parent: null,
    open: false,
    updatedBefore,
    ...(workflow !== undefined && { name: workflow })
  }).pipe(
    Stream.map((header) => runIdOf(header.streamId)),
    Stream.mapEffect(
      (runId) =>
        purgeTree(env, runId).pipe(
          Effect.as([runId]),
          Effect.catchIf(
            (error) => error._tag !== "StoreUnavailable",
            (error) =>
              Effect.as(
                error._tag === "RunRefused" || error._tag === "RunNotFound"
                  ? Effect.void
                  : Effect.logWarning(error.message),
                []
              )
          )
        ),
      { concurrency: 16 }
    ),
    Stream.runCollect,
    Effect.map((chunk) => [...chunk].flat())
  )

export const purgeMatching = (env: Env, { endedBefore, workflow }: PurgeFilter) =>
  Effect.gen(function* () {
    // Stores take only safe integers.
    const time = Math.max(0, Math.min(Math.ceil(endedBefore), Number.MAX_SAFE_INTEGER))
    if (!Number.isNaN(time)) return yield* purgeBefore(env, time, workflow)
    return yield* new InvalidInput({ message: `\`endedBefore\` is not a time in epoch milliseconds: ${endedBefore}` })
  })
