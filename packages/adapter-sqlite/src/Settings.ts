/** What the store asks of SQLite and of each connection to a file. */
import * as Effect from "effect/Effect"
import { type Connection, unavailable, type Statements } from "./Connection.ts"

/** Earlier ones can corrupt a WAL that several processes share: https://sqlite.org/wal.html#walresetbug */
const OLDEST_SAFE_SQLITE = "3.51.3"

/**
 * This package's range for `better-sqlite3` excludes those versions, but the driver has a wider one of its own, and an
 * application that pins an old release can leave the driver with that.
 */
export const checkSqliteVersion = (db: Connection): Statements<void> =>
  Effect.flatMap(db.rows<[string]>("SELECT sqlite_version()"), ([[version] = [""]]) => {
    if (version.localeCompare(OLDEST_SAFE_SQLITE, "en", { numeric: true }) >= 0) return Effect.void
    const reason = `SQLite ${version} can corrupt a store that several processes share. Update better-sqlite3 to the latest 12.x`
    return Effect.fail(unavailable(db.subject, new Error(reason)))
  })

export const configure = (db: Connection, fsync: boolean): Statements<void> =>
  Effect.forEach(
    [
      `synchronous = ${fsync ? "FULL" : "NORMAL"}`,
      // On macOS a plain fsync leaves the data in the drive's cache, in any order. Under NORMAL only checkpoints and the
      // start of a WAL are synced, and the file's integrity rests on those. Elsewhere this does nothing.
      "fullfsync = ON",
      // `FileAccess` makes the checkpoints.
      "wal_autocheckpoint = 0",
      // Statement journals and temporary objects are small, and a file for them would cost more than the statement.
      "temp_store = MEMORY",
      // Without a limit, the WAL keeps the size of its largest transaction.
      `journal_size_limit = ${64 * 1024 * 1024}`
    ],
    (setting) => db.run(`PRAGMA ${setting}`),
    { discard: true }
  )
