/** Headers as rows of `streams`. */
import { Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { type Bulk, bulk } from "./Bulk.ts"
import type { Connection, Parameters, Statements } from "./Connection.ts"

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
 * A stream's shelf is three flags and its status, in one indexed column.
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

export const selectStreams = (
  db: Connection,
  sql: string,
  parameters: Parameters
): Statements<ReadonlyArray<StoredStream>> => Effect.map(db.rows<Row>(sql, parameters), (rows) => rows.map(fromRow))

const find = bulk(1, (ids) => `SELECT ${COLUMNS} FROM streams AS s WHERE id IN (${ids})`)

/** The streams with these ids that exist, in no order. */
export const findStreams = (db: Connection, ids: ReadonlyArray<string>): Statements<ReadonlyArray<StoredStream>> =>
  Effect.map(
    find(ids.map(Arr.of), (sql, parameters) => selectStreams(db, sql, parameters)),
    Arr.flatten
  )

export const findStream = (db: Connection, streamId: string): Statements<StoredStream | undefined> =>
  Effect.map(findStreams(db, [streamId]), (found) => found[0])

const LAST_KEY = "SELECT max(ifnull((SELECT max(key) FROM streams), 0), ifnull((SELECT max(key) FROM removed), 0))"

/** A removed stream's key stays taken until its records are gone. */
export const lastKey = (db: Connection): Statements<number> =>
  Effect.map(db.rows<[number]>(LAST_KEY), (rows) => rows[0]?.[0] ?? 0)

export interface HeaderChange {
  readonly key: number
  /** Absent for a new stream. */
  readonly before?: StreamHeader | undefined
  readonly after: StreamHeader
}

const inserted = ["key", ...fixed, ...changing]
const insert = bulk(inserted.length, (rows) => `INSERT INTO streams (${inserted.join(", ")}) VALUES ${rows}`)

/** The `UPDATE` for each set of columns, keyed by a mask with one bit for each column of `changing`. */
const updates = new Map<number, Bulk>()

const updateOf = (bits: number): Bulk => {
  let update = updates.get(bits)
  if (update === undefined) {
    const columns = changing.filter((_, index) => bits & (1 << index))
    const sets = columns.map((column, index) => `${column} = v.column${index + 1}`).join(", ")
    update = bulk(
      columns.length + 1,
      (rows) => `UPDATE streams SET ${sets} FROM (VALUES ${rows}) AS v WHERE key = v.column${columns.length + 1}`,
      // `UPDATE FROM` builds temporary tables, which for one row cost more than all the other statements of its append.
      `UPDATE streams SET ${columns.join(" = ?, ")} = ? WHERE key = ?`
    )
    updates.set(bits, update)
  }
  return update
}

/** Sets only the columns that change: SQLite rewrites the index entries of every column that an update names. */
export const saveHeaders = (db: Connection, changes: Iterable<HeaderChange>): Statements<unknown> => {
  const statements = new Map<Bulk, Array<Parameters>>()
  const add = (statement: Bulk, row: Parameters) =>
    statements.get(statement)?.push(row) ?? statements.set(statement, [row])
  for (const { key, before, after: h } of changes) {
    const values = changingValues(h)
    if (before === undefined) {
      add(insert, [key, h.streamId, h.incarnation, h.kind, h.name, h.parent, h.root, h.createdAt, ...values])
    } else {
      const old = changingValues(before)
      const bits = values.reduce<number>((sum, value, index) => (value === old[index] ? sum : sum | (1 << index)), 0)
      if (bits !== 0) add(updateOf(bits), [...values.filter((value, index) => value !== old[index]), key])
    }
  }
  return Effect.forEach(statements, ([statement, rows]) => statement(rows, db.run), { discard: true })
}
