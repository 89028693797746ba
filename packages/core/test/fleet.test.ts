import { MemoryStore } from "@runfold/adapter-memory"
import { expect, it } from "@effect/vitest"
import {
  EventStore,
  InProcessWorkflowEngine,
  Quota,
  Replay,
  RunControl,
  RunQueue,
  Schedules,
  Signal,
  Step,
  Worker,
  Workflow
} from "@runfold/core"
import { Context, Effect, Fiber, Layer, Stream, TestClock } from "effect"
import { engineLayer, eventually, historyOf, ports } from "./support.ts"

const Go = Signal.make("go")
const Waiting = Workflow.make({ name: "waiting", version: "1", run: () => Step.signal("wait", Go) })
const HOUR = 3_600_000
const labels = { customer: "acme" }
const fresh = () => Layer.fresh(engineLayer({ workflows: [Waiting] }))
const test = (name, body) => it.scoped(name, () => Effect.provide(Effect.gen(body), fresh()))

const all = (kind) => Effect.flatMap(EventStore, (store) => store.list({ kind, limit: 100 }))
const labelled = Effect.flatMap(ports, ({ query }) => query.list({ labels })).pipe(
  Effect.map(({ runs }) => runs.map(({ runId }) => runId))
)
const verify = (options) =>
  Effect.flatMap(Replay, (replay) => replay.verify(options)).pipe(
    Effect.map(({ problems }) => problems.map(({ message }) => message))
  )
const fireTimers = Effect.flatMap(RunQueue, (queue) => queue.fireTimers)

test("an import has its labels and its timeout, which waits while it is held", function* () {
  yield* (yield* ports).engine.submit(Waiting, undefined, { runId: "r", labels, timeout: HOUR })
  const text = yield* Stream.mkString((yield* Replay).export("r"))
  yield* Effect.gen(function* () {
    const { engine, query } = yield* ports
    yield* (yield* Replay).import(text)
    expect([yield* labelled, yield* verify()]).toEqual([["r"], []])
    yield* Effect.zipRight(TestClock.adjust(2 * HOUR), fireTimers)
    expect(yield* query.get("r")).toMatchObject({ held: true, status: "paused" })
    expect(yield* engine.resume("r")).toMatchObject({ status: "cancelled", error: expect.stringMatching("timed out") })
  }).pipe(Effect.provide(fresh()))
})

test("verify finds a lost label, timeout and schedule, rebuilds them, and sweeps up what a crash left", function* () {
  const [store, { engine }] = [yield* EventStore, yield* ports]
  yield* engine.submit(Waiting, undefined, { runId: "r", labels, timeout: HOUR })
  yield* (yield* Schedules).set({ name: "s", cron: "@daily", workflow: Waiting })
  for (const kind of ["label", "deadline"]) yield* Effect.forEach(yield* all(kind), store.remove)
  const [schedule] = yield* all("cron")
  yield* store.append({ ...schedule, expect: { _tag: "Open" }, records: [], patch: { dueAt: null }, now: 0 })
  yield* engine.submit(Waiting, undefined, { runId: "lost", labels })
  yield* store.remove((yield* all("run")).find(({ streamId }) => streamId === "run/lost"))
  yield* TestClock.adjust("11 minutes")

  expect(yield* verify({ rebuild: true })).toEqual([
    'the index lacks its label "customer" and its timeout',
    "the index has dueAt null, and the log 86400000"
  ])
  expect([yield* verify(), yield* labelled, (yield* all("label")).length]).toEqual([[], ["r"], 1])
  expect([(yield* all("deadline"))[0].dueAt, (yield* all("cron"))[0].dueAt]).toEqual([HOUR, 24 * HOUR])
})

