/** Takes a run's feeds along into an export, an import or a fork. */
import * as Chunk from "effect/Chunk"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { type FeedOwner, feedStreamIdOf } from "../kernel/log/FeedRecord.ts"
import { type EventStoreService, StoreCorrupt, type StoreError } from "./EventStore.ts"
import { feedAppend, type FeedPage, readFeedPage } from "./FeedLog.ts"
import { retryBlip } from "./Retries.ts"
import type { LogEnv } from "./RunLog.ts"

/**
 * The records that were written before the run's log went beyond `logPosition`. They have every chunk of the steps that
 * had completed by then, and none of a step that the log up to there does not know to have emitted.
 */
export const feedRecordsUpTo = (
  store: EventStoreService,
  run: Pick<FeedOwner, "incarnation">,
  logPosition: number
): Stream.Stream<FeedPage["entries"][number], StoreError> =>
  Stream.paginateChunkEffect({ after: 0, upTo: Infinity }, (range) =>
    Effect.map(retryBlip(readFeedPage(store, run, range)), ({ header, entries }) => {
      const kept = entries.filter(({ record }) => record.logPosition <= logPosition)
      const next = { after: range.after + kept.length, upTo: Math.min(range.upTo, header?.version ?? 0) }
      const hasMore = kept.length > 0 && kept.length === entries.length && next.after < next.upTo
      return [Chunk.unsafeFromArray(kept), hasMore ? Option.some(next) : Option.none()] as const
    })
  )

const BATCH_LENGTH = 1024 * 1024

export class FeedCopy {
  private version = 0
  private batch: Array<string> = []
  private batchLength = 0

  constructor(
    private readonly env: LogEnv,
    private readonly run: FeedOwner
  ) {}

  add(record: string): Effect.Effect<void, StoreError> {
    return Effect.suspend(() => {
      this.batch.push(record)
      this.batchLength += record.length
      return this.batchLength < BATCH_LENGTH ? Effect.void : this.flush()
    })
  }

  flush(): Effect.Effect<void, StoreError> {
    const { env, run, version, batch } = this
    if (batch.length === 0) return Effect.void
    this.version += batch.length
    this.batch = []
    this.batchLength = 0
    const streamId = feedStreamIdOf(run)
    const message = `Stream ${JSON.stringify(streamId)} is in the way of a copy. If its run is gone, verify with rebuild removes it`
    // A batch that is sent again after a lost answer conflicts with itself.
    const last = readFeedPage(env.store, run, { after: this.version - 1, upTo: this.version })
    const hasLanded = Effect.flatMap(retryBlip(last), ({ entries }) =>
      entries[0]?.text === batch.at(-1) ? Effect.void : new StoreCorrupt({ streamId, message })
    )
    const append = retryBlip(env.store.append(feedAppend(run, version, batch, env.now())))
    return Effect.catchTag(Effect.asVoid(append), "AppendConflict", () => hasLanded)
  }
}
