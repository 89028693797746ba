/**
 * A durable transaction on the application's client, in which the table of records exists. The client's own
 * `withTransaction` will not do: on SQLite it takes the write lock late and stays open after a failed commit, and it
 * commits as the connection is set to, which by default is with no fsync.
 */
import * as SqlClient from "@effect/sql/SqlClient"
import type { Connection } from "@effect/sql/SqlConnection"
import { SqlError } from "@effect/sql/SqlError"
import { InvalidInput } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import { isLockedOut } from "./Faults.ts"
import { CREATE_TABLE, TABLE } from "./Records.ts"

/** As long as a lease, so that a frozen worker's locks go at about the time when its runs do. */
export const DEFAULT_IDLE_MS = 30_000

/** Runs a statement, and answers with the first value of its first row. */
type Execute = (statement: string) => Effect.Effect<unknown, SqlError>

type Begin = (execute: Execute, idleMs: number) => Effect.Effect<unknown, SqlError, Scope.Scope>

/** Unprepared, since SQLite applies a pragma as it prepares it. That client throws what goes wrong then. */
const executeOn =
  (connection: Connection): Execute =>
  (statement) =>
    Effect.try({
      try: () => connection.executeUnprepared(statement, [], undefined),
      catch: (cause) => new SqlError({ cause, message: "Failed to prepare statement" })
    }).pipe(
      Effect.flatten,
      Effect.map(([row]) => Object.values(row ?? {})[0])
    )

/** After some errors the database has rolled back by itself, and SQLite then refuses this. */
const rollBackOnFailure = (execute: Execute) =>
  Effect.addFinalizer((exit) => (exit._tag === "Failure" ? Effect.ignore(execute("ROLLBACK")) : Effect.void))

const beginOnPostgres: Begin = (execute, idleMs) =>
  Effect.gen(function* () {
    yield* rollBackOnFailure(execute)
    const begin = Effect.zipRight(
      execute("BEGIN"),
      execute(`SELECT to_regclass('${TABLE}')::text,
        set_config('idle_in_transaction_session_timeout', '${idleMs}', true),
        CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`)
    )
    if ((yield* begin) !== null) return
    // Without the lock, processes that create the table together collide in the catalog.
    yield* execute(`SELECT pg_advisory_xact_lock(hashtext('${TABLE}'))`)
    yield* execute(CREATE_TABLE)
    yield* execute("COMMIT")
    yield* begin
  })

/** Until the scope closes. */
const withPragma = (execute: Execute, name: string, change: (value: number) => number) =>
  Effect.acquireRelease(
    Effect.tap(execute(`PRAGMA ${name}`), (value) => execute(`PRAGMA ${name} = ${change(Number(value))}`)),
    (value) => Effect.ignore(execute(`PRAGMA ${name} = ${Number(value)}`))
  )

const SYNCHRONOUS_FULL = 2

/** The jitter parts processes that keep colliding. */
const whileLockedOut = Schedule.exponential(1).pipe(
  Schedule.union(Schedule.spaced(25)),
  Schedule.jittered,
  Schedule.whileInput(isLockedOut)
)

const beginOnSqlite: Begin = (execute) =>
  Effect.gen(function* () {
    yield* withPragma(execute, "synchronous", (level) => Math.max(level, SYNCHRONOUS_FULL))
    yield* rollBackOnFailure(execute)
    // SQLite's own wait for the lock would block the event loop, and with it the leases of every run here.
    const lock = Effect.scoped(
      Effect.zipRight(
        withPragma(execute, "busy_timeout", () => 0),
        execute("BEGIN IMMEDIATE")
      )
    )
    yield* inRealTime(Effect.interruptible(Effect.retry(lock, whileLockedOut)))
    yield* execute(CREATE_TABLE)
  })

/** The database does not follow a test's clock, so neither do waits for it. */
export const inRealTime = Effect.withClock(Clock.make())

const misuse = (message: string) => Effect.die(new InvalidInput({ message }))

/** The application's client, for statements of Runfold's own: its renaming of columns is off. */
export const client: Effect.Effect<SqlClient.SqlClient, never, SqlClient.SqlClient> = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  if (!sql.onDialectOrElse({ pg: () => true, sqlite: () => true, orElse: () => false })) {
    return yield* misuse("SqlStep needs a SqlClient for PostgreSQL or SQLite")
  }
  if (Option.isSome(yield* Effect.serviceOption(SqlClient.TransactionConnection))) {
    return yield* misuse("SqlStep commits a transaction of its own, so it cannot be used inside `withTransaction`")
  }
  return sql.withoutTransforms()
})

/** Commits if `work` succeeds. A `withTransaction` inside it is a savepoint. */
export const transaction = <A, E, R>(
  sql: SqlClient.SqlClient,
  work: Effect.Effect<A, E, R>,
  idleMs = DEFAULT_IDLE_MS
): Effect.Effect<A, E | SqlError, R> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.scopedWith((scope) =>
      Effect.gen(function* () {
        // The PostgreSQL client would never give back a connection that arrives after an interruption.
        const connection = yield* Scope.extend(sql.reserve, scope)
        const execute = executeOn(connection)
        const begin = sql.onDialectOrElse({ pg: () => beginOnPostgres, orElse: () => beginOnSqlite })
        yield* Scope.extend(begin(execute, idleMs), scope)
        const result = yield* restore(Effect.provideService(work, SqlClient.TransactionConnection, [connection, 0]))
        yield* execute("COMMIT")
        return result
      })
    )
  )
