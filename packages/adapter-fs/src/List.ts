/** Listing: the index narrows and orders the streams, and their headers are then read only until the page is full. */
import type { PlatformError } from "@effect/platform/Error"
import { Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import { FAN_OUT } from "./disk/Disk.ts"
import type { Entry } from "./entries/Entry.ts"
import { slugOf, stemOf } from "./Layout.ts"
import type { Store } from "./Store.ts"

const newestFirst = (a: Entry, b: Entry): number => b.createdAt - a.createdAt || Order.string(b.stem, a.stem)

/** The streams that may match, from the index that narrows this filter most. */
const candidates = (
  { catalog, statusIndex, dueIndex }: Store,
  filter: StreamFilter
): Effect.Effect<Iterable<Entry>, PlatformError> => {
  if (filter.dueBy !== undefined) return dueIndex.find(filter.dueBy, { tidy: false })
  return filter.root === undefined && statusIndex.serves(filter) ? statusIndex.find(filter) : catalog.find(filter)
}

export const list = (
  store: Store,
  { after, ...filter }: StreamFilter
): Effect.Effect<ReadonlyArray<StreamHeader>, PlatformError> =>
  Effect.gen(function* () {
    const found = yield* candidates(store, filter)
    const last = after && { createdAt: after.createdAt, stem: stemOf(after.streamId) }
    const slug = slugOf(filter.idPrefix ?? "")
    const sorted = Arr.fromIterable(found)
      .filter((entry) => entry.stem.startsWith(slug) && (!last || newestFirst(last, entry) < 0))
      .sort(newestFirst)
    // Leftover entries can name a stream twice, or at the place of a removed one with the same id.
    const entries = Arr.dedupeAdjacentWith(sorted, (a, b) => newestFirst(a, b) === 0)
    const matching = ({ stem, createdAt }: Entry) =>
      Effect.map(store.streams.peek(stem), (header) =>
        header?.createdAt === createdAt && Headers.matchesFilter(header, filter) ? [header] : []
      )

    const page: Array<StreamHeader> = []
    for (let next = 0; next < entries.length && page.length < filter.limit; next += FAN_OUT) {
      const headers = yield* Effect.forEach(entries.slice(next, next + FAN_OUT), matching, { concurrency: "unbounded" })
      page.push(...headers.flat())
    }
    return page.slice(0, filter.limit)
  })
