/**
 * Removing a stream deletes its header at once, and its records a piece at a time, so that a long one holds up neither
 * the event loop nor other writers. What a crash leaves of them goes with the next removal.
 */
import type { StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Database, Work } from "./Database.ts"
import { findStream } from "./Rows.ts"

export const RECORDS_PER_SWEEP = 2000

const DELETE_SOME = `
  DELETE FROM records WHERE rowid IN (
    SELECT rowid FROM records WHERE stream = (SELECT min(key) FROM removed) LIMIT ${RECORDS_PER_SWEEP}
  )`

const FORGET_SWEPT = "DELETE FROM removed WHERE NOT EXISTS (SELECT 1 FROM records WHERE stream = removed.key)"

/** Deletes some records of removed streams. Needs the write lock. */
export const sweep = (db: Database): Work<"swept" | "unswept"> =>
  Effect.gen(function* () {
    yield* db.run(DELETE_SOME)
    yield* db.run(FORGET_SWEPT)
    return (yield* db.rows("SELECT 1 FROM removed LIMIT 1")).length === 0 ? "swept" : "unswept"
  })

/** Yields nothing on a conflict. Needs the write lock. */
export const remove = (
  db: Database,
  { streamId, incarnation, version }: Pick<StreamHeader, "streamId" | "incarnation" | "version">
): Work<"swept" | "unswept" | undefined> =>
  Effect.gen(function* () {
    const stored = yield* findStream(db, streamId)
    if (stored?.header.incarnation !== incarnation || stored.header.version !== version) return undefined
    yield* db.run("DELETE FROM streams WHERE key = ?", [stored.key])
    yield* db.run("INSERT INTO removed (key) VALUES (?)", [stored.key])
    return yield* sweep(db)
  })