test("a worker's own schedule skips and labels as a stored one does, also after a restart", function* () {
  const [{ control, query }, schedules] = [yield* ports, yield* Schedules]
  const schedule = { name: "s", cron: "@hourly", workflow: Waiting, overlap: "skip", labels }
  const outcomes = Effect.map(
    Effect.orElseSucceed(schedules.ticks("s"), () => undefined),
    (ticks) => ticks?.map(({ outcome }) => outcome).reverse()
  )
  const visit = (ticks) =>
    Effect.provide(
      eventually(Effect.map(outcomes, (seen) => seen?.length === ticks)),
      Worker.layer({ pollInterval: 5, schedules: [schedule] })
    ).pipe(Effect.zipRight(TestClock.adjust(HOUR)))
  for (const ticks of [0, 1, 2]) yield* visit(ticks)
  yield* control.terminate((yield* query.list()).runs[0].runId)
  yield* visit(3)
  expect(yield* outcomes).toEqual(["started", "skipped", "started"])
  expect(yield* labelled).toEqual(["s@1970-01-01T03:00:00.000Z", "s@1970-01-01T01:00:00.000Z"])
})

/** A further engine on the test's store. Its first append that `stallsAt` picks waits until it is let go. */
const stalling = (stallsAt, workflows = [Waiting]) =>
  Effect.gen(function* () {
    const store = yield* EventStore
    const [stalled, letGo] = [Effect.unsafeMakeLatch(), Effect.unsafeMakeLatch()]
    let hasStalled = false
    const append = (request) => {
      if (hasStalled || !stallsAt(request)) return store.append(request)
      hasStalled = true
      return Effect.zipRight(stalled.open, letGo.whenOpen(store.append(request)))
    }
    const layer = Layer.fresh(InProcessWorkflowEngine.layer({ workflows }))
    const services = yield* Effect.provideService(Layer.build(layer), EventStore, { ...store, append })
    return { services, stalled: stalled.await, letGo: letGo.open }
  })

const stallPoints = {
  "before it reserves the tick": ({ records }) => records.some((record) => record.includes('"starting"')),
  "before it creates the run": ({ streamId }) => streamId.startsWith("run/"),
  "before it records the tick": ({ records }) => records.some((record) => record.includes('"started"'))
}

for (const [when, stallsAt] of Object.entries(stallPoints)) {
  for (const kind of ["stored", "worker's own"]) {
    test(`a ${kind} schedule that skips has one open run, though a worker stalls ${when}`, function* () {
      const [{ query }, schedules] = [yield* ports, yield* Schedules]
      const schedule = { name: "s", cron: "@hourly", workflow: Waiting, overlap: "skip" }
      const worker = () =>
        Layer.build(Worker.layer({ pollInterval: 2, schedules: kind === "stored" ? [] : [schedule] }))
      const ticks = Effect.orElseSucceed(schedules.ticks("s"), () => undefined)
      if (kind === "stored") yield* schedules.set(schedule)
      const { services, stalled, letGo } = yield* stalling(stallsAt)
      yield* Effect.provide(worker(), services)
      const ticked = (hour) => eventually(Effect.map(ticks, (all) => all[0]?.at === hour * HOUR && all))
      yield* Effect.all([eventually(ticks), TestClock.adjust(HOUR), stalled, TestClock.adjust(HOUR)])
      yield* Effect.scoped(Effect.zipRight(worker(), ticked(2)))
      // The worker that stalled is the only one left, so it has finished its first tick when it takes this one.
      const recorded = yield* Effect.all([letGo, TestClock.adjust(HOUR)]).pipe(Effect.zipRight(ticked(3)))
      const started = recorded.filter(({ outcome }) => outcome === "started")
      expect(started).toHaveLength(1)
      expect((yield* query.list()).runs).toMatchObject([{ runId: started[0].runId }])
    })
  }
}

test("a run that is triggered during a tick counts as open for the next", function* () {
  const [{ control }, schedules] = [yield* ports, yield* Schedules]
  yield* schedules.set({ name: "s", cron: "@hourly", workflow: Waiting, overlap: "skip" })
  const { services, stalled, letGo } = yield* stalling(stallPoints["before it records the tick"])
  const ticking = yield* Effect.zipRight(
    TestClock.adjust(HOUR),
    Effect.fork(Context.get(services, RunQueue).fireTimers)
  )
  const { runId } = yield* Effect.zipRight(stalled, schedules.trigger("s"))
  yield* Effect.all([letGo, Fiber.join(ticking), control.terminate("s@1970-01-01T01:00:00.000Z")])
  yield* Effect.zipRight(TestClock.adjust(HOUR), fireTimers)
  expect((yield* schedules.get("s")).lastTick).toEqual({ at: 2 * HOUR, outcome: "skipped", runId })
})

