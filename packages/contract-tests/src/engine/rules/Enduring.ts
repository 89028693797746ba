/** A step that hangs, blocks its process or kills it does no harm beyond its own run. */
import { Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import assert from "node:assert/strict"
import type { Link } from "../../rig/Link.ts"
import { type Cluster, LEASE_MS, rule } from "../Cluster.ts"
import { event, Gate, stopOf, workflow } from "../Fixtures.ts"

export const timeoutNeedsNoStore = rule("a step times out while the store is down or silent", function* (cluster) {
  for (const outage of ["all", "none"] as const) {
    const gate = new Gate()
    const Slow = workflow("slow", () => Step.run("slow", gate.pass, { timeout: 100 }))
    const { engine, link } = yield* cluster.start({ workflows: [Slow] })
    const stalled = link.stallAt("before", event("StepStarted"))
    const caller = yield* Effect.fork(engine.submit(Slow, null))
    yield* Effect.all([gate.entered, stalled])
    link.outage = outage
    if (outage === "all") link.release()
    yield* cluster.skip(101)
    yield* cluster.when("the body to be interrupted", () => gate.interruptions === 1)
    link.outage = "none"
    link.release()
    assert.equal(stopOf(yield* Fiber.join(caller), "failed").cause.name, "StepTimedOut")
  }
})

/** Replaces each worker that the poison step kills. The healthy steps end only while the poison step is not running. */
const outliveCrashes = Effect.fnUntraced(function* (cluster: Cluster, asChildren: boolean) {
  let [poison, slow] = [new Gate(), new Gate()]
  const body = (name: unknown) => Effect.suspend(() => (name === "poison" ? poison : slow).pass)
  const Job = workflow("job", (name) => Step.run("work", body(name)))
  const names = ["a", "b", "poison", "c", "d"]
  const children = names.map((name) => Effect.ignore(Step.child(name, Job, name)))
  const Parent = workflow("parent", () => Effect.asVoid(Effect.all(children, { concurrency: "unbounded" })))
  const options = { workflows: [Job, Parent], limits: { maxTakeovers: 4 } }
  const { engine, query } = yield* cluster.start(options)
  if (asChildren) yield* engine.submit(Parent, null, { detach: true })
  else for (const name of names) yield* engine.submit(Job, name, { detach: true })

  let worker = yield* cluster.start({ ...options, worker: true })
  const round = Effect.gen(function* () {
    yield* cluster.activity.quietFor(4)
    const running = slow
    if (poison.entries > 0) {
      yield* worker.kill
      poison = new Gate()
      worker = yield* cluster.start({ ...options, worker: true })
    } else {
      slow = new Gate()
      yield* running.open
    }
    return (yield* query.list({ status: ["pending", "running", "paused"] })).runs.length
  })
  yield* cluster.when("every step to start", () => poison.entries + slow.entries === names.length)
  yield* cluster.until("every run to end", round, (open) => open === 0)
  const runs = yield* Effect.forEach((yield* query.list()).runs, ({ runId }) => query.get(runId))
  const others = runs.filter(({ status }) => status !== "completed")
  assert.deepEqual(
    others.map(({ input, status, error }) => [input, status, error?.name]),
    [["poison", "failed", "LimitExceeded"]]
  )
})

export const onlyGuiltyRunFails = rule("a step that kills its worker fails no run beside its own", function* (cluster) {
  yield* outliveCrashes(cluster, false)
})

export const onlyGuiltyChildFails = rule(
  "a child that kills its worker fails neither its siblings nor its parent",
  function* (cluster) {
    yield* outliveCrashes(cluster, true)
  }
)

export const leaseGrows = rule(
  "a step that blocks its process for two leases has its result recorded, with two workers up",
  function* (cluster) {
    const blocked: Array<{ readonly link: Link; readonly gate: Gate }> = []
    const startWorker = Effect.gen(function* () {
      const block = Effect.suspend(() => {
        const gate = new Gate()
        link.stall()
        blocked.push({ link, gate })
        return gate.pass
      })
      const node = yield* cluster.start({ workflows: [workflow("w", () => Step.run("block", block))], worker: true })
      const link: Link = node.link
      return node
    })
    const [first, { query }] = yield* Effect.all([startWorker, cluster.start(), startWorker])
    yield* Effect.fork(first.engine.submit("w", null, { runId: "r", detach: true }))
    for (let attempt = 0; ; attempt++) {
      const look = Effect.option(query.get("r"))
      const hasEnded = (run: Effect.Effect.Success<typeof look>) => run._tag === "Some" && "endedAt" in run.value
      yield* cluster.until("the step to start, or the run to end", look, (run) => hasEnded(run) || attempt in blocked)
      const current = blocked[attempt]
      if (current === undefined) break
      assert.ok(attempt < 4, "The step has succeeded four times, and is run yet again")
      yield* Effect.all([cluster.skip(2 * LEASE_MS + 1), cluster.settled, current.gate.open])
      current.link.release()
    }
    assert.equal((yield* query.get("r")).status, "completed")
  }
)
