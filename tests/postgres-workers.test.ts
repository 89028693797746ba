/** Several engines, each with its own connections, on one PostgreSQL store and one virtual clock. */
import { it } from "@effect/vitest"
import { PostgresStore } from "@runfold/adapter-postgres"
import {
  EventStore,
  InProcessWorkflowEngine,
  RunControl,
  RunQuery,
  Signal,
  Step,
  Worker,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as TestClock from "effect/TestClock"
import { beforeAll, describe, expect, vi } from "vitest"
import { hasPostgres, startPostgres, uniqueName } from "./support/postgres.ts"

const workflow = (name, run) => Workflow.make({ name, version: "1", input: Schema.Void, output: Schema.Void, run })
const until = (check) => Effect.promise(() => vi.waitFor(check, { timeout: 100_000 }))

describe.runIf(hasPostgres())("workers on PostgreSQL", () => {
  let postgres
  beforeAll(async () => (postgres = await startPostgres()).close)

  const start = (schema, workflows, worker?: Worker.Options) => {
    const engine = InProcessWorkflowEngine.layer({ workflows, pollInterval: worker?.pollInterval })
    const layer = worker ? Layer.provideMerge(Worker.layer(worker), engine) : engine
    return Effect.map(Layer.build(Layer.provide(layer, PostgresStore.layer({ url: postgres.url, schema }))), (all) => ({
      ...Context.get(all, WorkflowEngine),
      ...Context.get(all, RunControl),
      ...Context.get(all, RunQuery)
    }))
  }
  const idsOf = async (client, filter) =>
    (await Effect.runPromise<any, never>(client.list(filter))).runs.map(({ runId }) => runId).toSorted()

  it.scoped("share a backlog, each within its cap", () =>
    Effect.gen(function* () {
      const schema = uniqueName()
      const gate = yield* Effect.makeLatch()
      const entered = [0, 0, 0]
      const job = (index) =>
        workflow("job", () => Step.run("work", () => Effect.zipRight(Effect.succeed(entered[index]++), gate.await)))
      const client = yield* start(schema, [])
      for (let n = 0; n < 20; n++) yield* client.submit(job(0), undefined, { detach: true })
      for (const index of entered.keys()) yield* start(schema, [job(index)], { workflowConcurrency: { job: 2 } })
      yield* until(() => expect(entered).toEqual([2, 2, 2]))
      yield* gate.open
      yield* until(async () => expect(await idsOf(client, { status: "completed" })).toHaveLength(20))
      expect(entered.reduce((sum, count) => sum + count)).toBe(20)
    })
  )

  it.scoped("are woken by another process with no poll", () =>
    Effect.gen(function* () {
      const schema = uniqueName()
      const Go = Signal.make("go", Schema.Void)
      const waiter = workflow("waiter", () => Step.signal("wait", Go))
      const worker = yield* start(schema, [waiter], { pollInterval: "1 day" })
      const client = yield* start(schema, [])
      yield* client.submit(waiter, undefined, { runId: "w", detach: true })
      yield* until(async () => expect(await idsOf(client, { status: "paused" })).toEqual(["w"]))
      const result = yield* Effect.fork(worker.result("w"))
      yield* client.signal("w", Go, undefined)
      expect(yield* result.await).toMatchObject({ _tag: "Success" })
    })
  )

  it.scoped("start one run for each tick between them", () =>
    Effect.gen(function* () {
      const schema = uniqueName()
      let runs = 0
      const report = workflow("report", () =>
        Step.run(
          "count",
          Effect.sync(() => void runs++)
        )
      )
      const schedules = [{ name: "daily", cron: "0 2 * * *", timeZone: "Asia/Tokyo", workflow: report, missed: "all" }]
      const options = { schedules, pollInterval: 20 } as Worker.Options
      const [client] = yield* Effect.all([0, 1, 2].map(() => start(schema, [report], options)))
      const store = yield* Effect.map(Layer.build(PostgresStore.layer({ url: postgres.url, schema })), (all) =>
        Context.get(all, EventStore)
      )
      yield* until(async () =>
        expect(await Effect.runPromise(store.list({ kind: "schedule", limit: 9 }))).toHaveLength(1)
      )

      yield* TestClock.adjust("3 days")
      const ticks = [1, 2, 3].map((day) => `daily@1970-01-0${day}T17:00:00.000Z`)
      yield* until(async () => expect(await idsOf(client, { status: "completed" })).toEqual(ticks))
      expect(runs).toBe(3)
    })
  )

  it.scoped("purge the trees that are past the retention age, all at the same time", () =>
    Effect.gen(function* () {
      const schema = uniqueName()
      const leaf = workflow("leaf", () => Effect.void)
      const tree = workflow("tree", () => Step.child("leaf", leaf, undefined))
      const options = { retention: "30 hours", pollInterval: 20 } as const
      const [client] = yield* Effect.all([0, 1, 2].map(() => start(schema, [tree, leaf], options)))
      const complete = (runId) => Effect.flatMap(client.submit(tree, undefined, { runId }), (run) => client.result(run))
      for (let n = 0; n < 5; n++) yield* complete(`old-${n}`)
      yield* TestClock.adjust("1 day")
      yield* complete("young")
      yield* TestClock.adjust("1 day")
      yield* until(async () => expect(await idsOf(client, {})).toEqual(await idsOf(client, { rootRunId: "young" })))
      expect(yield* client.children("young")).toHaveLength(1)
    })
  )
})
