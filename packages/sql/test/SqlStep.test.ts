import { SqlClient } from "@effect/sql"
import { beforeAll, describe, expect, it } from "@effect/vitest"
import { Context, Effect, Fiber, Layer, Logger } from "effect"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import {
  hasOwnPostgres,
  hasPostgres,
  query,
  startOwnPostgres,
  startPostgres,
  uniqueName
} from "../../../tests/support/postgres.ts"
import { eventually } from "../../core/test/support.ts"
import { SqlStep } from "../src/index.ts"
import { behaviour, runOnce } from "./Behaviour.ts"
import { crashTest } from "./Crashes.ts"
import { clientAt, createLedger, intercepted, ledgerOf, write } from "./support.ts"

let root, postgres
beforeAll(() => {
  root = mkdtempSync(join(tmpdir(), "runfold-sql-"))
  return () => rmSync(root, { recursive: true })
})

const places = {
  files: async () => mkdtempSync(join(root, "place-")),
  SQLite: async () => join(await places.files(), "data.db"),
  PostgreSQL: () => postgres.createDatabase()
}

const anotherClient = (place) => Effect.map(Layer.build(clientAt(place)), Context.get(SqlClient.SqlClient))
const valueOf = (text) =>
  Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.map(sql.unsafe(text).values, ([[value]]) => value))

describe("on SQLite", () => {
  const test = behaviour(places.SQLite)

  test("the commit is synced, and the connection is left as it was", function* () {
    const settings = Effect.all(["synchronous", "busy_timeout"].map((name) => valueOf(`SELECT * FROM pragma_${name}`)))
    expect(yield* settings).toEqual([1, 5000])
    expect(yield* runOnce(SqlStep.run("s", settings))).toMatchObject({ output: [2, 5000] })
    expect(yield* settings).toEqual([1, 5000])
  })

  test("a step waits for another connection's lock with no block of the event loop, before its body", function* (place) {
    const other = yield* anotherClient(place)
    yield* other`BEGIN IMMEDIATE`
    let [tries, calls] = [0, 0]
    const sql = intercepted(
      yield* SqlClient.SqlClient,
      (text, statement) => ((tries += text.startsWith("BEGIN")), statement)
    )
    const run = yield* Effect.fork(
      runOnce(
        SqlStep.run("s", () => (calls++, write("r", "entry"))),
        { sql }
      )
    )
    // With SQLite's own wait of five seconds, these would take longer than a test may.
    yield* eventually(Effect.sync(() => tries > 25))
    yield* other`COMMIT`
    expect([yield* Fiber.join(run), calls]).toMatchObject([{ success: true }, 1])
  })

  test("a commit that a deferred constraint refuses leaves no transaction open", function* () {
    const sql = yield* SqlClient.SqlClient
    yield* sql`CREATE TABLE items (id PRIMARY KEY, parent REFERENCES items DEFERRABLE INITIALLY DEFERRED)`
    expect((yield* runOnce(SqlStep.run("s", sql`INSERT INTO items VALUES (1, 2)`))).error).toMatch(/FOREIGN KEY/)
    expect(yield* sql.withTransaction(sql`SELECT * FROM items`)).toEqual([])
  })

  crashTest("SIGKILL", "SQLite", "SQLite", places)
  crashTest("SIGSTOP", "SQLite", "SQLite", places)
})

