import { SqlClient } from "@effect/sql"
import { PgClient } from "@effect/sql-pg"
import { SqliteClient } from "@effect/sql-sqlite-node"
import { FsStore } from "@runfold/adapter-fs"
import { PostgresStore } from "@runfold/adapter-postgres"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { Effect, Redacted } from "effect"

export const isUrl = (place) => place.startsWith("postgres:")

export const clientAt = (place, options = {}) =>
  isUrl(place)
    ? PgClient.layer({ url: Redacted.make(place), ...options })
    : SqliteClient.layer({ filename: place, ...options })

export const storeAt = (place) =>
  isUrl(place)
    ? PostgresStore.layer({ url: place })
    : place.endsWith(".db")
      ? SqliteStore.layer({ filename: place })
      : FsStore.layer({ directory: place })

/** It has no key, so nothing but the step keeps a row from being written twice. */
export const createLedger = Effect.flatMap(
  SqlClient.SqlClient,
  (sql) => sql`CREATE TABLE IF NOT EXISTS ledger (run text, entry text, mark text)`
)

/** Answers with a mark that differs each time. */
export const write = (run, entry) =>
  Effect.flatMap(SqlClient.SqlClient, (sql) => {
    const mark = crypto.randomUUID()
    return Effect.as(sql`INSERT INTO ledger VALUES (${run}, ${entry}, ${mark})`, mark)
  })

export const ledgerOf = (run) =>
  Effect.flatMap(SqlClient.SqlClient, (sql) => sql`SELECT entry, mark FROM ledger WHERE run = ${run} ORDER BY entry`)

/** The client, with `around(text, statement, values)` in place of each statement of a transaction. */
export const intercepted = (sql, around) => {
  const reserve = Effect.map(sql.reserve, (connection) => {
    const wrap = (method) => [
      method,
      (text, ...rest) =>
        around(
          text,
          Effect.suspend(() => connection[method](text, ...rest)),
          rest[0]
        )
    ]
    return Object.fromEntries(["execute", "executeUnprepared", "executeValues"].map(wrap))
  })
  const copy = Object.assign((...parts) => sql(...parts), sql, { reserve, withoutTransforms: () => copy })
  return copy
}
