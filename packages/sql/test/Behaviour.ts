/** What holds on both databases. `makeDatabase` gives the place of an empty one. */
import { SqlClient, SqlError } from "@effect/sql"
import { expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, Quota, Signal, State, Step, Workflow } from "@runfold/core"
import { Deferred, Effect, Layer, Logger, LogLevel, Redacted, Schema, String as Text, TestClock } from "effect"
import { randomBytes } from "node:crypto"
import { ports } from "../../core/test/support.ts"
import { SqlStep } from "../src/index.ts"
import { clientAt, createLedger, intercepted, ledgerOf, write } from "./support.ts"

class Refused extends Schema.TaggedError<Refused>()("Refused", {}) {}

const lostConnection = new SqlError.SqlError({
  cause: Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" })
})

const entries = Effect.map(ledgerOf("r"), (rows) => rows.map(({ entry }) => entry))
const records = Effect.flatMap(SqlClient.SqlClient, (sql) => sql.withoutTransforms()`SELECT * FROM runfold_sql_steps`)

/** An engine whose one workflow is this code. */
export const engineFor = (code, { store, sql, ...options } = {}) =>
  Effect.gen(function* () {
    const workflows = [Workflow.make({ name: "w", version: "1", run: () => code })]
    const engine = InProcessWorkflowEngine.layer({ workflows, pollInterval: 10, ...options })
    const services = yield* engine.pipe(
      Layer.provide(Layer.succeed(EventStore, store ?? (yield* MemoryStore.make))),
      Layer.provide(Layer.succeed(SqlClient.SqlClient, sql ?? (yield* SqlClient.SqlClient))),
      Layer.build
    )
    const found = yield* Effect.provide(ports, services)
    return { ...found, services, submit: (runId = "r") => found.engine.submit("w", null, { runId }) }
  })

export const runOnce = (code, options) => Effect.flatMap(engineFor(code, options), ({ submit }) => submit())

/**
 * Starts run "r" on an owner that stalls at a statement and hears no more of its store, and so never learns that it has
 * been replaced. `wake` lets it go on until its next transaction has ended.
 */
const stalledOwner = (code, stalls, options) =>
  Effect.gen(function* () {
    const store = yield* MemoryStore.make
    const [stalled, woken, ended] = yield* Effect.replicateEffect(Effect.makeLatch(), 3)
    let isCutOff = false
    const stall = Effect.suspend(() =>
      isCutOff ? Effect.void : ((isCutOff = true), Effect.zipRight(stalled.open, woken.await))
    )
    const sql = intercepted(yield* SqlClient.SqlClient, (text, statement) =>
      Effect.suspend(() =>
        /^(COMMIT|ROLLBACK)/.test(text) ? Effect.ensuring(statement, isCutOff ? ended.open : Effect.void) : statement
      )
    )
    const { reserve } = sql
    const stallAfter = Effect.addFinalizer(() => stall)
    sql.reserve = Effect.zipRight(stalls === "before its transaction" ? stall : stallAfter, reserve)
    const unlessCutOff =
      (call) =>
      (...args) =>
        Effect.suspend(() => (isCutOff ? Effect.zipRight(ended.await, call(...args)) : call(...args)))
    const link = {
      append: unlessCutOff(store.append),
      read: unlessCutOff(store.read),
      list: store.list,
      claim: store.claim
    }
    const first = yield* engineFor(code, { ...options, store: link, sql, leaseDuration: "1 minute" })
    yield* Effect.forkScoped(first.submit())
    yield* Effect.addFinalizer(() => Effect.zipRight(woken.open, ended.open))
    yield* stalled.await
    yield* TestClock.adjust("2 minutes")
    return { store, wake: Effect.zipRight(woken.open, ended.await) }
  })