for (const action of ["cancel", "terminate"]) {
  test(`a bulk ${action} leaves a child alone until its parent has had it, which could otherwise go on`, function* () {
    const Parent = Workflow.make({
      name: "parent",
      version: "1",
      run: () => Step.child("c", Waiting, undefined, { labels })
    })
    const { engine, query } = yield* ports
    yield* engine.submit(Parent, undefined, { runId: "parent", labels })
    const { services, stalled, letGo } = yield* stalling(({ streamId }) => streamId === "run/parent")
    const bulk = yield* Effect.fork(Context.get(services, RunControl).bulk({ labels, status: "paused" }, action))
    yield* Effect.zipRight(stalled, Effect.repeatN(Effect.yieldNow(), 100))
    expect((yield* query.list({ status: "paused" })).runs).toHaveLength(2)
    const { done, refused } = yield* Effect.zipRight(letGo, Fiber.join(bulk))
    expect([done.length, refused]).toEqual([2, []])
  })
}

test("a bulk resume counts the failed children that a parent retries as done, and refuses one that it caught", function* () {
  let isDown = true
  const make = (name, run) => Workflow.make({ name, version: "1", run })
  const child = (name, workflow) => Step.child(name, workflow, undefined, { labels })
  const Leaf = make("leaf", () =>
    Step.run(
      "call",
      Effect.suspend(() => (isDown ? Effect.die("down") : Effect.void))
    )
  )
  const Middle = make("middle", () => child("leaf", Leaf))
  const Caught = make("caught", Leaf.run)
  const Top = make("top", () => Effect.zipRight(Effect.exit(child("caught", Caught)), child("middle", Middle)))
  const { engine, control, query } = yield* ports
  yield* engine.submit(Top, undefined, { runId: "top", labels })
  const filter = { labels, status: "failed" }
  const planned = yield* control.bulk(filter, "resume", { dryRun: true })
  const [caught] = (yield* query.list({ workflow: "caught" })).runs
  expect(planned).toMatchObject({ done: { length: 3 }, refused: [{ runId: caught.runId, reason: "child" }] })
  isDown = false
  expect(yield* control.bulk(filter, "resume", { only: planned.done })).toEqual({ done: planned.done, refused: [] })
  yield* engine.resume("top", { ifDue: true })
  expect((yield* query.list(filter)).runs.map(({ runId }) => runId)).toEqual([caught.runId])
})

test("a mistyped filter of schedules, or list of runs to keep to, is refused", function* () {
  const [{ control }, schedules] = [yield* ports, yield* Schedules]
  const calls = [
    schedules.list({ prefix: "acme-" }),
    schedules.list({ namePrefix: 5 }),
    control.bulk({ labels }, "cancel", { only: "r" })
  ]
  expect((yield* Effect.forEach(calls, Effect.flip)).map(String)).toEqual([
    expect.stringMatching(/InvalidInput.*"prefix"/),
    expect.stringMatching(/InvalidInput.*`namePrefix`/),
    expect.stringMatching(/InvalidInput.*`only`/)
  ])
})

test("a stored schedule deals with downtime as `missed` says, and a purge repeats no tick", function* () {
  const [{ control, query }, schedules] = [yield* ports, yield* Schedules]
  for (const missed of ["all", "latest", "none"]) {
    yield* schedules.set({ name: missed, cron: "@hourly", workflow: Waiting, missed })
  }
  yield* TestClock.adjust(120.5 * HOUR)
  yield* Effect.repeatN(fireTimers, 2)
  const counts = Effect.forEach(["all", "latest", "none"], (name) =>
    Effect.map(query.list({ idPrefix: `${name}@`, limit: 1000 }), ({ runs }) => runs.length)
  )
  expect(yield* counts).toEqual([120, 1, 0])
  expect((yield* schedules.ticks("all", { limit: 110 })).map(({ at }) => at / HOUR)).toEqual(
    Array.from({ length: 110 }, (_, index) => 120 - index)
  )
  yield* control.bulk({ status: "pending" }, "terminate")
  yield* Effect.all([TestClock.adjust("1 minute"), control.purge({ endedBefore: Infinity }), fireTimers])
  expect(yield* counts).toEqual([0, 0, 0])
  expect((yield* schedules.list()).schedules.map(({ nextTickAt }) => nextTickAt / HOUR)).toEqual([121, 121, 121])
})

