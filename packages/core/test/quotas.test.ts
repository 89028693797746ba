import { describe, expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import {
  EventStore,
  InProcessWorkflowEngine,
  Quota,
  Replay,
  Signal,
  Step,
  StoreUnavailable,
  Worker,
  Workflow
} from "@runfold/core"
import { Chunk, Effect, Layer, Logger, LogLevel, Metric, Option, Schema, Stream, TestClock } from "effect"
import { eventually, ports } from "./support.ts"

const make = (name, run) => Workflow.make({ name, version: "1", run })
const Go = Signal.make("go")
const One = Quota.make("one", { concurrency: 1 })
const Holding = make("holding", () => Step.signal("wait", Go))
const range = (length) => Array.from({ length }, (_, index) => index)

/** An engine whose store calls are counted, but for a worker's looks for work. */
const start = (store, workflows, worker?, options = {}) =>
  Effect.gen(function* () {
    const cost = { calls: 0, records: 0, bytes: 0 }
    const count = (records) => {
      cost.calls++
      cost.records += records.length
      cost.bytes += records.join("").length
    }
    const counted = {
      ...store,
      append: (request) => Effect.tap(store.append(request), () => count(request.records)),
      read: (...args) => Effect.tap(store.read(...args), (page) => count(Option.getOrUndefined(page)?.records ?? [])),
      remove: (stream) => Effect.tap(store.remove(stream), () => count([]))
    }
    const engine = InProcessWorkflowEngine.layer({ workflows, pollInterval: 5, ...options }).pipe(
      Layer.provide(Layer.succeed(EventStore, counted))
    )
    const context = yield* Layer.build(
      worker ? Layer.provideMerge(Worker.layer({ pollInterval: 5, ...worker }), engine) : engine
    )
    const all = yield* Effect.provide(Effect.all([ports, Replay]), context)
    const { query } = all[0]
    return {
      ...all[0],
      replay: all[1],
      cost,
      ended: (count) =>
        eventually(Effect.map(query.list({ status: "completed", limit: 10_000 }), ({ runs }) => runs.length === count)),
      holders: Effect.map(query.quotas(), ({ quotas }) =>
        quotas.flatMap((one) => one.holders.map(({ runId }) => runId))
      )
    }
  })

const ledgers = (store) => store.list({ kind: "quota", limit: 1000 })
const noLedgers = (store) => eventually(Effect.map(ledgers(store), ({ length }) => length === 0))
const settle = Effect.promise(() => new Promise((resolve) => setImmediate(resolve)))

/** Counts the bodies that are under way. */
const gauge = () => {
  const seen = { now: 0, most: 0, total: 0 }
  const enter = Effect.sync(() => {
    seen.total++
    seen.most = Math.max(seen.most, ++seen.now)
  })
  const leave = () => Effect.sync(() => seen.now--)
  return { seen, around: (effect = settle) => Effect.acquireUseRelease(enter, () => effect, leave) }
}

describe("the cost of a quota", () => {
  /** Twenty grants by a process that knows the queue, and then twenty by processes that are new to it. */
  const costOfGrants = (waiters) =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const first = yield* start(store, [Holding], undefined, { warmRuns: 0 })
      for (const n of range(waiters + 1))
        yield* first.engine.submit(Holding, null, { runId: `r${n}`, quota: One, detach: true })
      const costs = []
      for (const n of range(40)) {
        const node = n < 20 ? first : yield* start(store, [])
        const before = { ...node.cost }
        yield* node.control.terminate(`r${n}`)
        yield* settle
        costs.push({ calls: node.cost.calls - before.calls, records: node.cost.records - before.records })
      }
      expect(yield* first.holders).toEqual(["r40"])
      const median = (some) => some.sort((a, b) => a.calls - b.calls || a.records - b.records)[10]
      return {
        warm: median(costs.slice(0, 20)),
        cold: median(costs.slice(20)),
        most: Math.max(...costs.map(({ records }) => records))
      }
    })

  it.scoped("is the same for a grant with 100 waiters as with 1,000", () =>
    Effect.gen(function* () {
      const [few, many] = [yield* costOfGrants(100), yield* costOfGrants(1000)]
      expect(many.warm).toEqual(few.warm)
      // A process that is new to a queue reads its latest segment, however many there are.
      expect(many.cold.calls).toBeLessThanOrEqual(many.warm.calls + 4)
      expect(many.most).toBeLessThan(300)
    })
  )

  it.scoped("is a few more reads for a grant behind waiters that were cancelled", () =>
    Effect.gen(function* () {
      const node = yield* start(yield* MemoryStore.make, [Holding])
      for (const n of range(62)) yield* node.engine.submit(Holding, null, { runId: `r${n}`, quota: One })
      for (const n of range(60)) yield* node.engine.cancel(`r${n + 1}`)
      expect((yield* node.query.quotas()).quotas).toMatchObject([{ queued: 1, waiters: [{ runId: "r61" }] }])
      const before = node.cost.calls
      yield* node.control.terminate("r0")
      expect(node.cost.calls - before).toBeLessThan(20)
      expect(yield* node.holders).toEqual(["r61"])
    })
  )

  it.scoped("is nothing while runs wait, which take no worker's place", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      let claims = 0
      const polled = { ...store, claim: (request) => Effect.tap(store.claim(request), () => claims++) }
      const Asking = make("asking", () => Step.run("ask", Effect.void, { quota: One }))
      const node = yield* start(polled, [Holding, Asking], { concurrency: 1 })
      yield* node.engine.submit(Holding, null, { quota: One })
      for (const _ of range(20)) yield* node.engine.submit(Holding, null, { quota: One, detach: true })
      for (const _ of range(20)) yield* node.engine.submit(Asking, null, { detach: true })
      yield* node.engine.submit(Holding, null, { quota: One.for("another"), detach: true })
      yield* eventually(Effect.map(node.query.list({ status: "paused" }), ({ runs }) => runs.length === 42))
      yield* settle
      const before = { ...node.cost }
      yield* TestClock.adjust("1 day")
      const polls = claims
      yield* eventually(Effect.sync(() => claims > polls + 20))
      expect(node.cost).toEqual(before)
    })
  )

  it.scoped("is two writes for a step that finds its permit free, and no commit more in its run", () =>
    Effect.gen(function* () {
      const callsFor = (quota) =>
        Effect.gen(function* () {
          const Job = make("job", () => Step.run("work", Effect.void, { quota }))
          const node = yield* start(yield* MemoryStore.make, [Job], undefined, { pollInterval: "1 hour" })
          yield* node.engine.submit(Job, null)
          return node.cost.calls
        })
      expect((yield* callsFor(One)) - (yield* callsFor(undefined))).toBe(2)
    })
  )

  it.scoped("is one read and one write in a run's log to tell it of its permit", () =>
    Effect.gen(function* () {
      const [store, calls] = [yield* MemoryStore.make, []]
      const noted = {
        ...store,
        append: (request) => Effect.tap(store.append(request), () => calls.push(`append ${request.streamId}`)),
        read: (streamId, range) => Effect.tap(store.read(streamId, range), () => calls.push(`read ${streamId}`))
      }
      const { engine, control } = yield* start(noted, [Holding])
      for (const runId of ["holder", "next"]) yield* engine.submit(Holding, null, { runId, quota: One, detach: true })
      calls.length = 0
      yield* control.terminate("holder")
      expect(calls.filter((call) => call.endsWith("run/next"))).toEqual(["read run/next", "append run/next"])
    })
  )

  it.scoped("does not grow in the store while a key is never idle, and is none once it is", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const quota = Quota.make("busy", { concurrency: 2 })
      const Job = make("job", () => Effect.forEach(range(700), (n) => Step.run(`s${n}`, Effect.void, { quota })))
      const node = yield* start(store, [Holding, Job], {})
      yield* node.engine.submit(Holding, null, { runId: "holder", quota })
      expect(yield* node.engine.submit(Job, null)).toHaveProperty("output")
      const kept = yield* ledgers(store)
      expect(kept).toHaveLength(3)
      expect(Math.max(...kept.map(({ version }) => version))).toBeLessThan(300)
      expect((yield* node.replay.verify()).problems).toEqual([])
      yield* node.engine.cancel("holder")
      yield* noLedgers(store)
    })
  )
})

