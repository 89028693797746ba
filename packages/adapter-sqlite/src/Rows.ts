/** Headers as rows of `streams`. */
import { Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Database, Parameters, Work } from "./Database.ts"

export interface StoredStream {
  readonly key: number
  readonly header: StreamHeader
}

type Row = readonly [
  key: number,
  id: string,
  incarnation: string,
  kind: string,
  name: string,
  parent: string | null,
  root: string,
  createdAt: number,
  status: string,
  open: number,
  held: number,
  route: string,
  dueAt: number | null,
  leaseUntil: number | null,
  owner: string | null,
  version: number,
  updatedAt: number
]

const fixed = ["id", "incarnation", "kind", "name", "parent", "root", "created_at"]
const patched = ["status", "open", "held", "route", "due_at", "lease_until", "owner", "version", "updated_at"]
const changing = [...patched, "claimable_at", "shelf"]

/** What a query on `streams AS s` selects for `selectStreams`. */
export const COLUMNS = ["key", ...fixed, ...patched].map((column) => `s.${column}`).join(", ")

const fromRow = (row: Row): StoredStream => ({
  key: row[0],
  header: {
    streamId: row[1],
    incarnation: row[2],
    kind: row[3],
    name: row[4],
    parent: row[5],
    root: row[6],
    createdAt: row[7],
    status: row[8],
    open: row[9] === 1,
    held: row[10] === 1,
    route: row[11],
    dueAt: row[12],
    leaseUntil: row[13],
    owner: row[14],
    version: row[15],
    updatedAt: row[16]
  }
})

/**
 * Streams on one shelf are alike to every filter on status, openness or having no parent, so one index serves any mix
 * of these. The third flag marks a stream updated before it was created, as by a clock that was set back.
 */
const shelfOf = (h: StreamHeader): string =>
  `${+h.open}${+(h.parent === null)}${+(h.updatedAt < h.createdAt)}${h.status}`

export const shelfMayMatch = (shelf: string, filter: StreamFilter): boolean =>
  (filter.open === undefined || filter.open === (shelf[0] === "1")) &&
  (filter.parent !== null || shelf[1] === "1") &&
  (filter.status?.includes(shelf.slice(3)) ?? true)

export const isBackdated = (shelf: string): boolean => shelf[2] === "1"

const changingValues = (h: StreamHeader): Parameters => [
  h.status,
  +h.open,
  +h.held,
  h.route,
  h.dueAt,
  h.leaseUntil,
  h.owner,
  h.version,
  h.updatedAt,
  Headers.claimableAt(h),
  shelfOf(h)
]

export const selectStreams = (db: Database, sql: string, parameters: Parameters): Work<ReadonlyArray<StoredStream>> =>
  Effect.map(db.rows<Row>(sql, parameters), (rows) => rows.map(fromRow))

const FIND = `SELECT ${COLUMNS} FROM streams AS s WHERE id = ?`

export const findStream = (db: Database, streamId: string): Work<StoredStream | undefined> =>
  Effect.map(selectStreams(db, FIND, [streamId]), (found) => found[0])

const inserted = [...fixed, ...changing]
const INSERT = `INSERT INTO streams (${inserted.join(", ")}) VALUES (${inserted.map(() => "?").join(", ")})`

/** Yields the new row's key. */
export const insertStream = (db: Database, h: StreamHeader): Work<number> =>
  Effect.map(
    db.run(INSERT, [h.streamId, h.incarnation, h.kind, h.name, h.parent, h.root, h.createdAt, ...changingValues(h)]),
    (result) => (result as { readonly lastInsertRowid: number }).lastInsertRowid
  )

/** Sets only the columns that change: SQLite rewrites the index entries of every column that an update names. */
export const updateStream = (db: Database, { key, header }: StoredStream, next: StreamHeader): Work<unknown> => {
  const before = changingValues(header)
  const after = changingValues(next)
  const differs = (_: unknown, index: number) => before[index] !== after[index]
  const columns = changing.filter(differs)
  if (columns.length === 0) return Effect.void
  return db.run(`UPDATE streams SET ${columns.join(" = ?, ")} = ? WHERE key = ?`, [...after.filter(differs), key])
}