describe.runIf(hasPostgres())("on PostgreSQL", () => {
  beforeAll(async () => (postgres = await startPostgres()).close)

  // A schema is much quicker to make than a database.
  const test = behaviour(async () => {
    const schema = uniqueName()
    await query(postgres.url, `CREATE SCHEMA ${schema}`)
    const url = new URL(postgres.url)
    url.searchParams.set("options", `-c search_path=${schema} -c synchronous_commit=off`)
    return url.href
  })

  test("the commit is flushed, and the session is left as it was", function* () {
    const settings = Effect.all(
      ["synchronous_commit", "idle_in_transaction_session_timeout"].map((name) => valueOf(`SHOW ${name}`))
    )
    expect(yield* runOnce(SqlStep.run("s", settings))).toMatchObject({ output: ["on", "30s"] })
    expect(yield* settings).toEqual(["off", "0"])
  })

  test("a session that the server ends in mid-body is tried again, within the attempt", function* () {
    let calls = 0
    const kill = () => (++calls === 1 ? valueOf("SELECT pg_terminate_backend(pg_backend_pid())") : Effect.void)
    const { output } = yield* runOnce(SqlStep.run("s", Effect.tap(write("r", "entry"), kill)))
    expect([calls, yield* ledgerOf("r")]).toEqual([2, [{ entry: "entry", mark: output }]])
  })

  test("two steps that deadlock both write, once", function* () {
    const sql = yield* SqlClient.SqlClient
    const latches = [yield* Effect.makeLatch(), yield* Effect.makeLatch()]
    let calls = 0
    const lock = (n) => sql`SELECT pg_advisory_xact_lock(${n})`
    const body = (n) => () =>
      Effect.all(
        [
          sql`SET LOCAL deadlock_timeout = 20`,
          lock(n),
          latches[n].open,
          latches[1 - n].await,
          lock(1 - n),
          write("r", `${n}`)
        ],
        {
          discard: true
        }
      ).pipe(Effect.ensuring(Effect.sync(() => calls++)))
    yield* runOnce(Effect.forEach([0, 1], (n) => SqlStep.run(`${n}`, body(n)), { concurrency: 2 }))
    expect(yield* ledgerOf("r")).toMatchObject([{ entry: "0" }, { entry: "1" }])
    expect(calls).toBeGreaterThan(2)
  })

  test("a step outwaits `statement_timeout` while another transaction has its key, and takes that result", function* (place) {
    yield* SqlStep.createTable
    const other = yield* (yield* anotherClient(place)).reserve
    const execute = (text, ...values) => other.executeUnprepared(text, values)
    let [key, timeouts] = [undefined, 0]
    const commitAtLast = () => (++timeouts === 3 ? execute("COMMIT") : Effect.void)
    const sql = intercepted(yield* SqlClient.SqlClient, (text, statement, values) =>
      Effect.gen(function* () {
        if (!text.includes("ON CONFLICT") || timeouts >= 3) return yield* statement
        if (key === undefined) {
          yield* execute("BEGIN")
          yield* execute("INSERT INTO runfold_sql_steps VALUES ($1, 'r', 's', 1, 'done', '7', 0)", (key = values[0]))
        }
        return yield* Effect.zipRight(
          valueOf("SELECT set_config('statement_timeout', '20', true)"),
          Effect.tapError(statement, commitAtLast)
        )
      })
    )
    expect(yield* runOnce(SqlStep.run("s", write("r", "entry")), { sql })).toMatchObject({ output: 7 })
  })

  test("a body that swallows a statement's error is not taken for committed", function* () {
    const body = Effect.zipRight(write("r", "entry"), Effect.ignore(valueOf("SELECT 1 / 0")))
    expect((yield* runOnce(SqlStep.run("s", body))).error).toMatch(/wrap the statement in `sql.withTransaction`/)
  })

  test("a role that may not create the table is told so, and works once the table is there", function* (place) {
    const [owner, role, schema] = [yield* SqlClient.SqlClient, uniqueName(), yield* valueOf("SELECT current_schema")]
    yield* owner.unsafe(`CREATE ROLE ${role}; GRANT USAGE ON SCHEMA ${schema} TO ${role}`)
    yield* Effect.addFinalizer(() => Effect.promise(() => query(place, `DROP OWNED BY ${role}; DROP ROLE ${role}`)))
    const url = new URL(place)
    url.searchParams.set("options", `-c search_path=${schema} -c role=${role}`)
    const run = runOnce(SqlStep.run("s", Effect.succeed(1)), { sql: yield* anotherClient(url.href) })
    expect((yield* run).error).toMatch(/permission denied for schema/)
    yield* SqlStep.createTable
    yield* owner.unsafe(`GRANT SELECT, INSERT, UPDATE, DELETE ON runfold_sql_steps TO ${role}`)
    expect(yield* run).toMatchObject({ output: 1 })
  })

  crashTest("SIGKILL", "PostgreSQL", "files", places)
  crashTest("SIGKILL", "SQLite", "PostgreSQL", places)
  crashTest("SIGSTOP", "PostgreSQL", "PostgreSQL", places)
})

describe.runIf(hasOwnPostgres())("when PostgreSQL crashes", () => {
  it.scopedLive("in mid-body, the step waits until it is back and writes once", () =>
    Effect.gen(function* () {
      const server = yield* Effect.acquireRelease(Effect.promise(startOwnPostgres), ({ close }) =>
        Effect.promise(close)
      )
      const on = Effect.provideService(SqlClient.SqlClient, yield* anotherClient(server.url))
      yield* on(createLedger)
      const warnings = []
      let calls = 0
      const body = Effect.tap(write("r", "entry"), () => (++calls === 1 ? Effect.promise(server.crash) : Effect.void))
      const logger = Logger.replace(
        Logger.defaultLogger,
        Logger.make(({ message }) => warnings.push(String(message)))
      )
      const run = yield* Effect.forkScoped(Effect.provide(on(runOnce(SqlStep.run("s", body))), logger))
      yield* eventually(Effect.sync(() => run.unsafePoll() || warnings.length > 0))
      yield* Effect.promise(server.start)
      const { output } = yield* Fiber.join(run)
      expect(yield* on(ledgerOf("r"))).toEqual([{ entry: "entry", mark: output }])
      expect(warnings[0]).toMatch(/^The step waits for its database/)
    })
  )
})
