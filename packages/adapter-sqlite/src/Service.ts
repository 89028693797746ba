/** The `EventStore` port over a prepared database. */
import { AppendConflict, type EventStoreService, type StoreError, withHints } from "@runfold/core"
import { appendVia } from "@runfold/core/internal"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { changes } from "./Changes.ts"
import type { Database } from "./Database.ts"
import { GroupCommit } from "./GroupCommit.ts"
import { preparePlainAppend } from "./PlainAppend.ts"
import * as Queries from "./Queries.ts"
import { RECORDS_PER_SWEEP, remove, sweep } from "./Removal.ts"
import * as Streams from "./Streams.ts"

export const serviceOn = (db: Database): Effect.Effect<EventStoreService, StoreError, Scope.Scope> =>
  Effect.gen(function* () {
    yield* db.whenUnlocked(preparePlainAppend(db))
    const group = new GroupCommit(db)
    yield* Effect.addFinalizer(() => Effect.sync(() => group.close()))
    // The stream is gone by then, so a failure here is none of the removal's.
    const sweepAll = Effect.ignore(
      Effect.repeat(group.write(sweep(db), RECORDS_PER_SWEEP), { until: (left) => left === "swept" })
    )
    return withHints({
      append: appendVia((request, done) => group.append(request, done)),
      read: (streamId, options) => db.whenUnlocked(Streams.read(db, streamId, options)),
      list: (filter) => db.whenUnlocked(db.transaction("DEFERRED", Queries.list(db, filter))),
      // Most claims find nothing, and those take no write lock.
      claim: (request) =>
        Effect.flatMap(db.whenUnlocked(Queries.claimable(db, { ...request, limit: 1 })), (found) =>
          found.length === 0 ? Effect.succeed([]) : group.write(Queries.claim(db, request), request.limit)
        ),
      remove: (stream) => {
        const removal = group.write(remove(db, stream), Math.min(stream.version, RECORDS_PER_SWEEP))
        return Effect.flatMap(removal, (left) => {
          if (left === undefined) return Effect.fail(new AppendConflict({ streamId: stream.streamId }))
          return left === "swept" ? Effect.void : sweepAll
        })
      },
      ...(yield* changes(db))
    })
  })
