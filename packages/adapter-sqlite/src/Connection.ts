/** One private connection, whose failures are the store's errors. */
import * as Reactivity from "@effect/experimental/Reactivity"
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import type { SqlError } from "@effect/sql/SqlError"
import { StoreCorrupt, type StoreError, StoreUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"

/** Another connection holds a lock. Nothing was changed, and the work can be tried again. */
export interface Locked {
  readonly _tag: "Locked"
}

export const locked: Locked = { _tag: "Locked" }

/** SQL that runs with no wait in between. Once the store is open, only `Database.read` and `Database.write` may run it. */
export type Statements<A> = Effect.Effect<A, StoreError | Locked>

export type Result<A> = Exit.Exit<A, StoreError | Locked>

/** Positional values, or one object of named ones. */
export type Parameters = ReadonlyArray<unknown>

export interface Connection {
  /** For messages, such as `SQLite store runs.db`. */
  readonly subject: string
  readonly rows: <Row extends ReadonlyArray<unknown>>(
    sql: string,
    parameters?: Parameters
  ) => Statements<ReadonlyArray<Row>>
  readonly run: (sql: string, parameters?: Parameters) => Statements<unknown>
  /** `IMMEDIATE` takes the write lock first. A transaction that reads and then asks for it may never get it. */
  readonly transaction: <A>(mode: "DEFERRED" | "IMMEDIATE", work: Statements<A>) => Statements<A>
}

const reasonOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause))

const codeOf = (cause: unknown): string => (Predicate.hasProperty(cause, "code") ? String(cause.code) : "")

export const unavailable = (subject: string, cause: unknown): StoreUnavailable =>
  new StoreUnavailable({ message: `${subject} is unavailable: ${reasonOf(cause)}`, cause })

/** SQLite reports a spent quota, and no room for the WAL's index, as I/O errors. */
export const isOutOfSpace = (error: StoreError | Locked): boolean =>
  error._tag === "StoreUnavailable" && /^SQLITE_(FULL|IOERR_(WRITE|SHMOPEN|SHMSIZE))$/.test(codeOf(error.cause))

const classify = (subject: string, cause: unknown): StoreError | Locked => {
  const code = codeOf(cause)
  const reason = reasonOf(cause)
  if (/^SQLITE_(BUSY|PROTOCOL)/.test(code)) return locked
  // The store's own writes break no constraint, and name no missing table, unless something else changed the file.
  if (/^SQLITE_(CORRUPT|NOTADB|CONSTRAINT)/.test(code) || /^no such (table|column|index)/.test(reason)) {
    return new StoreCorrupt({ message: `${subject} is damaged: ${reason}` })
  }
  return unavailable(subject, cause)
}

/** Failures to open are defects of the client. Its own switch to WAL would block, and would write to newer data. */
const reserveConnection = (path: string, subject: string) =>
  SqliteClient.make({ filename: path, disableWAL: true, prepareCacheSize: 500, prepareCacheTTL: Infinity }).pipe(
    Effect.provideServiceEffect(Reactivity.Reactivity, Reactivity.make),
    Effect.flatMap((client) => Effect.orDie(client.reserve)),
    Effect.catchAllDefect((cause) => Effect.fail(unavailable(subject, cause)))
  )

/** Reads nothing of the file yet. */
export const connect = (path: string, subject: string): Effect.Effect<Connection, StoreError, Scope.Scope> =>
  Effect.map(reserveConnection(path, subject), (connection) => {
    // The client caches a failure to prepare for as long as a statement, so such a statement goes on under a new text.
    const renamed = new Map<string, string>()
    let renames = 0
    const statement = (sql: string, execute: (text: string) => Effect.Effect<unknown, SqlError>): Statements<unknown> =>
      Effect.catchAll(
        Effect.suspend(() => execute(renamed.get(sql) ?? sql)),
        (error) => {
          if (error.message.startsWith("Failed to prepare")) renamed.set(sql, `${sql} -- ${++renames}`)
          return Effect.fail(classify(subject, error.cause))
        }
      )
    const run: Connection["run"] = (sql, parameters = []) =>
      statement(sql, (text) => connection.executeRaw(text, parameters))
    const rows = <Row>(sql: string, parameters: Parameters = []) =>
      statement(sql, (text) => connection.executeValues(text, parameters)) as Statements<ReadonlyArray<Row>>

    const transaction: Connection["transaction"] = (mode, work) =>
      Effect.flatMap(run(mode === "IMMEDIATE" ? "BEGIN IMMEDIATE" : "BEGIN"), () =>
        Effect.onError(
          Effect.tap(work, () => run("COMMIT")),
          // After some errors SQLite has rolled back by itself, and refuses this.
          () => Effect.ignore(run("ROLLBACK"))
        )
      )

    return { subject, rows, run, transaction }
  })
