/** The file's format: its tables, and the check that a file has them. */
import { StoreCorrupt, StoreUnavailable, UnsupportedFormat } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Connection, Statements } from "./Connection.ts"

/** "RFLD", in the file header's field for this. */
const APPLICATION_ID = 0x52464c44
const FORMAT = 1

/** A step's commit changes a few bytes in each of three pages, and writes all three whole. */
export const PAGE_BYTES = 2048

/**
 * No index has `version` or `updated_at`, so an append that only adds records writes to `records_by_position` alone.
 * `Rows.ts` derives `claimable_at` and `shelf`. Records lie in the order of their commits, so that appends to many
 * streams in one transaction fill few pages.
 */
const schema = [
  `CREATE TABLE streams (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    incarnation TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    parent TEXT,
    root TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    open INTEGER NOT NULL,
    held INTEGER NOT NULL,
    route TEXT NOT NULL,
    due_at INTEGER,
    lease_until INTEGER,
    owner TEXT,
    version INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    claimable_at INTEGER,
    shelf TEXT NOT NULL
  )`,
  "CREATE UNIQUE INDEX streams_by_id ON streams (id)",
  "CREATE INDEX streams_by_shelf ON streams (kind, shelf, created_at, id)",
  "CREATE INDEX streams_by_name ON streams (kind, name, shelf, created_at, id)",
  "CREATE INDEX streams_by_parent ON streams (parent, created_at, id) WHERE parent IS NOT NULL",
  "CREATE INDEX streams_by_root ON streams (root, created_at, id) WHERE root <> id",
  "CREATE INDEX streams_by_due ON streams (route, name, claimable_at) WHERE claimable_at IS NOT NULL",
  `CREATE TABLE records (
    stream INTEGER NOT NULL,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    record TEXT NOT NULL
  )`,
  "CREATE UNIQUE INDEX records_by_position ON records (stream, position)",
  "CREATE TABLE removed (key INTEGER PRIMARY KEY)",
  `PRAGMA application_id = ${APPLICATION_ID}`,
  `PRAGMA user_version = ${FORMAT}`
]

export const noStore = (subject: string): StoreUnavailable =>
  new StoreUnavailable({ message: `${subject} does not exist` })

/** Only reads. Fails unless the file is empty or a store of this format. */
export const isEmpty = (db: Connection): Statements<boolean> =>
  Effect.gen(function* () {
    const [[application, format, tables] = []] = yield* db.rows<[number, number, number]>(
      `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
       FROM pragma_application_id, pragma_user_version`
    )
    if (application === 0 && format === 0 && tables === 0) return true
    if (application !== APPLICATION_ID) {
      const message = `${db.subject} is another application's database. Give Runfold a file of its own`
      return yield* new StoreCorrupt({ message })
    }
    if (format === FORMAT) return false
    return yield* new UnsupportedFormat({ subject: db.subject, found: format ?? 0, supported: FORMAT })
  })

/** Fixes, for an empty file, the two settings that cannot change afterwards. */
export const switchToWal = (db: Connection, empty: boolean): Statements<void> =>
  Effect.gen(function* () {
    if (empty) {
      yield* db.run(`PRAGMA page_size = ${PAGE_BYTES}`)
      // So that a removal can give its pages back to the file system.
      yield* db.run("PRAGMA auto_vacuum = INCREMENTAL")
    }
    yield* db.run("PRAGMA journal_mode = WAL")
  })

/** Makes the tables, unless another process just has. */
export const create = (db: Connection): Statements<unknown> =>
  db.transaction(
    "IMMEDIATE",
    Effect.whenEffect(
      Effect.forEach(schema, (sql) => db.run(sql)),
      isEmpty(db)
    )
  )