describe("a quota", () => {
  it.scoped("serves a queue of several segments in order, whichever of three engines grants", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const order = []
      const Job = make("job", (n) =>
        Step.run(
          "note",
          Effect.sync(() => order.push(n))
        )
      )
      const client = yield* start(store, [Holding])
      yield* client.engine.submit(Holding, null, { runId: "holder", quota: One })
      for (const n of range(300)) yield* client.engine.submit(Job, n, { quota: One, detach: true })
      const [{ queued, waiters }] = (yield* client.query.quotas({ name: "one", waiters: 3 })).quotas
      expect([queued, waiters.length]).toEqual([300, 3])
      for (const _ of range(3)) yield* start(store, [Job], {})
      yield* client.engine.cancel("holder")
      yield* eventually(Effect.sync(() => order.length === 300))
      expect(order).toEqual(range(300))
      yield* noLedgers(store)
    })
  )

  it.scoped("holds from one segment to the next while a third of its ledger's calls fail or lose their answers", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const [segments, queued] = [new Set(), []]
      const note = ({ streamId, records }) => {
        segments.add(streamId)
        for (const { _tag, ticket } of records.map((record) => JSON.parse(record))) {
          if (_tag === "TicketQueued") queued.push(ticket)
        }
      }
      let seed = 1
      const chance = () => (seed = (seed * 48_271) % 2_147_483_647) % 6 === 0
      const down = Effect.fail(new StoreUnavailable({ message: "Down" }))
      const flaky = (streamId, call) =>
        streamId.startsWith("quota/")
          ? Effect.suspend(() => (chance() ? down : Effect.tap(call, () => (chance() ? down : settle))))
          : call
      const unsteady = {
        ...store,
        append: (request) =>
          flaky(
            request.streamId,
            Effect.tap(store.append(request), () => note(request))
          ),
        read: (streamId, range) => flaky(streamId, store.read(streamId, range)),
        remove: (stream) => flaky(stream.streamId, store.remove(stream))
      }
      const { seen, around } = gauge()
      const quota = Quota.make("few", { concurrency: 8 })
      const Wide = make("wide", () =>
        Effect.forEach(range(60), (n) => Step.run(`s${n}`, around(), { quota }), { concurrency: "unbounded" })
      )
      const nodes = yield* Effect.all(range(3).map(() => start(unsteady, [Wide], {}, { leaseDuration: "1000 days" })))
      for (const node of [...nodes, ...nodes]) yield* Effect.fork(node.engine.submit(Wide, null))
      const left = Effect.all([ledgers(store), store.list({ kind: "run", status: ["completed"], limit: 9 })])
      yield* eventually(
        Effect.zipRight(
          TestClock.adjust(500),
          Effect.map(left, ([kept, ended]) => kept.length === 0 && ended.length === 6)
        )
      )
      expect(seen.total).toBe(360)
      expect(queued.length).toBeGreaterThan(300)
      expect(new Set(queued).size).toBe(queued.length)
      expect(seen.most).toBeLessThanOrEqual(8)
      expect([...segments].filter((streamId) => streamId.startsWith("quota/")).length).toBeGreaterThan(2)
    }).pipe(Logger.withMinimumLogLevel(LogLevel.None))
  )

  it.scoped("bounds the steps of one run with no worker, and is free between attempts", () =>
    Effect.gen(function* () {
      const { seen, around } = gauge()
      const quota = Quota.make("pair", { concurrency: 2 })
      const Wide = make("wide", () =>
        Effect.forEach(range(12), (n) => Step.run(`s${n}`, around(), { quota }), { concurrency: "unbounded" })
      )
      const Flaky = make("flaky", () =>
        Step.run("try", Effect.fail("no"), { quota, error: Schema.String, retry: { attempts: 2, delay: "1 hour" } })
      )
      const store = yield* MemoryStore.make
      const { engine } = yield* start(store, [Wide, Flaky])
      expect(yield* engine.submit(Wide, null)).toHaveProperty("output")
      expect(seen).toMatchObject({ most: 2, total: 12 })
      expect(yield* engine.submit(Flaky, null)).toMatchObject({ pending: [{ kind: "retry" }] })
      expect(yield* ledgers(store)).toEqual([])
    })
  )

  it.scoped("bounds children, which are refused one that their parent holds", () =>
    Effect.gen(function* () {
      const { seen, around } = gauge()
      const quota = Quota.make("pair", { concurrency: 2 })
      const Leaf = make("leaf", () => Step.run("work", around()))
      const Tree = make("tree", () =>
        Effect.forEach(range(8), (n) => Step.child(`c${n}`, Leaf, null, { quota }), { concurrency: "unbounded" })
      )
      const node = yield* start(yield* MemoryStore.make, [Leaf, Tree], {})
      yield* node.query.result(yield* node.engine.submit(Tree, null))
      expect(seen).toMatchObject({ most: 2, total: 8 })
      const refused = yield* node.engine.submit(Tree, null, { quota: quota.for("key") })
      expect(refused.error).toMatch(/"pair" could deadlock/)
      expect(yield* node.query.children(refused.workflowRunId)).toEqual([])
    })
  )

  it.scoped("is taken in one order however it is listed", () =>
    Effect.gen(function* () {
      const { seen, around } = gauge()
      const both = [One.for("a"), One.for("b")]
      const Job = make("job", (n) => Step.run("move", around(), { quota: n % 2 ? both : both.toReversed() }))
      const node = yield* start(yield* MemoryStore.make, [Job], {})
      for (const n of range(10)) yield* node.engine.submit(Job, n, { detach: true })
      yield* node.ended(10)
      expect(seen.most).toBe(1)
    })
  )

  it.scoped("that all tenants share is not taken up by one tenant's runs while they wait for their own", () =>
    Effect.gen(function* () {
      const kinds = [(max) => ({ concurrency: max }), (max) => ({ rate: { max, per: "1 hour" } })]
      for (const limitOf of kinds) {
        const [shared, own] = [Quota.make("provider", limitOf(3)), Quota.make("tenant", limitOf(1))]
        const { engine } = yield* start(yield* MemoryStore.make, [Holding])
        const submit = (tenant) => engine.submit(Holding, null, { quota: [shared, own.for(tenant)] })
        for (const _ of range(5)) yield* submit("busy")
        expect((yield* submit("quiet")).pending).toMatchObject([{ kind: "signal" }])
      }
    })
  )

  it.scoped("stays with a step whose body waits for others, and with a run into its next generation", () =>
    Effect.gen(function* () {
      const Nesting = make("nesting", () => Step.run("outer", Step.signal("wait", Go), { quota: One }))
      const Looping = make("looping", (n) =>
        Effect.zipRight(Step.signal("wait", Go), n > 0 ? Workflow.continueAsNew(Looping, n - 1) : Effect.void)
      )
      const node = yield* start(yield* MemoryStore.make, [Nesting, Looping], undefined, { warmRuns: 0 })
      const answer = (runId) => Effect.zipRight(node.control.signal(runId, Go, 1), node.engine.resume(runId))
      yield* node.engine.submit(Nesting, null, { runId: "step" })
      yield* node.engine.submit(Looping, 2, { runId: "run", quota: One })
      yield* node.engine.submit(Looping, 0, { runId: "last", quota: One })
      yield* node.engine.resume("step")
      expect(yield* node.holders).toEqual(["step"])
      yield* answer("step")
      for (const _ of range(3)) {
        expect(yield* node.holders).toEqual(["run"])
        yield* answer("run")
      }
      expect(yield* node.holders).toEqual(["last"])
    })
  )

  it.scoped("lets a waiter lose a race, and counts neither it nor a cancelled run against a rate", () =>
    Effect.gen(function* () {
      const quota = Quota.make("slow", { rate: { max: 1, per: "1 hour" } })
      const call = Step.run("call", Effect.succeed("called"), { quota })
      const Call = make("call", () => call)
      const Hasty = make("hasty", () =>
        Effect.zipRight(Effect.race(call, Step.sleep("nap", 1000)), Step.signal("wait", Go))
      )
      const node = yield* start(yield* MemoryStore.make, [Call, Hasty], {})
      yield* node.engine.submit(Call, null)
      yield* node.engine.submit(Hasty, null, { runId: "hasty" })
      yield* node.engine.submit(Call, null, { runId: "cancelled" })
      const last = yield* node.engine.submit(Call, null, { runId: "last" })
      yield* node.engine.cancel("cancelled")
      yield* TestClock.adjust(1000)
      yield* eventually(Effect.map(node.query.quotas(), ({ quotas }) => quotas[0].queued === 1))
      expect((yield* node.query.quotas()).quotas).toMatchObject([
        { kind: "rate", inUse: 1, queued: 1, waiters: [{ runId: "last", stepId: "call" }] }
      ])
      yield* TestClock.adjust("1 hour")
      expect(yield* node.query.result(last)).toBe("called")
    })
  )

  it.scoped("starts a run's clock when it is let in, and has a resumed run queue again", () =>
    Effect.gen(function* () {
      let isMended = false
      const Job = make("job", () =>
        Effect.zipLeft(
          Effect.clockWith((clock) => clock.currentTimeMillis),
          Step.run("work", () => (isMended ? Effect.void : Effect.die("A bug")))
        )
      )
      const { engine, control } = yield* start(yield* MemoryStore.make, [Holding, Job])
      yield* engine.submit(Holding, null, { runId: "first", quota: One })
      const waiting = yield* engine.submit(Job, null, { runId: "job", quota: One })
      expect(waiting.pending).toEqual([{ stepId: "", kind: "quota", quota: "one" }])
      yield* engine.submit(Holding, null, { runId: "second", quota: One })
      yield* TestClock.adjust(5000)
      yield* control.terminate("first")
      expect(yield* engine.resume("job")).toMatchObject({ status: "failed" })
      isMended = true
      expect(yield* engine.resume("job")).toMatchObject({ pending: [{ kind: "quota" }] })
      yield* control.terminate("second")
      expect(yield* engine.resume("job")).toMatchObject({ output: 5000 })
    })
  )

  it.scoped("takes the numbers of its latest request", () =>
    Effect.gen(function* () {
      const node = yield* start(yield* MemoryStore.make, [Holding])
      for (const runId of ["a", "b", "c"]) yield* node.engine.submit(Holding, null, { runId, quota: One })
      yield* node.engine.submit(Holding, null, { runId: "d", quota: Quota.make("one", { concurrency: 3 }) })
      expect(yield* node.holders).toEqual(["a", "b", "c"])
    })
  )

  it.scoped("is given back by a run that a bad deploy has blocked", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const version = (name) => make("job", () => Step.run(name, Effect.void, { quota: One }))
      const old = yield* start(store, [Holding, version("work")])
      yield* old.engine.submit(Holding, null, { runId: "holder", quota: One })
      for (const runId of ["early", "late"]) yield* old.engine.submit("job", null, { runId })
      yield* old.engine.submit(Holding, null, { runId: "next", quota: One })
      const bad = yield* start(store, [version("renamed")], {})
      expect(yield* bad.engine.resume("early")).toHaveProperty("blocked")
      yield* old.control.terminate("holder")
      yield* eventually(Effect.map(old.holders, ([runId]) => runId === "next"))
    })
  )

  it.scoped("is given back by a blocked run that had stopped waiting, where the queue never learnt of that", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      let isDown = false
      const append = (request) =>
        isDown && request.streamId.startsWith("quota/")
          ? Effect.fail(new StoreUnavailable({ message: "Down" }))
          : store.append(request)
      const version = (name) =>
        make("job", () =>
          Effect.zipRight(
            Effect.race(Step.run("work", Effect.void, { quota: One }), Step.sleep(name, 1000)),
            Step.signal("wait", Go)
          )
        )
      yield* Effect.scoped(
        Effect.gen(function* () {
          const { engine } = yield* start({ ...store, append }, [Holding, version("nap")])
          yield* engine.submit(Holding, null, { runId: "holder", quota: One })
          yield* engine.submit("job", null, { runId: "hasty" })
          yield* engine.submit(Holding, null, { runId: "next", quota: One })
          isDown = true
          yield* TestClock.adjust(1000)
          yield* engine.resume("hasty")
        })
      )
      const bad = yield* start(store, [version("renamed")])
      expect(yield* bad.engine.resume("hasty")).toHaveProperty("blocked")
      yield* bad.control.terminate("holder")
      expect(yield* bad.holders).toEqual(["hasty"])
      yield* bad.engine.resume("hasty")
      yield* eventually(Effect.map(bad.holders, ([runId]) => runId === "next"))
    })
  )

  it.scoped("fails a step that names a bad one, and measures its waits", () =>
    Effect.gen(function* () {
      const Bad = make("bad", () => Step.run("work", Effect.void, { quota: Quota.make("typo", { concurency: 1 }) }))
      const store = yield* MemoryStore.make
      const { engine, control } = yield* start(store, [Bad, Holding])
      expect((yield* engine.submit(Bad, null)).error).toBe('Quota "typo": it has no option `concurency`')
      expect(yield* ledgers(store)).toEqual([])
      const quota = Quota.make("measured", { concurrency: 1 }).for("tenant")
      for (const runId of ["a", "b"]) yield* engine.submit(Holding, null, { runId, quota })
      yield* TestClock.adjust(700)
      yield* control.terminate("a")
      const measured = (yield* Metric.snapshot).filter(({ metricKey }) => metricKey.tags[0]?.value === "measured")
      expect(
        Object.fromEntries(measured.map(({ metricKey, metricState }) => [metricKey.name, metricState]))
      ).toMatchObject({
        runfold_quota_waits: { count: 1 },
        runfold_quota_wait_ms: { count: 2, sum: 700 }
      })
    })
  )
})

