/**
 * Removing a stream deletes its header at once, and its records a piece at a time, so that a long one holds up neither
 * the event loop nor other writers. What a crash leaves of them goes with the next removal.
 */
import type { StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Connection, Statements } from "./Connection.ts"
import { findStream } from "./Rows.ts"

/** These three bound what one sweep writes to the WAL, which must fit in the reserve when the disk is full. */
export const RECORDS_PER_SWEEP = 500
const BYTES_PER_SWEEP = 64 * 1024 * 1024
const PAGES_PER_SWEEP = 256

const DELETE_SOME = `
  DELETE FROM records WHERE rowid IN (
    SELECT id FROM (
      SELECT id, total(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM (
        SELECT rowid AS id, octet_length(record) AS bytes FROM records
        WHERE stream = (SELECT min(key) FROM removed) LIMIT ${RECORDS_PER_SWEEP}
      )
    ) WHERE bytes_before < ${BYTES_PER_SWEEP}
  )`

const FORGET_SWEPT = "DELETE FROM removed WHERE NOT EXISTS (SELECT 1 FROM records WHERE stream = removed.key)"

/** A file without `auto_vacuum` cannot shrink, and keeps its free pages for later appends. */
const PROGRESS = `
  SELECT EXISTS (SELECT 1 FROM removed), iif(auto_vacuum, freelist_count, 0) FROM pragma_auto_vacuum, pragma_freelist_count`

/** Deletes some records of removed streams, and gives some free pages back to the file system. Needs the write lock. */
export const sweep = (db: Connection): Statements<"swept" | "unswept"> =>
  Effect.gen(function* () {
    yield* db.run(DELETE_SOME)
    yield* db.run(FORGET_SWEPT)
    const [[recordsLeft, freePages] = [0, 0]] = yield* db.rows<[number, number]>(PROGRESS)
    // A few free pages are soon used again, and moving others into them would be wasted.
    const shrinks = freePages >= PAGES_PER_SWEEP
    // The pragma frees one page at each step, and the driver takes only one step of a statement that has no columns.
    if (shrinks)
      yield* Effect.replicateEffect(db.run("PRAGMA incremental_vacuum(1)"), PAGES_PER_SWEEP, { discard: true })
    return recordsLeft || shrinks ? "unswept" : "swept"
  })

/** Deletes the header and starts the sweep. Yields nothing on a conflict. Needs the write lock. */
export const remove = (
  db: Connection,
  { streamId, incarnation, version }: Pick<StreamHeader, "streamId" | "incarnation" | "version">
): Statements<"swept" | "unswept" | undefined> =>
  Effect.gen(function* () {
    const stored = yield* findStream(db, streamId)
    if (stored?.header.incarnation !== incarnation || stored.header.version !== version) return undefined
    yield* db.run("DELETE FROM streams WHERE key = ?", [stored.key])
    yield* db.run("INSERT INTO removed (key) VALUES (?)", [stored.key])
    return yield* sweep(db)
  })
