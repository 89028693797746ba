/**
 * A run that has the store to itself commits each step alone, and nearly always only adds records at an exact version.
 * A trigger on a temporary view does that in one statement, where `appendAll` takes five. The view lives in the
 * connection, and is no part of the file's format.
 */
import type { AppendRequest } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Connection, Statements } from "./Connection.ts"
import { checksum } from "./Records.ts"

/** The trigger declines a stream that is or becomes backdated, since that changes its shelf. */
const SET_UP = [
  "CREATE TEMP VIEW IF NOT EXISTS lone_append (id, incarnation, now, position, checksum, record) AS SELECT 0, 0, 0, 0, 0, 0",
  `CREATE TEMP TRIGGER IF NOT EXISTS lone_append INSTEAD OF INSERT ON lone_append BEGIN
    UPDATE streams SET version = new.position, updated_at = new.now
    WHERE id = new.id AND incarnation = new.incarnation AND version = new.position - 1
      AND new.now >= created_at AND updated_at >= created_at;
    SELECT raise(ABORT, 'declined') WHERE changes() = 0;
    INSERT INTO records (stream, position, checksum, record)
    SELECT key, new.position, new.checksum, new.record FROM streams WHERE id = new.id;
  END`
]

export const prepareLoneAppend = (db: Connection): Statements<unknown> => Effect.forEach(SET_UP, (sql) => db.run(sql))

const ROW = "(?, ?, ?, ?, ?, ?)"

/** By the number of records, less one. */
const INSERTS = [1, 2, 3, 4].map((count) => `INSERT INTO lone_append VALUES ${Array(count).fill(ROW).join(", ")}`)

/**
 * Commits by itself, and yields the new version. Absent for a request of any other sort. If it fails, a conflict
 * included, it has changed nothing.
 */
export const appendAlone = (db: Connection, request: AppendRequest): Statements<number> | undefined => {
  const { streamId, incarnation, expect, records, patch, now } = request
  const sql = INSERTS[records.length - 1]
  if (sql === undefined || expect._tag !== "Exact" || patch !== undefined) return undefined
  const parameters: Array<unknown> = []
  let position = expect.version
  for (const record of records) {
    parameters.push(streamId, incarnation, now, ++position, checksum(record, position), record)
  }
  return Effect.as(db.run(sql, parameters), position)
}