describe("the tools", () => {
  it.scoped("import no permit, and purge what a rate has left", () =>
    Effect.gen(function* () {
      const quota = Quota.make("both", { concurrency: 1, rate: { max: 9, per: "1 hour" } })
      const [source, target] = [yield* MemoryStore.make, yield* MemoryStore.make]
      const [from, to] = [yield* start(source, [Holding]), yield* start(target, [Holding])]
      yield* from.engine.submit(Holding, null, { runId: "moved", quota })
      yield* to.engine.submit(Holding, null, { runId: "local", quota })
      yield* to.replay.import(
        Stream.fromChunk(Chunk.fromIterable(yield* Stream.runCollect(from.replay.export("moved"))))
      )
      expect((yield* to.engine.resume("moved")).pending).toContainEqual({ stepId: "", kind: "quota", quota: "both" })
      expect([yield* from.holders, yield* to.holders]).toEqual([["moved"], ["local"]])
      yield* from.control.terminate("moved")
      yield* TestClock.adjust("2 hours")
      yield* from.control.purge({ endedBefore: 1 })
      expect(yield* ledgers(source)).toEqual([])
    })
  )

  it.scoped("find a permit whose run is gone, and free it", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const node = yield* start(store, [Holding])
      for (const runId of ["lost", "next"]) yield* node.engine.submit(Holding, null, { runId, quota: One })
      expect((yield* node.replay.verify()).problems).toEqual([])
      yield* store.remove(Option.getOrThrow(yield* store.read("run/lost", { after: 0, limit: 0 })).header)
      expect((yield* node.replay.verify({ rebuild: true })).problems).toMatchObject([
        { message: 'quota "one" has a permit out that run "lost" will not return', rebuilt: true }
      ])
      expect(yield* node.holders).toEqual(["next"])
    })
  )
})

