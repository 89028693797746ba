/**
 * Holds one run at each point that a workflow has, before and after each statement and each append, and then sends itself
 * a signal. So one process shows every point. It prints each run and its point. If it lives on, it lets them all go.
 */
import { SqlClient } from "@effect/sql"
import { EventStore, WorkflowEngine } from "@runfold/core"
import { Array as Arr, Context, Deferred, Effect, Fiber, Layer } from "effect"
import { writeSync } from "node:fs"
import { bankEngine, openBank } from "./Bank.ts"
import { createLedger, intercepted, storeAt } from "./support.ts"

const [database, log, signal] = process.argv.slice(2)

const main = Effect.gen(function* () {
  const thaw = yield* Effect.makeLatch()
  const runs = new Map()
  // Statements and appends are counted apart, since the start of a slow step is appended at any time among its statements.
  const point = (runId, kind, name) =>
    Effect.suspend(() => {
      const run = runs.get(runId)
      if (run?.kind === kind) run.pointsLeft--
      return run?.pointsLeft <= 0 ? Effect.zipRight(Deferred.succeed(run.heldAt, name), thaw.await) : Effect.void
    })
  const between = (runId, kind, name, effect) =>
    Effect.zipRight(point(runId, kind, `before ${name}`), Effect.zipLeft(effect, point(runId, kind, `after ${name}`)))

  const store = Context.get(yield* Layer.build(storeAt(log)), EventStore)
  const append = (request) => {
    const events = request.records.map((record) => JSON.parse(record)._tag).join()
    if (events === "") return store.append(request)
    return between(/\w+-\d+$/.exec(request.streamId)?.[0], "append", events, store.append(request))
  }
  const options = { leaseDuration: "1 second", idleTimeout: signal === "SIGSTOP" ? "2 seconds" : "1 hour" }
  const layer = bankEngine((runId) => runs.get(runId).sql, options)
  const services = yield* Layer.build(Layer.provide(layer, Layer.succeed(EventStore, { ...store, append })))
  const engine = Context.get(services, WorkflowEngine)

  const bank = yield* openBank(database)
  const submitted = []
  for (const [workflow, kind] of Arr.cartesian(["deposit", "transfer"], ["statement", "append"])) {
    for (let n = 1, at; at !== "the end"; n++) {
      const runId = `${workflow}-${runs.size}`
      const client = yield* bank(runId)
      yield* Effect.provideService(createLedger, SqlClient.SqlClient, client)
      const heldAt = yield* Deferred.make()
      const sql = intercepted(client, (text, statement) =>
        between(runId, "statement", /\S+\s*\S*/.exec(text)[0], statement)
      )
      runs.set(runId, { sql, kind, heldAt, pointsLeft: n })
      const submit = engine.submit(workflow, runId, { runId })
      submitted.push(yield* Effect.fork(Effect.ensuring(submit, Deferred.succeed(heldAt, "the end"))))
      at = yield* heldAt
      writeSync(1, `held ${JSON.stringify({ workflow, runId, at })}\n`)
    }
  }
  writeSync(1, "all held\n")
  process.kill(process.pid, signal)
  yield* thaw.open
  yield* Fiber.awaitAll(submitted)
})

await Effect.runPromise(Effect.scoped(main))
