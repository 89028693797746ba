/** The `EventStore` port over an open database. */
import { AppendConflict, type EventStoreService, type StoreError, withHints } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Statements } from "./Connection.ts"
import type { Database } from "./Database.ts"
import { hintsOf } from "./Hints.ts"
import { prepareLoneAppend } from "./LoneAppend.ts"
import * as Queries from "./Queries.ts"
import { RECORDS_PER_SWEEP, remove, sweep } from "./Removal.ts"
import * as Streams from "./Streams.ts"
import { makeWrites } from "./Writes.ts"

export const serviceOn = (db: Database): Effect.Effect<EventStoreService, StoreError, Scope.Scope> =>
  Effect.gen(function* () {
    const read = <A>(work: Statements<A>) => db.whenUnlocked(() => db.read(work))
    yield* read(prepareLoneAppend(db))
    const { append, change } = yield* makeWrites(db)
    // The stream is gone by then, so a failure here is none of the removal's.
    const sweepAll = change({ work: sweep(db), rows: RECORDS_PER_SWEEP, freesSpace: true }).pipe(
      Effect.repeat({ until: (left) => left === "swept" }),
      Effect.ignore
    )
    return withHints({
      append,
      read: (streamId, options) => read(Streams.read(db, streamId, options)),
      list: (filter) => read(db.transaction("DEFERRED", Queries.list(db, filter))),
      // Most claims find nothing, and those take no write lock.
      claim: (request) =>
        Effect.flatMap(read(Queries.claimable(db, { ...request, limit: 1 })), (found) =>
          found.length === 0
            ? Effect.succeed([])
            : change({ work: Queries.claim(db, request), rows: request.limit, freesSpace: false })
        ),
      remove: (stream) => {
        const rows = Math.min(stream.version, RECORDS_PER_SWEEP)
        return Effect.flatMap(change({ work: remove(db, stream), rows, freesSpace: true }), (left) => {
          if (left === undefined) return Effect.fail(new AppendConflict({ streamId: stream.streamId }))
          return left === "swept" ? Effect.void : sweepAll
        })
      },
      ...hintsOf(db)
    })
  })
