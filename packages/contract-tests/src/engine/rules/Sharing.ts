/** Runs that share a store: quotas hold across engines and give their permits back, priority orders, and a spawn is made once. */
import { Quota, Step, type WorkflowExecutionResult } from "@runfold/core"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { type Cluster, type Node, rule, START } from "../Cluster.ts"
import { Calls, event, Gate, Go, outputOf, pendingOf, range, Refused, refuses, stopOf, workflow } from "../Fixtures.ts"

const One = Quota.make("one", { concurrency: 1 })

const streamsOf = ({ activity }: Cluster, kind: string) => activity.store.list({ kind, limit: 100 })

const holdersOf = (node: Node) =>
  Effect.map(node.query.quotas(), ({ quotas }) => quotas.flatMap(({ holders }) => holders.map(({ runId }) => runId)))

export const concurrencyHolds = rule(
  "a quota holds across engines for each key, and its waiters pause and are served in order",
  function* (cluster) {
    const [calls, gate] = [new Calls(), new Gate()]
    const Job = workflow("job", (name) =>
      Step.run("work", Effect.zipLeft(calls.note(String(name)), gate.pass), {
        quota: One.for(String(name).slice(0, 1))
      })
    )
    const nodes = yield* Effect.all(range(2).map(() => cluster.start({ workflows: [Job], worker: true })))
    const [a, b] = nodes as [Node, Node]
    yield* Effect.fork(a.engine.submit(Job, "x0", { runId: "x0" }))
    yield* gate.entered
    for (const [index, runId] of ["x1", "x2", "x3"].entries()) {
      const result: WorkflowExecutionResult = yield* Effect.raceFirst(
        (index % 2 ? a : b).engine.submit(Job, runId, { runId }),
        Effect.flatMap(
          cluster.when("a second holder", () => gate.entries > 1),
          () => Effect.sync(() => assert.fail("Two attempts hold a quota of one"))
        )
      )
      assert.deepEqual(pendingOf(result), [{ stepId: "work", kind: "quota", quota: "one", key: "x" }])
    }
    yield* b.engine.submit(Job, "y0", { detach: true })
    yield* cluster.when("the other key's run to start", () => gate.entries === 2)
    yield* gate.open
    yield* a.reaches("x3", "completed")
    assert.deepEqual(calls.log, ["x0", "y0", "x1", "x2", "x3"])
  }
)

export const rateHolds = rule(
  "a rate holds in every window, also for runs that were let in long ago",
  function* (cluster) {
    const starts: Array<number> = []
    const Call = workflow("call", () =>
      Step.run(
        "call",
        Effect.sync(() => starts.push((cluster.clock.now - START) / 1000))
      )
    )
    const quota = Quota.make("provider", { rate: { max: 2, per: "1 minute" } })
    const client = yield* cluster.start({ workflows: [Call] })
    yield* client.engine.submit(Call, null, { quota })
    yield* cluster.skip("40 seconds")
    for (const _ of range(5)) yield* client.engine.submit(Call, null, { quota, detach: true })
    // One of those has its permit, and no worker is there to use it.
    yield* cluster.skip("10 minutes")
    yield* cluster.start({ workflows: [Call], worker: true })
    for (const count of [3, 5]) {
      yield* cluster.when(`${count} starts`, () => starts.length >= count)
      yield* cluster.settled
      yield* cluster.skip("1 minute")
    }
    yield* cluster.when("the last start", () => starts.length === 6)
    assert.deepEqual(starts, [0, 640, 640, 700, 700, 760])
  }
)