describe("a worker under a backlog", () => {
  const noting = (order, name) =>
    make(name, (note) =>
      Step.run(
        "note",
        Effect.sync(() => order.push(note ?? name))
      )
    )

  it.scoped("is back to one claim a poll once it has caught up", () =>
    Effect.gen(function* () {
      const [store, claims] = [yield* MemoryStore.make, []]
      const noted = { ...store, claim: (request) => Effect.tap(store.claim(request), () => claims.push(request)) }
      const { engine, ended } = yield* start(noted, [noting([], "job")], { concurrency: 2 })
      for (const _ of range(10)) yield* engine.submit("job", null, { detach: true })
      yield* ended(10)
      const count = claims.length
      yield* eventually(Effect.sync(() => claims.length > count + 20))
      const ofRuns = claims.slice(-10).filter(({ routes }) => !routes.includes("timer"))
      expect(
        new Set(ofRuns.map(({ routes, name, exceptNames }) => `${routes.length} ${name} ${exceptNames}`)).size
      ).toBe(1)
      expect(ofRuns[0].routes).toEqual(expect.arrayContaining(["2:p1:workflow:job@1", "2:p5:workflow:job@1"]))
    })
  )

  it.scoped("takes runs by priority, and every tenth by its age", () =>
    Effect.gen(function* () {
      const [store, order] = [yield* MemoryStore.make, []]
      const Job = noting(order, "job")
      const { engine, ended } = yield* start(store, [Job])
      for (const priority of [5, 5, 4, 3, 2, ...Array(12).fill(1)]) {
        yield* engine.submit(Job, priority, { priority, detach: true })
        yield* TestClock.adjust(1)
      }
      yield* start(store, [Job], { concurrency: 1 })
      yield* ended(17)
      expect(order.join("")).toBe("11111111151112345")
    })
  )

  it.scoped("gives a free place to the workflow that has the fewest", () =>
    Effect.gen(function* () {
      const [store, order] = [yield* MemoryStore.make, []]
      const gates = []
      const Slow = make("slow", () =>
        Step.run(
          "wait",
          Effect.async((resume) => void gates.push(() => resume(Effect.void)))
        )
      )
      const Quick = noting(order, "quick")
      const { engine } = yield* start(store, [Slow, Quick], { concurrency: 4, drainTimeout: 0 })
      for (const _ of range(30)) yield* engine.submit(Slow, null, { detach: true })
      yield* eventually(Effect.sync(() => gates.length === 4))
      yield* TestClock.adjust(1000)
      for (const _ of range(20)) yield* engine.submit(Quick, null, { detach: true })
      // The first free place may be taken before the worker has next looked for other workflows.
      for (let opened = 0; order.length === 0; opened++) {
        expect(opened).toBeLessThan(3)
        gates[opened]()
        yield* eventually(Effect.sync(() => order.length > 0 || gates.length > 4 + opened))
      }
      yield* eventually(Effect.sync(() => order.length === 20))
    })
  )

  it.scoped("counts children against their workflow's cap, and not a parent that waits for them", () =>
    Effect.gen(function* () {
      const { seen, around } = gauge()
      const open = yield* Effect.makeLatch()
      const Leaf = make("leaf", () => Step.run("work", around(open.await)))
      const Tree = make("tree", () =>
        Effect.forEach(range(3), (n) => Step.child(`c${n}`, Leaf, null), { concurrency: "unbounded" })
      )
      const store = yield* MemoryStore.make
      const node = yield* start(store, [Leaf, Tree], { workflowConcurrency: { leaf: 2, tree: 1 } })
      for (const _ of range(3)) yield* node.engine.submit(Tree, null, { detach: true, priority: 2 })
      yield* eventually(
        Effect.map(node.query.list({ status: "paused" }), ({ runs }) => runs.length === 3 && seen.now >= 2)
      )
      const children = yield* store.list({ kind: "run", name: "leaf", limit: 10 })
      expect(children.map(({ route }) => route)).toEqual(Array(9).fill("2:p2:workflow:leaf@1"))
      yield* open.open
      yield* node.ended(12)
      expect(seen.most).toBe(2)
    })
  )
})
