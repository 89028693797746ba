/** Claims. A reservation is an append with no records, so the stream's lock keeps two claims from sharing it. */
import type { PlatformError } from "@effect/platform/Error"
import { type ClaimRequest, Headers, type StreamHeader } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Iterable from "effect/Iterable"
import * as Option from "effect/Option"
import { join } from "node:path"
import { FAN_OUT } from "./disk/Disk.ts"
import { type DueEntry, dueEntryName } from "./entries/Entry.ts"
import { tagOf } from "./Layout.ts"
import type { StreamFile } from "./log/StreamFile.ts"
import { commit, erase, type Store } from "./Store.ts"

/** A claim's wait for a lock. It outlasts an append, yet soon passes over the streams of a suspended process. */
const LOCK_WAIT_MS = 250

const candidates = (entries: Iterable<DueEntry>, request: ClaimRequest): Iterator<DueEntry> => {
  const routes = new Set(request.routes.map(tagOf))
  const excepted = new Set(request.exceptNames?.map(tagOf))
  const name = request.name === undefined ? undefined : tagOf(request.name)
  const wanted = (entry: DueEntry) =>
    routes.has(entry.route) && !excepted.has(entry.name) && (name === undefined || entry.name === name)
  return Iterable.filter(entries, wanted)[Symbol.iterator]()
}

const reserve = (store: Store, request: ClaimRequest, entry: DueEntry, stream: StreamFile | undefined) =>
  Effect.gen(function* () {
    const header = stream?.header
    if (!stream || !header || dueEntryName(header) !== entry.fileName) {
      yield* store.disk.fs.remove(join(entry.folder, entry.fileName), { force: true })
      if (stream && !header) yield* erase(store, stream)
      return undefined
    }
    if (!Headers.matchesClaim(header, request)) return undefined
    const reserved = { ...header, dueAt: request.until }
    yield* commit(store, stream, { header: reserved, records: [], now: request.now })
    return { ...reserved }
  })

export const claim = (store: Store, request: ClaimRequest): Effect.Effect<ReadonlyArray<StreamHeader>, PlatformError> =>
  Effect.gen(function* () {
    const entries = candidates(yield* store.dueIndex.find(request.now, { tidy: true }), request)
    const remaining = { [Symbol.iterator]: () => entries }
    const deadline = performance.now() + LOCK_WAIT_MS
    const passOver = store.streams.passOver.bind(store.streams)
    const take = (entry: DueEntry) =>
      store.streams
        // A leftover entry may be removed only under the lock, or it could be that of a stream being created.
        .tryWith(entry, "create", deadline, (stream) => reserve(store, request, entry, stream))
        .pipe(
          Effect.map(Option.getOrUndefined),
          Effect.catchTags({ StoreCorrupt: passOver, UnsupportedFormat: passOver })
        )

    const claimed: Array<StreamHeader> = []
    let failure: PlatformError | undefined
    while (claimed.length < request.limit) {
      const batch = [...Iterable.take(remaining, Math.min(request.limit - claimed.length, FAN_OUT))]
      if (batch.length === 0) break
      const [failures, headers] = yield* Effect.partition(batch, take, { concurrency: "unbounded" })
      claimed.push(...Arr.filter(headers, (header) => header !== undefined))
      failure ??= failures[0]
    }
    // What was reserved must reach the caller, or it would wait out its reservation for nothing.
    return claimed.length === 0 && failure ? yield* Effect.fail(failure) : claimed
  })