export const anyEndReturnsPermits = rule(
  "a run holds its quota while it pauses, and any end gives it back, also where its code is gone",
  function* (cluster) {
    const Holding = workflow("holding", () =>
      Effect.flatMap(Step.signal("wait", Go), (n) => (n === 0 ? Effect.void : new Refused({ why: "no" })))
    )
    const [node, codeless] = [yield* cluster.start({ workflows: [Holding] }), yield* cluster.start()]
    const answer = (runId: string, n: number) =>
      Effect.zipRight(node.control.signal(runId, Go, n), node.engine.resume(runId))
    const ends = {
      completed: answer("completed", 0),
      failed: answer("failed", 1),
      cancelled: codeless.engine.cancel("cancelled"),
      terminated: codeless.control.terminate("terminated")
    }
    for (const runId of [...Object.keys(ends), "gone", "last"])
      yield* node.engine.submit(Holding, null, { runId, quota: One })
    yield* codeless.engine.cancel("gone")
    for (const [runId, end] of Object.entries(ends)) {
      assert.deepEqual(yield* holdersOf(node), [runId])
      assert.equal(pendingOf(yield* node.engine.resume(runId))[0]?.kind, "signal")
      yield* end as Effect.Effect<unknown, unknown>
    }
    yield* cluster.until("the last run to hold the quota", holdersOf(node), ([runId]) => runId === "last")
  }
)

export const takeoverReturnsAttemptPermits = rule(
  "an attempt's permit comes back on takeover, and a run's survives it",
  function* (cluster) {
    const [calls, gate] = [new Calls(), new Gate()]
    const Inner = Quota.make("inner", { concurrency: 1 })
    const Job = workflow("job", (name) =>
      Step.run("work", Effect.zipLeft(calls.note(String(name)), name === "first" ? gate.pass : Effect.void), {
        quota: Inner
      })
    )
    const doomed = yield* cluster.start({ workflows: [Job] })
    yield* Effect.fork(doomed.engine.submit(Job, "first", { runId: "first", quota: One }))
    yield* gate.entered
    pendingOf(yield* doomed.engine.submit(Job, "by run", { runId: "by run", quota: One }))
    pendingOf(yield* doomed.engine.submit(Job, "by step", { runId: "by step" }))
    yield* cluster.settled
    yield* doomed.kill
    const node = yield* cluster.start({ workflows: [Job], worker: true })
    yield* cluster.when("the step to run again", () => gate.entries === 2)
    yield* gate.open
    yield* node.reaches("by run", "completed")
    assert.deepEqual(calls.log, ["first", "by step", "first", "by run"])
  }
)

export const idleKeysTakeNoSpace = rule("a key that nothing holds or waits for takes no space", function* (cluster) {
  const Both = Quota.make("both", { concurrency: 1, rate: { max: 5, per: "1 hour" } })
  const Job = workflow("job", (key) => Step.run("work", Effect.void, { quota: Both.for(String(key)) }))
  const node = yield* cluster.start({ workflows: [Job], worker: true })
  for (const key of range(3)) outputOf(yield* node.engine.submit(Job, key))
  assert.equal((yield* streamsOf(cluster, "quota")).length, 3, "Only the rates have anything to remember")
  yield* cluster.skip("1 hour")
  yield* cluster.until("the keys to be gone", streamsOf(cluster, "quota"), ({ length }) => length === 0)
})

export const forksCopyNoPermit = rule(
  "a fork has none of its original's permits, and returns none",
  function* (cluster) {
    const Holding = workflow("holding", () => Step.signal("wait", Go))
    const node = yield* cluster.start({ workflows: [Holding] })
    yield* node.engine.submit(Holding, null, { runId: "original", quota: One })
    yield* node.control.fork("original", { runId: "fork", at: (yield* node.query.get("original")).position })
    assert.deepEqual(
      pendingOf(yield* node.engine.resume("fork")).flatMap(({ quota }) => quota ?? []),
      ["one"]
    )
    yield* node.control.terminate("fork")
    assert.deepEqual(yield* holdersOf(node), ["original"])
  }
)