test("a stored schedule gives its runs their options, and is written once however often it is set", function* () {
  const schedules = yield* Schedules
  const options = { timeout: HOUR, priority: 1, quota: Quota.make("one", { concurrency: 1 }) }
  const schedule = { name: "s", cron: "@daily", workflow: Waiting, ...options }
  yield* Effect.zipRight(schedules.set(schedule), schedules.set(schedule))
  expect((yield* all("cron"))[0].version).toBe(2)
  const { runId } = yield* Effect.zipRight(TestClock.adjust(HOUR), schedules.trigger("s"))
  expect((yield* historyOf(runId))[0]).toMatchObject({ timeoutAt: 2 * HOUR, priority: 1, quotas: [{ name: "one" }] })
})

test("a schedule's ticks, `get` and `ticks` read no more after 400 ticks than after 200", function* () {
  const [store, counts] = [yield* EventStore, { records: 0 }]
  const read = (...args) =>
    Effect.tap(store.read(...args), (page) => (counts.records += page.value?.records.length ?? 0))
  yield* Effect.gen(function* () {
    const schedules = yield* Schedules
    yield* schedules.set({ name: "s", cron: "@hourly", workflow: Waiting, overlap: "skip", missed: "all" })
    const cost = Effect.gen(function* () {
      yield* Effect.zipRight(TestClock.adjust(199 * HOUR), Effect.repeatN(fireTimers, 1))
      counts.records = 0
      yield* Effect.all([TestClock.adjust(HOUR), fireTimers, schedules.get("s"), schedules.ticks("s")])
      return counts.records
    })
    expect([yield* cost, yield* cost, (yield* schedules.get("s")).skipped]).toEqual([104, 104, 399])
  }).pipe(
    Effect.provide(Layer.fresh(InProcessWorkflowEngine.layer())),
    Effect.provideService(EventStore, { ...store, read })
  )
})

it.effect("one tick costs the same among 10,000 schedules as among 10, and the time between ticks one claim", () => {
  const costAmong = (count) =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const calls = []
      const counting = Object.fromEntries(
        ["append", "read", "list", "claim", "remove"].map((name) => [
          name,
          (...args) => Effect.tap(store[name](...args), () => calls.push(name))
        ])
      )
      return yield* Effect.gen(function* () {
        const { set } = yield* Schedules
        yield* set({ name: "due", cron: "@hourly", workflow: Waiting })
        yield* set({ name: "s", cron: "@daily", workflow: Waiting })
        // Copies, since parsing so many expressions takes seconds.
        const { header, records } = yield* Effect.flatten(store.read("cron/s", { after: 0, limit: 2 }))
        for (let index = 2; index < count; index++) {
          const streamId = `cron/s${index}`
          const expect = { _tag: "New", header: { ...header, root: streamId } }
          yield* store.append({ streamId, incarnation: "1", expect, records, now: 0 })
        }
        const cost = Effect.suspend(() => ((calls.length = 0), Effect.map(fireTimers, () => calls.join())))
        return { idle: yield* cost, tick: yield* Effect.zipRight(TestClock.adjust(HOUR), cost) }
      }).pipe(
        Effect.provide(InProcessWorkflowEngine.layer({ workflows: [Waiting] })),
        Effect.provideService(EventStore, counting)
      )
    })
  return Effect.map(Effect.all([costAmong(10), costAmong(10_000)]), ([few, many]) => {
    expect(few).toEqual({ idle: "claim", tick: "claim,read,read,read,append,append" })
    expect(many).toEqual(few)
  })
})
