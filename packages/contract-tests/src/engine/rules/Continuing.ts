/** Runs that live long: generations, timers for a date, and wakes that cost only what is new. */
import { Step, type StepError, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Stream from "effect/Stream"
import assert from "node:assert/strict"
import { rule, START } from "../Cluster.ts"
import {
  Calls,
  countOf,
  event,
  Go,
  outputOf,
  pendingOf,
  range,
  Refused,
  stopOf,
  waitsOf,
  workflow
} from "../Fixtures.ts"

type Run<A> = (input: A, again: (next: A) => Effect.Effect<never>) => Effect.Effect<unknown, Refused | StepError>

const looping = <A>(run: Run<A>) => {
  const self: ReturnType<typeof workflow> = workflow("loop", (input) =>
    run(input as A, (next) => Workflow.continueAsNew(self, next))
  )
  return self
}

/** Takes one signal in each generation, and answers with all of them once it has this many. */
const collecting = (count: number) =>
  looping<Array<number>>((taken, again) =>
    Effect.flatMap(Step.signal("wait", Go), (got) =>
      taken.length + 1 < count ? again([...taken, got]) : Effect.succeed([...taken, got])
    )
  )

export const generationsAreOneRun = rule(
  "generations share an id and a history, but no key or compensation, and a parent sees only the last end",
  function* (cluster) {
    const calls = new Calls()
    const keys = new Set<string>()
    const Loop = looping<number>((round, again) =>
      Effect.gen(function* () {
        yield* Step.run("work", ({ idempotencyKey }) => Effect.sync(() => void keys.add(idempotencyKey)), {
          compensate: () => calls.note(`undo ${round}`)
        })
        return yield* round < 3 ? again(round + 1) : new Refused({ why: `round ${round}` })
      })
    )
    const Parent = workflow("parent", () => Step.child("loop", Loop, 1))
    const { engine, query, history } = yield* cluster.start({ workflows: [Parent, Loop] })
    const { failure } = stopOf(yield* engine.submit(Parent, null, { runId: "top" }), "failed")
    assert.deepEqual([failure?.why, keys.size, calls.log], ["round 3", 3, ["undo 3"]])
    const [childRunId = ""] = (yield* query.get("top")).children
    const events = yield* history(childRunId)
    assert.deepEqual([countOf(events, "RunContinued"), countOf(events, "RunFailed")], [2, 1])
    assert.equal((yield* query.get(childRunId)).generation, 3)
    // A caller that repeats its submit gives the first input, whatever the run has gone on with.
    yield* engine.submit(Loop, 1, { runId: "r" })
    assert.equal(stopOf(yield* engine.submit(Loop, 1, { runId: "r" }), "failed").failure?.why, "round 3")
  }
)

export const signalsCrossGenerations = rule(
  "no signal is lost or taken twice across a continuation, whenever it arrives or the process dies",
  function* (cluster) {
    const workflows = [collecting(4)]
    const other = yield* cluster.start({ workflows })
    for (const moment of ["before", "after"] as const) {
      for (const dies of [false, true]) {
        const runId = `${moment}-${dies}`
        const send = (value: number) => other.control.signal(runId, Go, value, { id: `signal-${value}` })
        const owner = yield* cluster.start({ workflows })
        yield* Effect.all([owner.engine.submit("loop", [], { runId }), send(1), send(2)])
        // A short log is read whole, and a longer one from its latest generation.
        if (dies) yield* Effect.repeatN(send(2), 12)
        const stalled = owner.link.stallAt(moment, event("RunContinued"))
        const turn = yield* Effect.fork(owner.engine.resume(runId))
        yield* Effect.all([stalled, send(3), send(1)])
        yield* dies ? owner.kill : Effect.sync(() => owner.link.release())
        yield* Fiber.await(turn)
        assert.deepEqual(waitsOf(yield* other.engine.resume(runId)), ["wait"])
        yield* Effect.all([send(2), send(4)])
        const last = yield* cluster.start({ workflows })
        assert.deepEqual(outputOf(yield* last.engine.resume(runId)), [1, 2, 3, 4], runId)
      }
    }
  }
)

export const loadsOneGeneration = rule(
  "a load reads no more of a late generation than of an early one",
  function* (cluster) {
    const Loop = looping<number>((left, again) => (left > 0 ? again(left - 1) : Step.signal("wait", Go)))
    const writer = yield* cluster.start({ workflows: [Loop] })
    const recordsOf = (generations: number) =>
      Effect.gen(function* () {
        const runId = `of-${generations}`
        yield* writer.engine.submit(Loop, generations, { runId })
        yield* writer.control.signal(runId, Go, 7)
        const { engine } = yield* cluster.start({ workflows: [Loop] })
        const before = cluster.activity.recordsRead
        assert.equal(outputOf(yield* engine.resume(runId)), 7)
        return cluster.activity.recordsRead - before
      })
    const [early, late] = [yield* recordsOf(8), yield* recordsOf(24)]
    assert.ok(late <= early, `${late} records against ${early}`)
  }
)

export const leftChildrenStayInTheTree = rule(
  "a child that a generation has left is stopped, and is still followed, listed and purged with its tree",
  function* (cluster) {
    const Child = workflow("child", () => Step.signal("wait", Go))
    const Loop = looping<boolean>((isFirst, again) =>
      isFirst
        ? Effect.zipRight(Effect.raceFirst(Step.child("child", Child, null), Step.signal("wait", Go)), again(false))
        : Effect.succeed("done")
    )
    const { engine, control, query, reaches } = yield* cluster.start({ workflows: [Loop, Child], worker: true })
    yield* Effect.all([
      engine.submit(Loop, true, { runId: "r" }),
      control.signal("r", Go, 1),
      reaches("r", "completed")
    ])
    const runId = (yield* query.children("r"))[0]?.runId ?? ""
    yield* reaches(runId, "cancelled")
    const events = [...(yield* Stream.runCollect(query.events("r", { follow: false })))]
    assert.ok(events.some((found) => found.runId === runId && found.event._tag === "RunCancelled"))
    yield* control.purge("r")
    assert.deepEqual((yield* query.list()).runs, [])
  }
)

export const sleepsUntilADate = rule(
  "a timer for a date wakes at that time, and at once if it has passed",
  function* (cluster) {
    const due = START + 40 * 86_400_000
    const W = workflow("w", () =>
      Effect.all([Step.sleepUntil("past", START - 1), Step.sleepUntil("due", new Date(due))])
    )
    const first = yield* cluster.start({ workflows: [W] })
    const waits = pendingOf(yield* first.engine.submit(W, null, { runId: "r" }))
    assert.deepEqual(waits, [{ stepId: "due", kind: "sleep", dueAt: due }])
    const { status, reaches } = yield* cluster.start({ workflows: [W], worker: true })
    yield* Effect.all([cluster.skip(due - START - 1), cluster.settled])
    assert.equal(yield* status("r"), "paused")
    yield* Effect.all([cluster.skip(1), reaches("r", "completed")])
  }
)

const WAITS = 12

const summing = (onStart: () => unknown) =>
  workflow("w", () =>
    Effect.zipRight(
      Effect.sync(onStart),
      Effect.reduce(range(WAITS), 0, (sum, index) => Effect.map(Step.signal(`wait-${index}`, Go), (got) => sum + got))
    )
  )

export const wakesReadOnlyTheTail = rule(
  "a wake reads and replays only what is new, also when two engines take turns",
  function* (cluster) {
    let starts = 0
    const start = cluster.start({ workflows: [summing(() => starts++)], warmRuns: 10 })
    const [a, b] = [yield* start, yield* start]
    yield* a.engine.submit("w", null, { runId: "r" })
    const records: Array<number> = []
    for (const index of range(WAITS)) {
      yield* a.control.signal("r", Go, index)
      const before = cluster.activity.recordsRead
      yield* (index % 2 === 0 ? b : a).engine.resume("r")
      records.push(cluster.activity.recordsRead - before)
    }
    assert.deepEqual([yield* a.query.result("r"), starts], [66, 2])
    assert.ok((records.at(-1) ?? 0) <= (records[2] ?? 0), `Records read at each wake: ${records.join()}`)
  }
)

export const warmRunsFollowTheLog = rule(
  "a run that was kept in memory follows an evict or a purge that another engine has made",
  function* (cluster) {
    let drawn = 0
    const draw = Effect.sync(() => ++drawn)
    const W = workflow("w", () => Effect.zipLeft(Step.run("draw", draw), Step.signal("wait", Go)))
    const start = cluster.start({ workflows: [W], warmRuns: 10 })
    const [warm, other] = [yield* start, yield* start]
    const finish = (runId: string) => Effect.zipRight(other.control.signal(runId, Go, 1), warm.engine.resume(runId))
    yield* Effect.all([warm.engine.submit(W, null, { runId: "evicted" }), other.control.evict("evicted", "draw")])
    assert.equal(outputOf(yield* finish("evicted")), 2)
    yield* Effect.all([warm.engine.submit(W, null, { runId: "r" }), other.engine.cancel("r"), other.control.purge("r")])
    yield* other.engine.submit(W, null, { runId: "r" })
    assert.equal(outputOf(yield* finish("r")), 4)
  }
)