export const deadlocksAreRefused = rule(
  "a request that could deadlock with what is held around it is refused, whichever engine has seen the other order",
  function* (cluster) {
    const quotaOf = (name: unknown) => Quota.make(String(name), { concurrency: 5 })
    const Inner = workflow("inner", (name) => Step.run("work", Effect.void, { quota: quotaOf(name) }))
    const Outer = workflow("outer", (name) => Step.child("child", Inner, name))
    const [a, b] = [
      yield* cluster.start({ workflows: [Inner, Outer] }),
      yield* cluster.start({ workflows: [Inner, Outer] })
    ]
    outputOf(yield* a.engine.submit(Outer, "api", { quota: quotaOf("tenant") }))
    const reversed = stopOf(yield* b.engine.submit(Outer, "tenant", { quota: quotaOf("api") }), "failed")
    assert.match(reversed.error, /quota "tenant" could deadlock.*"api"/)
    const twice = stopOf(yield* b.engine.submit(Inner, "api", { quota: quotaOf("api") }), "failed")
    assert.match(twice.error, /quota "api" could deadlock.*holds it already/)
    yield* cluster.until("every permit to be back", holdersOf(a), ({ length }) => length === 0)
  }
)

export const badQuotasAreRefused = rule(
  "a bad quota or priority is refused by name, with nothing written",
  function* (cluster) {
    const Job = workflow("job", () => Effect.void)
    const { engine } = yield* cluster.start({ workflows: [Job] })
    const bad: ReadonlyArray<readonly [object, RegExp]> = [
      [{ quota: Quota.make("none", { concurrency: 0 }) }, /"none".*`concurrency`/],
      [{ quota: [One, Quota.make("never", { rate: { max: 1, per: 0 } })] }, /"never".*rate\.per/],
      [{ quota: One.for(undefined as never) }, /"one".*key/],
      [{ priority: 0 }, /`priority`/]
    ]
    for (const [options, naming] of bad) yield* refuses(engine.submit(Job, null, options), "InvalidInput", naming)
    assert.deepEqual([...(yield* streamsOf(cluster, "run")), ...(yield* streamsOf(cluster, "quota"))], [])
  }
)

export const priorityOrdersDueRuns = rule("a run of the first priority goes ahead of a backlog", function* (cluster) {
  const [calls, gate] = [new Calls(), new Gate()]
  const Job = workflow("job", (name) => Step.run("work", Effect.zipRight(calls.note(String(name)), gate.pass)))
  const client = yield* cluster.start({ workflows: [Job] })
  const queue = client.engine.submit(Job, "usual", { detach: true })
  // More than a worker takes at once.
  yield* Effect.replicateEffect(queue, 65, { concurrency: "unbounded" })
  yield* cluster.skip("1 second")
  yield* client.engine.submit(Job, "urgent", { detach: true, priority: 1 })
  yield* cluster.start({ workflows: [Job], worker: true })
  yield* cluster.when("the urgent run to start", () => calls.count("urgent") === 1)
})

export const spawnStartsOnce = rule(
  "a spawn starts one run, even across a crash, and that run outlives its starter",
  function* (cluster) {
    const Spawned = workflow("spawned", () => Step.signal("wait", Go))
    const Starter = workflow("starter", () => Step.spawn("start", Spawned, null))
    const doomed = yield* cluster.start({ workflows: [Starter, Spawned] })
    const trapped = doomed.link.stallAt("before", event("StepCompleted", "start"))
    yield* Effect.fork(doomed.engine.submit(Starter, null, { runId: "starter" }))
    yield* Effect.zipRight(trapped, doomed.kill)
    const node = yield* cluster.start({ workflows: [Starter, Spawned] })
    const runId = String(outputOf(yield* node.engine.resume("starter")))
    const { runs } = yield* node.query.list({ workflow: "spawned" })
    assert.deepEqual(
      runs.map((run) => [run.runId, run.parentRunId]),
      [[runId, undefined]]
    )
    yield* node.control.purge("starter")
    yield* node.control.signal(runId, Go, 7)
    assert.equal(outputOf(yield* node.engine.resume(runId)), 7)
  }
)
