import { describe, expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, RunQuery, Step, Worker, Workflow } from "@runfold/core"
import { Deferred, Effect, Exit, Fiber, Layer, Scope, TestClock } from "effect"
import { engineLayer, eventually, ports, transcript } from "./support.ts"

const make = (name, run) => Workflow.make({ name, version: "1", run })
const worker = (options) => Worker.layer({ pollInterval: 5, ...options })
const ids = (filter) =>
  Effect.flatMap(RunQuery, (query) =>
    Effect.map(query.list(filter), ({ runs }) => runs.map(({ runId }) => runId).sort())
  )
const count = (filter, expected) => eventually(Effect.map(ids(filter), ({ length }) => length === expected))

describe("a worker", () => {
  it.scoped("keeps to its caps, and a full workflow holds no other back", () =>
    Effect.gen(function* () {
      const open = yield* Deferred.make()
      const [now, most] = [
        { slow: 0, other: 0 },
        { slow: 0, other: 0, all: 0 }
      ]
      const workflows = ["slow", "other"].map((name) => {
        const enter = Effect.sync(() => {
          most[name] = Math.max(most[name], ++now[name])
          most.all = Math.max(most.all, now.slow + now.other)
        })
        return make(name, () =>
          Step.run(
            "work",
            Effect.acquireUseRelease(
              enter,
              () => open,
              () => Effect.sync(() => now[name]--)
            )
          )
        )
      })
      yield* Effect.gen(function* () {
        const { engine } = yield* ports
        for (let n = 0; n < 6; n++) yield* engine.submit("slow", undefined, { detach: true })
        yield* Layer.build(worker({ concurrency: 5, workflowConcurrency: { slow: 2 } }))
        yield* eventually(Effect.sync(() => now.slow === 2))
        for (let n = 0; n < 6; n++) yield* engine.submit("other", undefined, { detach: true })
        yield* eventually(Effect.sync(() => now.other === 3))
        yield* Deferred.succeed(open, undefined)
        yield* count({ status: "completed" }, 12)
        expect(most).toMatchObject({ slow: 2, all: 5 })
      }).pipe(Effect.scoped, Effect.provide(engineLayer({ workflows })))
    })
  )

  it.effect("drains: the step in flight is recorded, the next does not start, and the run is released", () => {
    const [entered, finish] = [Effect.unsafeMakeLatch(), Effect.unsafeMakeLatch()]
    const steps = make("w", () =>
      Effect.all([Step.run("a", Effect.zipRight(entered.open, finish.await)), Step.run("b", Effect.void)])
    )
    return Effect.gen(function* () {
      const { engine } = yield* ports
      const scope = yield* Scope.make()
      yield* Layer.buildWithScope(worker({ drainTimeout: "1 minute" }), scope)
      yield* engine.submit(steps, undefined, { runId: "r", detach: true })
      yield* entered.await
      const closing = yield* Effect.fork(Scope.close(scope, Exit.void))
      yield* Effect.promise(() => new Promise(setImmediate))
      yield* finish.open
      yield* Fiber.join(closing)
      expect((yield* transcript("r")).slice(2)).toEqual(["StepStarted a", "StepCompleted a", "TurnReleased"])
    }).pipe(Effect.provide(engineLayer()))
  })

  it.effect("purges trees that ended longer ago than its retention, and no others", () => {
    const child = make("child", () => Effect.void)
    const parent = make("parent", (days) =>
      Effect.zipRight(Step.child("c", child, undefined), Step.sleep("nap", `${days} days`))
    )
    return Effect.gen(function* () {
      const { engine } = yield* ports
      yield* engine.submit(parent, 0, { runId: "old" })
      yield* engine.submit(parent, 99, { runId: "open" })
      yield* TestClock.adjust("6 days")
      yield* engine.submit(parent, 0, { runId: "recent" })
      yield* TestClock.adjust("2 days")
      yield* count({}, 4)
      expect(yield* ids({ parentRunId: null })).toEqual(["open", "recent"])
    }).pipe(Effect.provide(Layer.provideMerge(worker({ retention: "7 days" }), engineLayer())))
  })

  it.scoped("keeps a run that is resumed while its retention sweeps", () =>
    Effect.gen(function* () {
      let isMended = false
      const flaky = make("flaky", () =>
        Step.run(
          "a",
          Effect.suspend(() => (isMended ? Effect.void : Effect.die("A bug")))
        )
      )
      const store = yield* Effect.provide(EventStore, yield* Layer.build(MemoryStore.layer()))
      const engineOn = (service) =>
        InProcessWorkflowEngine.layer({ workflows: [flaky] }).pipe(Layer.provide(Layer.succeed(EventStore, service)))
      const operator = yield* Layer.build(engineOn(store))
      const { engine } = yield* Effect.provide(ports, operator)
      for (const runId of ["resumed", "left"]) yield* engine.submit(flaky, undefined, { runId })
      isMended = true
      yield* TestClock.adjust("8 days")
      let sweeps = 0
      const list = (filter) =>
        Effect.tap(store.list(filter), () =>
          filter.kind === "run" && filter.updatedBefore && ++sweeps === 1 ? engine.resume("resumed") : Effect.void
        )
      yield* Layer.build(Layer.provide(worker({ retention: "7 days" }), engineOn({ ...store, list })))
      yield* eventually(Effect.map(TestClock.adjust("1 minute"), () => sweeps > 1))
      expect(yield* Effect.provide(ids({}), operator)).toEqual(["resumed"])
    })
  )
})

