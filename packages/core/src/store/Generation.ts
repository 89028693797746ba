/** Reads what a fold of a run needs, and passes over the generations that have ended. */
import * as Effect from "effect/Effect"
import type { RunEvent } from "../kernel/log/Event.ts"
import { readBookmark } from "./Bookmarks.ts"
import { type LogError, readEvents, readPage } from "./Events.ts"
import type { EventStoreService, StreamHeader } from "./EventStore.ts"

/** Most runs that are loaded are no longer, and take one read. */
const FIRST_READ = 16

/** Gives the events up to `upTo`, and yields the header. */
export const readGeneration = (
  store: EventStoreService,
  runId: string,
  upTo: number | undefined,
  onEvent: (event: RunEvent, record: string, header: StreamHeader) => void
): Effect.Effect<StreamHeader, LogError> =>
  Effect.flatMap(
    readPage(store, runId, { after: 0, upTo: Math.min(upTo ?? FIRST_READ, FIRST_READ) }),
    ({ header, entries }) => {
      const give = (some: typeof entries) => some.forEach(({ event, record }) => onEvent(event, record, header))
      const end = Math.min(upTo ?? Infinity, header.version)
      if (entries.length >= end) return Effect.succeed((give(entries), header))
      const { incarnation } = header
      const read = (after: number, last: number) =>
        readEvents(store, runId, { after, upTo: last, incarnation }, onEvent)
      return Effect.gen(function* () {
        // A record that cannot be read is reported by the load that gets to it.
        const { start } = yield* Effect.catchTag(readBookmark(store, header), "StoreCorrupt", "UnsupportedFormat", () =>
          Effect.succeed({ start: 1 })
        )
        const page =
          start > entries.length &&
          start <= end &&
          (yield* readPage(store, runId, { after: start - 1, upTo: start, incarnation }))
        const [continued] = page ? page.entries : []
        if (continued?.event._tag !== "RunContinued") {
          give(entries)
          return yield* read(entries.length, end)
        }
        give(entries.slice(0, 1))
        for (const [first, last] of continued.event.unread) yield* read(first - 1, last)
        give([continued])
        return start < end ? yield* read(start, end) : header
      })
    }
  )