export const behaviour = (makeDatabase) => {
  const using = (register) => (name, body, clientOptions) =>
    register(name, () =>
      Effect.flatMap(Effect.promise(makeDatabase), (place) =>
        Effect.provide(
          Effect.zipRight(
            createLedger,
            Effect.gen(() => body(place))
          ),
          [clientAt(place, clientOptions), Logger.minimumLogLevel(LogLevel.Error)]
        )
      )
    )
  const [test, testInVirtualTime] = [using(it.scopedLive), using(it.scoped)]

  test(
    "steps side by side create the table and each write once, whatever the client does to names",
    function* () {
      const names = Array.from({ length: 12 }, (_, n) => `entry ${n}'; --`).sort()
      const code = Effect.forEach(names, (name) => SqlStep.run(name, write("r", name)), { concurrency: "unbounded" })
      const { output } = yield* runOnce(code)
      expect(yield* ledgerOf("r")).toEqual(
        expect.arrayContaining(names.map((entry, n) => ({ entry, mark: output[n] })))
      )
      expect(yield* entries).toHaveLength(12)
    },
    { transformResultNames: Text.snakeToCamel, transformQueryNames: Text.camelToSnake }
  )

  test("a typed error rolls back, and a later attempt or a resume writes", function* () {
    let calls = 0
    const body = Effect.tap(write("r", "entry"), () => (++calls < 4 ? new Refused() : Effect.void))
    const { submit, engine } = yield* engineFor(
      SqlStep.run("s", body, { error: Refused, retry: { attempts: 2, delay: 0 } })
    )
    expect(yield* submit()).toMatchObject({ status: "failed", cause: { name: "Refused" } })
    expect([calls, yield* entries]).toEqual([2, []])
    expect(yield* engine.resume("r")).toMatchObject({ success: true })
    expect([calls, yield* entries]).toEqual([4, ["entry"]])
  })

  const after = (effect) => Effect.zipRight(write("r", "entry"), Effect.flatMap(SqlClient.SqlClient, effect))
  const faults = [
    ["a statement fails", after((sql) => sql`SELECT * FROM missing`), /^SqlError: .*missing/],
    ["the result cannot be stored", after(() => Effect.succeed(() => {})), /^UnstorableValue/],
    ["a secret has no key", after(() => Effect.succeed(Redacted.make("x"))), /^SecretKeyMissing/],
    [
      "the body calls a step",
      after(() => Step.run("inner", Effect.void)),
      /"s\/inner" was called inside a transaction/
    ],
    ["the body emits", after(() => Step.emit("rows", 1)), /Step.emit was called inside a transaction/],
    ["the body publishes", after(() => Step.publish(State.make("rows"), 1)), /Step.publish was called inside a/],
    ["the body sets a label", after(() => Step.label({ rows: "1" })), /Step.label was called inside a/],
    ["the body ends the transaction", after((sql) => sql`ROLLBACK`), /after its transaction had failed or ended/],
    ["the body times out", after(() => Effect.never), /^StepTimedOut/, { timeout: 20 }],
    ["the connection is lost every time", after(() => Effect.fail(lostConnection)), /ECONNRESET/],
    ["an option is malformed", after(() => Effect.void), /`idleTimeout` is not a duration/, { idleTimeout: "soon" }]
  ]
  test("nothing is written, and the error says why, when", function* () {
    for (const [when, body, why, options] of faults) {
      const { cause } = yield* runOnce(SqlStep.run("s", body, options), { secretKeys: [] })
      expect(`${cause?.name}: ${cause?.message}`, when).toMatch(why)
      expect(yield* entries, when).toEqual([])
    }
    const sql = yield* SqlClient.SqlClient
    const inside = Step.run("outer", Effect.orDie(sql.withTransaction(SqlStep.run("s", write("r", "entry")))))
    expect((yield* runOnce(inside)).error).toMatch(/cannot be used inside `withTransaction`/)
  })

  test("a step takes its quota", function* () {
    const quota = Quota.make("hourly", { rate: { max: 1, per: "1 hour" } })
    const code = Effect.forEach(["first", "second"], (name) => SqlStep.run(name, write("r", name), { quota }))
    expect([yield* runOnce(code), yield* entries]).toMatchObject([{ paused: true }, ["first"]])
  })

  test("a `withTransaction` in the body is a savepoint", function* () {
    const doomed = (sql) =>
      Effect.ignore(sql.withTransaction(Effect.zipRight(write("r", "inner"), sql`SELECT * FROM missing`)))
    expect(yield* runOnce(SqlStep.run("s", after(doomed)))).toMatchObject({ success: true })
    expect(yield* entries).toEqual(["entry"])
  })

  for (const lands of [true, false]) {
    test(`a commit that ${lands ? "lands" : "is lost"} with no answer, before an outage, writes once`, function* () {
      yield* SqlStep.createTable
      let [commits, refusals, calls] = [0, 2, 0]
      const sql = intercepted(yield* SqlClient.SqlClient, (text, statement) => {
        if (text === "COMMIT" && ++commits === 1)
          return Effect.zipRight(lands ? statement : Effect.void, lostConnection)
        return text.startsWith("BEGIN") && commits === 1 && refusals-- > 0 ? lostConnection : statement
      })
      const { output } = yield* runOnce(
        SqlStep.run("s", () => (calls++, write("r", "entry"))),
        { sql }
      )
      expect([calls, yield* ledgerOf("r")]).toEqual([lands ? 1 : 2, [{ entry: "entry", mark: output }]])
    })
  }

  test("a timeout does not strike during the commit", function* () {
    const sql = intercepted(yield* SqlClient.SqlClient, (text, statement) =>
      text === "COMMIT" ? Effect.delay(statement, 60) : statement
    )
    expect(yield* runOnce(SqlStep.run("s", Effect.succeed(1), { timeout: 20 }), { sql })).toMatchObject({ output: 1 })
  })

  test("a cancel in mid-body rolls back, and there is nothing to undo", function* () {
    const entered = yield* Deferred.make()
    const body = after(() => Effect.zipRight(Deferred.succeed(entered, true), Effect.never))
    const { engine, submit } = yield* engineFor(SqlStep.run("s", body, { compensate: () => write("r", "undo") }))
    const [result] = yield* Effect.all([submit(), Effect.zipRight(entered, engine.cancel("r"))], { concurrency: 2 })
    expect([result.status, result.notUndone, yield* entries]).toEqual(["cancelled", undefined, []])
  })

  testInVirtualTime("a replaced owner does not write what its successor has written", function* () {
    const code = SqlStep.run("s", write("r", "entry"))
    const { store, wake } = yield* stalledOwner(code, "before its transaction")
    const { output } = yield* (yield* engineFor(code, { store })).engine.resume("r")
    yield* wake
    expect(yield* ledgerOf("r")).toEqual([{ entry: "entry", mark: output }])
  })

  testInVirtualTime("a replaced owner does not write once the step has failed", function* () {
    const { store, wake } = yield* stalledOwner(SqlStep.run("s", write("r", "entry")), "before its transaction")
    const { engine } = yield* engineFor(SqlStep.run("s", new Refused(), { error: Refused }), { store })
    expect(yield* engine.resume("r")).toMatchObject({ status: "failed" })
    yield* wake
    expect(yield* entries).toEqual([])
  })

  for (const stalls of ["before its transaction", "after its commit"]) {
    testInVirtualTime(`a cancel leaves nothing in effect when the owner has stalled ${stalls}`, function* () {
      const code = SqlStep.run("s", write("r", "entry"), { compensate: (mark) => write("r", `undo ${mark}`) })
      const { store, wake } = yield* stalledOwner(code, stalls)
      const { engine } = yield* engineFor(code, { store })
      yield* engine.cancel("r")
      expect(yield* engine.resume("r")).toMatchObject({ status: "cancelled" })
      if (stalls === "before its transaction") yield* wake
      const [written] = yield* ledgerOf("r")
      expect(yield* entries).toEqual(stalls === "after its commit" ? ["entry", `undo ${written?.mark}`] : [])
    })
  }

  for (const output of [undefined, Schema.Struct({ key: Schema.Redacted(Schema.String), at: Schema.Date })]) {
    testInVirtualTime(
      `a secret is sealed in the record ${output ? "with" : "without"} a schema, and comes back`,
      function* () {
        const secretKeys = [randomBytes(32).toString("base64")]
        const step = (key) => SqlStep.run("s", Effect.succeed({ key: Redacted.make(key), at: new Date(5) }), { output })
        const { store } = yield* stalledOwner(step("hunter2"), "after its commit", { secretKeys })
        expect(JSON.stringify(yield* records)).not.toContain("hunter2")
        const opened = Effect.map(step("another"), ({ key, at }) => [Redacted.value(key), at])
        const { engine } = yield* engineFor(opened, { store, secretKeys })
        expect(yield* engine.resume("r")).toMatchObject({ output: ["hunter2", new Date(5)] })
      }
    )
  }

  testInVirtualTime("prune keeps a record whose result is not yet in the log, at any age", function* () {
    const code = Effect.zipRight(SqlStep.run("s", write("r", "entry")), Step.signal("wait", Signal.make("go")))
    const { store } = yield* stalledOwner(code, "after its commit")
    const { engine, services } = yield* engineFor(code, { store })
    const prune = (olderThan) => Effect.provide(SqlStep.prune({ olderThan }), services)
    expect(yield* prune("1 minute")).toBe(0)
    expect(yield* engine.resume("r")).toMatchObject({ paused: true })
    expect([yield* prune("1 hour"), yield* prune("1 minute"), yield* entries]).toEqual([0, 1, ["entry"]])
    expect(yield* Effect.flip(prune("a while"))).toMatchObject({ _tag: "InvalidInput" })
  })

  testInVirtualTime(
    "prune deletes the records of ended and purged runs, page by page, and reads each log once",
    function* () {
      const sql = yield* SqlClient.SqlClient
      const store = yield* MemoryStore.make
      const refused = SqlStep.run("s", new Refused(), { error: Refused })
      yield* (yield* engineFor(refused, { store })).submit("resumable")
      yield* (yield* engineFor(Effect.ignore(refused), { store })).submit("completed")
      const row = (n) => ({ key: `${n}`, run_id: `purged ${n % 2}`, position: n % 7, state: "done", recorded_at: 0 })
      yield* sql`INSERT INTO runfold_sql_steps ${sql.insert(Array.from({ length: 1200 }, (_, n) => row(n)))}`
      yield* TestClock.adjust("2 days")
      const reads = []
      const { services } = yield* engineFor(refused, {
        store: { ...store, read: (id, at) => (reads.push(id), store.read(id, at)) }
      })
      expect(yield* Effect.provide(SqlStep.prune({ olderThan: "1 day" }), services)).toBe(1201)
      expect(yield* records).toMatchObject([{ run_id: "resumable" }])
      expect(reads.filter((id) => id.includes("purged"))).toHaveLength(2)
    }
  )

  return test
}
