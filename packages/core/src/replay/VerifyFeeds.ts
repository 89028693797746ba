/** Checks the stream of a run's feeds against its run. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Env } from "../Env.ts"
import { IMPORTING, runIdOf } from "../kernel/log/Index.ts"
import type { StoreError, StreamHeader } from "../store/EventStore.ts"
import { feedRecordsUpTo } from "../store/FeedCopy.ts"
import { removeFeeds } from "../store/FeedLog.ts"
import { readHeader } from "../store/Paging.ts"
import type { Problem } from "./Replay.ts"

export const checkFeeds = (
  env: Env,
  feeds: StreamHeader,
  rebuild: boolean
): Effect.Effect<Array<Problem>, StoreError> =>
  Effect.gen(function* () {
    const { streamId, parent, incarnation } = feeds
    const runId = runIdOf(parent ?? "")
    let latest = 0
    let disordered: number | undefined
    yield* Stream.runForEach(feedRecordsUpTo(env.store, feeds, Infinity), ({ record }) =>
      Effect.sync(() => {
        if (record.logPosition < latest) disordered ??= record.position
        latest = Math.max(latest, record.logPosition)
      })
    )
    const run = parent === null ? undefined : yield* readHeader(env.store, parent)
    if (run?.incarnation !== incarnation) {
      // A purge that has just removed the run removed its feeds before it.
      if ((yield* readHeader(env.store, streamId)) === undefined) return []
      const rebuilt = rebuild && (yield* removeFeeds(env.store, feeds))
      return [{ streamId, runId, kind: "index", message: "its feeds have outlived it", rebuilt }]
    }
    const message = disordered
      ? `record ${disordered} of its feeds was written by an owner that had been replaced`
      : latest > run.version && run.status !== IMPORTING
        ? `its feeds were written after event ${latest}, and its log ends at ${run.version}`
        : undefined
    return message ? [{ streamId, runId, kind: "damaged", message, rebuilt: false }] : []
  })
