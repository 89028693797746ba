/** Keeps the end of what each step has emitted, so that a poll reads only new chunks. */
import { type FeedItem, RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Text from "../terminal/Text.ts"
import type { Log } from "./LogCache.ts"
import type { Emitted } from "./Protocol.ts"

const MAX_TEXT = 16_000
const NOTHING: Emitted = { text: "", chunks: 0, cut: false, resets: 0 }

type Source = Pick<FeedItem, "generation" | "feed" | "stepId">

const keyOf = ({ generation, feed, stepId }: Source): string => JSON.stringify([generation, feed, stepId])

/** Text is joined, so that tokens read as a sentence. Any other chunk gets a line. */
const withItem = (before: Emitted, item: FeedItem): Emitted => {
  if (item._tag === "Reset") return { ...NOTHING, resets: before.resets + 1 }
  const text = before.text + (typeof item.chunk === "string" ? item.chunk : `${Text.json(item.chunk)}\n`)
  // Cut seldom, since each cut copies the text.
  const isLong = text.length > 2 * MAX_TEXT
  return {
    ...before,
    text: isLong ? text.slice(-MAX_TEXT) : text,
    chunks: before.chunks + 1,
    cut: before.cut || isLong
  }
}

export const makeFeedCache = Effect.map(RunQuery, (query) => {
  // By the log, which is dropped when its run is purged or no longer looked at.
  const readers = new WeakMap<Log, { lock: Effect.Semaphore; cursor?: string; emitted: Map<string, Emitted> }>()
  return (runId: string, log: Log, source: Source) =>
    Effect.suspend(() => {
      const reader = readers.get(log) ?? { lock: Effect.unsafeMakeSemaphore(1), emitted: new Map<string, Emitted>() }
      readers.set(log, reader)
      const take = (item: FeedItem) => {
        reader.emitted.set(keyOf(item), withItem(reader.emitted.get(keyOf(item)) ?? NOTHING, item))
        reader.cursor = item.cursor
      }
      return Stream.suspend(() => query.feeds(runId, { after: reader.cursor, follow: false })).pipe(
        Stream.runForEachChunk((items) => Effect.sync(() => [...items].forEach(take))),
        reader.lock.withPermits(1),
        Effect.map(() => reader.emitted.get(keyOf(source)) ?? NOTHING)
      )
    })
})
