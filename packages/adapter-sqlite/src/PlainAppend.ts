/**
 * Most commits only add records at an exact version. A temporary view does that in one statement, with no `BEGIN`,
 * `COMMIT` or read around it. It lives in the connection, and is no part of the file's format.
 */
import type { AppendRequest } from "@runfold/core"
import * as Effect from "effect/Effect"
import { bulk } from "./Bulk.ts"
import type { Database, Work } from "./Database.ts"
import { checksum } from "./Streams.ts"

/** A stream that is or becomes backdated changes its shelf, so it is left to the general way too. */
const SET_UP = [
  "CREATE TEMP VIEW IF NOT EXISTS plain_append (id, incarnation, now, position, checksum, record) AS SELECT 0, 0, 0, 0, 0, 0",
  `CREATE TEMP TRIGGER IF NOT EXISTS plain_append INSTEAD OF INSERT ON plain_append BEGIN
    UPDATE streams SET version = new.position, updated_at = new.now
    WHERE id = new.id AND incarnation = new.incarnation AND version = new.position - 1
      AND new.now >= created_at AND updated_at >= created_at;
    SELECT raise(ABORT, 'not plain') WHERE changes() = 0;
    INSERT INTO records (stream, position, checksum, record)
    SELECT key, new.position, new.checksum, new.record FROM streams WHERE id = new.id;
  END`
]

export const preparePlainAppend = (db: Database): Work<unknown> => Effect.forEach(SET_UP, (sql) => db.run(sql))

const insert = bulk(6, (rows) => `INSERT INTO plain_append VALUES ${rows}`)

/** `bulk` makes one statement, which is atomic, of these numbers of rows. */
const ONE_STATEMENT = new Set([1, 2, 4])

/** Yields the new version. Absent if the request is not plain. If it fails, a conflict included, it has changed nothing. */
export const plainAppend = (db: Database, request: AppendRequest): Work<number> | undefined => {
  const { streamId, incarnation, expect, records, patch, now } = request
  if (expect._tag !== "Exact" || patch !== undefined || !ONE_STATEMENT.has(records.length)) return undefined
  const rows = records.map((record, index) => {
    const position = expect.version + index + 1
    return [streamId, incarnation, now, position, checksum(record, position), record]
  })
  return Effect.as(insert(rows, db.run), expect.version + records.length)
}