describe("a schedule", () => {
  const HOUR = 3_600_000

  it.scoped("starts one run a tick in its time zone, however many workers are up, and none again after a purge", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const inputs = []
      const workflow = make("report", (tick) =>
        Step.run(
          "note",
          Effect.sync(() => inputs.push(tick))
        )
      )
      const schedules = [
        { name: "daily", cron: "0 9 * * *", timeZone: "Asia/Tokyo", workflow, input: (tick) => tick.toISOString() }
      ]
      const engine = () =>
        Layer.provide(InProcessWorkflowEngine.layer({ workflows: [workflow] }), Layer.succeed(EventStore, store))
      const node = Effect.suspend(() => Layer.build(Layer.provideMerge(worker({ schedules }), engine())))
      yield* TestClock.setTime(HOUR)
      const [services] = yield* Effect.all([node, node, node])
      yield* eventually(Effect.map(store.list({ kind: "schedule", limit: 1 }), ({ length }) => length))
      yield* Effect.gen(function* () {
        yield* TestClock.setTime(24 * HOUR)
        yield* count({ status: "completed" }, 1)
        expect(yield* ids()).toEqual(["daily@1970-01-02T00:00:00.000Z"])
        yield* (yield* ports).control.purge({ endedBefore: 25 * HOUR })
        yield* node
        yield* TestClock.setTime(48 * HOUR)
        yield* eventually(Effect.sync(() => inputs.includes("1970-01-03T00:00:00.000Z")))
      }).pipe(Effect.provide(services))
      expect(inputs).toEqual(["1970-01-02T00:00:00.000Z", "1970-01-03T00:00:00.000Z"])
    })
  )

  it.each([
    [{ cron: "61 * * * *" }, /Schedule "s".*61/],
    [{ cron: "0 0 31 2 *" }, /never comes/],
    [{ cron: "@reboot" }, /"@reboot" is none of @hourly/],
    [{}, /`cron` must be a text/],
    [{ cron: "0 0 * * *", timeZone: "Mars/Olympus" }, /Mars\/Olympus/]
  ])("is refused when it is %j", async (fields, message) => {
    const layer = Layer.provide(worker({ schedules: [{ name: "s", workflow: "w", ...fields }] }), engineLayer())
    expect((await Effect.runPromise(Effect.flip(Effect.scoped(Layer.build(layer))))).message).toMatch(message)
  })
})
