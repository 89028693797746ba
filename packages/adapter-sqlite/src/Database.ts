/**
 * One private connection. SQLite's own busy wait would block the event loop, so it is off: work that meets another
 * process's lock fails with `Locked`, and is tried again from a timer.
 */
import * as Reactivity from "@effect/experimental/Reactivity"
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import type { SqlError } from "@effect/sql/SqlError"
import { StoreCorrupt, type StoreError, StoreUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"

export interface Locked {
  readonly _tag: "Locked"
}

/** Statements that run with no wait between them. Only `Database.now` and `Database.whenUnlocked` may run it. */
export type Work<A> = Effect.Effect<A, StoreError | Locked>

/** Positional values, or one object of named ones. */
export type Parameters = ReadonlyArray<unknown>

export interface Database {
  /** For messages, such as `SQLite store runs.db`. */
  readonly subject: string
  readonly rows: <Row extends ReadonlyArray<unknown>>(sql: string, parameters?: Parameters) => Work<ReadonlyArray<Row>>
  readonly run: (sql: string, parameters?: Parameters) => Work<unknown>
  /** `IMMEDIATE` takes the write lock first. A transaction that reads and then asks for it may never get it. */
  readonly transaction: <A>(mode: "DEFERRED" | "IMMEDIATE", work: Work<A>) => Work<A>
  /**
   * Runs the work to its end in this call, on a runtime of its own. So no fiber sees another's open transaction, and
   * nothing of the caller's context, such as its own SQL transaction, gets in.
   */
  readonly now: <A>(work: Work<A>) => Exit.Exit<A, StoreError | Locked>
  readonly whenUnlocked: <A>(work: Work<A>) => Effect.Effect<A, StoreError>
  /** Milliseconds until the next try of work that has been locked out since this `performance.now()`, or the error. */
  readonly backOff: (since: number) => number | StoreUnavailable
}

const locked: Locked = { _tag: "Locked" }

export const isLockedOut = (exit: Exit.Exit<unknown, StoreError | Locked>): boolean =>
  Exit.isFailure(exit) && exit.cause._tag === "Fail" && exit.cause.error === locked

export const unavailable = (subject: string, cause: unknown): StoreUnavailable =>
  new StoreUnavailable({
    message: `${subject} is unavailable: ${cause instanceof Error ? cause.message : String(cause)}`,
    cause
  })

const classify = (subject: string, cause: unknown): StoreError | Locked => {
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const reason = cause instanceof Error ? cause.message : String(cause)
  if (/^SQLITE_(BUSY|PROTOCOL)/.test(code)) return locked
  // The store's own writes break no constraint, and name no missing table, unless something else changed the file.
  if (/^SQLITE_(CORRUPT|NOTADB|CONSTRAINT)/.test(code) || /^no such (table|column|index)/.test(reason)) {
    return new StoreCorrupt({ message: `${subject} is damaged: ${reason}` })
  }
  return unavailable(subject, cause)
}

const sleep = (ms: number): Effect.Effect<void> =>
  Effect.async((resume) => {
    const timer = setTimeout(() => resume(Effect.void), ms)
    return Effect.sync(() => clearTimeout(timer))
  })

/** Failures to open are defects of the client. Its own switch to WAL would block, and would write to newer data. */
const connect = (path: string, subject: string) =>
  SqliteClient.make({ filename: path, disableWAL: true, prepareCacheSize: 500, prepareCacheTTL: Infinity }).pipe(
    Effect.provideServiceEffect(Reactivity.Reactivity, Reactivity.make),
    Effect.flatMap((client) => Effect.orDie(client.reserve)),
    Effect.catchAllDefect((cause) => Effect.fail(unavailable(subject, cause)))
  )

export const open = (
  path: string,
  subject: string,
  lockTimeoutMs: number
): Effect.Effect<Database, StoreError, Scope.Scope> =>
  Effect.gen(function* () {
    const connection = yield* connect(path, subject)

    // The client caches a failure to prepare for as long as a statement, so such a statement goes on under a new text.
    const renamed = new Map<string, string>()
    let renames = 0
    const statement = (sql: string, execute: (text: string) => Effect.Effect<unknown, SqlError>): Work<unknown> =>
      Effect.catchAll(
        Effect.suspend(() => execute(renamed.get(sql) ?? sql)),
        (error) => {
          if (error.message.startsWith("Failed to prepare")) renamed.set(sql, `${sql} -- ${++renames}`)
          return Effect.fail(classify(subject, error.cause))
        }
      )
    const run: Database["run"] = (sql, parameters = []) =>
      statement(sql, (text) => connection.executeRaw(text, parameters))
    const rows = <Row>(sql: string, parameters: Parameters = []) =>
      statement(sql, (text) => connection.executeValues(text, parameters)) as Work<ReadonlyArray<Row>>

    const transaction: Database["transaction"] = (mode, work) =>
      Effect.flatMap(run(mode === "IMMEDIATE" ? "BEGIN IMMEDIATE" : "BEGIN"), () =>
        Effect.onError(
          Effect.tap(work, () => run("COMMIT")),
          // After some errors SQLite has rolled back by itself, and refuses this.
          () => Effect.ignore(run("ROLLBACK"))
        )
      )

    const backOff: Database["backOff"] = (since) => {
      const waited = performance.now() - since
      if (waited > lockTimeoutMs) {
        return unavailable(subject, new Error(`another process has kept it locked for over ${lockTimeoutMs} ms`))
      }
      // A busy writer leaves only short gaps, so look often. The jitter parts processes that keep colliding.
      return waited < 1000 ? 1 + Math.random() * 1.5 : 10
    }

    const whenUnlocked = <A>(work: Work<A>, since?: number): Effect.Effect<A, StoreError> =>
      Effect.suspend(() => {
        const exit = Effect.runSyncExit(work)
        if (!isLockedOut(exit)) return exit as Exit.Exit<A, StoreError>
        const start = since ?? performance.now()
        const delay = backOff(start)
        return typeof delay === "number" ? Effect.zipRight(sleep(delay), whenUnlocked(work, start)) : Effect.fail(delay)
      })

    yield* whenUnlocked(run("PRAGMA busy_timeout = 0"))
    return { subject, rows, run, transaction, now: Effect.runSyncExit, whenUnlocked, backOff }
  })
