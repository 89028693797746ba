/** Most appends only add records at an exact version. They change two columns of a header, and need not read the rest. */
import type { AppendRequest } from "@runfold/core"
import * as Effect from "effect/Effect"
import { bulk } from "./Bulk.ts"
import type { Database, Work } from "./Database.ts"
import { addRecords, checksum, insertRecords, type RecordRow } from "./Records.ts"

type Plain = AppendRequest & { readonly expect: { readonly version: number } }

const isPlain = (request: AppendRequest): request is Plain =>
  request.expect._tag === "Exact" && request.patch === undefined && request.records.length > 0

/** A stream that is or becomes backdated changes its shelf, so it is left to the general way too. */
const keepsShelf = (now: string) => `${now} >= created_at AND updated_at >= created_at`

/**
 * A temporary view takes a lone append in one statement, with no `BEGIN` or `COMMIT` around it. It lives in the
 * connection, and is no part of the file's format.
 */
const SET_UP = [
  "CREATE TEMP VIEW IF NOT EXISTS plain_append (id, incarnation, now, position, checksum, record) AS SELECT 0, 0, 0, 0, 0, 0",
  `CREATE TEMP TRIGGER IF NOT EXISTS plain_append INSTEAD OF INSERT ON plain_append BEGIN
    UPDATE streams SET version = new.position, updated_at = new.now
    WHERE id = new.id AND incarnation = new.incarnation AND version = new.position - 1
      AND ${keepsShelf("new.now")};
    SELECT raise(ABORT, 'not plain') WHERE changes() = 0;
    INSERT INTO records (stream, position, checksum, record)
    SELECT key, new.position, new.checksum, new.record FROM streams WHERE id = new.id;
  END`
]

export const preparePlainAppend = (db: Database): Work<unknown> => Effect.forEach(SET_UP, (sql) => db.run(sql))

const ROW = "(?, ?, ?, ?, ?, ?)"

/** By the number of records, less one. */
const ALONE = [1, 2, 3, 4].map((count) => `INSERT INTO plain_append VALUES ${Array(count).fill(ROW).join(", ")}`)

/** Commits by itself. Absent if the request is not plain. If it fails, a conflict included, it has changed nothing. */
export const appendAlone = (db: Database, request: AppendRequest): Work<unknown> | undefined => {
  const sql = ALONE[request.records.length - 1]
  if (sql === undefined || !isPlain(request)) return undefined
  const { streamId, incarnation, now } = request
  const parameters: Array<unknown> = []
  let position = request.expect.version
  for (const record of request.records) {
    parameters.push(streamId, incarnation, now, ++position, checksum(record, position), record)
  }
  return db.run(sql, parameters)
}

/** The version that a request leaves, if `appendAlone` or `appendPlain` has taken it. */
export const versionAfter = (request: AppendRequest): number =>
  (request as Plain).expect.version + request.records.length

const advance = bulk(
  5,
  (rows) => `
    UPDATE streams SET version = v.column4, updated_at = v.column5 FROM (VALUES ${rows}) AS v
    WHERE id = v.column1 AND incarnation = v.column2 AND version = v.column3 AND ${keepsShelf("v.column5")}
    RETURNING id, key`
)

/** Applies those requests that are plain and meet no conflict, one for each stream, and yields them. Needs the write lock. */
export const appendPlain = (db: Database, requests: ReadonlyArray<AppendRequest>): Work<Set<AppendRequest>> => {
  const byStream = new Map<string, Plain>()
  const rows = []
  for (const request of requests) {
    const { streamId, incarnation, now } = request
    if (!isPlain(request) || byStream.has(streamId)) continue
    byStream.set(streamId, request)
    rows.push([streamId, incarnation, request.expect.version, versionAfter(request), now])
  }
  return Effect.flatMap(advance(rows, db.rows<[string, number]>), (advanced) => {
    const applied = new Set<AppendRequest>()
    const records: Array<RecordRow> = []
    for (const [streamId, key] of advanced.flat()) {
      const request = byStream.get(streamId) as Plain
      applied.add(request)
      addRecords(records, key, request.expect.version, request.records)
    }
    return Effect.as(insertRecords(records, db.run), applied)
  })
}
