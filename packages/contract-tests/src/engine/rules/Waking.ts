/** Signals, timers and children's ends lead to progress, whenever they arrive. */
import { Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import assert from "node:assert/strict"
import { rule } from "../Cluster.ts"
import { Calls, countOf, event, Gate, Go, outputOf, range, Refused, stopOf, waitsOf, workflow } from "../Fixtures.ts"

const Twice = workflow("twice", () => Effect.all([Step.signal("first", Go), Step.signal("second", Go)]))

export const signalsQueue = rule("signals are kept until they are awaited, and arrive in order", function* (cluster) {
  const { engine, control } = yield* cluster.start({ workflows: [Twice] })
  yield* engine.submit(Twice, null, { runId: "r", detach: true })
  for (const payload of [1, 2, 3]) yield* control.signal("r", Go, payload)
  assert.deepEqual(outputOf(yield* engine.resume("r")), [1, 2])
})

export const signalIdCountsOnce = rule("a signal with a repeated id counts once", function* (cluster) {
  const { engine, control } = yield* cluster.start({ workflows: [Twice] })
  yield* engine.submit(Twice, null, { runId: "r" })
  for (const _ of range(2)) {
    yield* control.signal("r", Go, 1, { id: "same" })
    assert.deepEqual(waitsOf(yield* engine.resume("r")), ["second"])
  }
})

export const keysMatch = rule("a late or repeated approval cannot approve the next thing", function* (cluster) {
  const Actions = workflow("actions", () => Effect.forEach(["7", "8"], (key) => Step.signal(key, Go, { key })))
  const { engine, control } = yield* cluster.start({ workflows: [Actions] })
  yield* engine.submit(Actions, null, { runId: "r" })
  for (const key of ["7", "7", undefined]) yield* control.signal("r", Go, 7, { key })
  assert.deepEqual(waitsOf(yield* engine.resume("r")), ["8"])
  yield* control.signal("r", Go, 8, { key: "8" })
  assert.deepEqual(outputOf(yield* engine.resume("r")), [7, 8])
})

export const badPayloadIsRejected = rule(
  "a payload that does not decode is recorded as rejected, and the wait goes on",
  function* (cluster) {
    const { engine, control, history } = yield* cluster.start({ workflows: [Twice] })
    yield* engine.submit(Twice, null, { runId: "r" })
    for (const payload of ["one", 1, 2]) yield* control.signal("r", "go", payload)
    assert.deepEqual(outputOf(yield* engine.resume("r")), [1, 2])
    assert.equal(countOf(yield* history("r"), "SignalRejected"), 1)
  }
)

export const signalAtThePause = rule(
  "a signal that arrives just before or after a pause is not lost",
  function* (cluster) {
    const Once = workflow("once", () => Step.signal("wait", Go))
    const sender = yield* cluster.start({ workflows: [Once], worker: true })
    for (const moment of ["before", "after"] as const) {
      const owner = yield* cluster.start({ workflows: [Once] })
      const stalled = owner.link.stallAt(moment, event("RunPaused"))
      yield* Effect.fork(owner.engine.submit(Once, null, { runId: moment }))
      yield* stalled
      yield* sender.control.signal(moment, Go, 1)
      owner.link.release()
      yield* sender.reaches(moment, "completed")
    }
  }
)

export const resumeAtThePause = rule(
  "resume answers with a turn that looked at the run after the call",
  function* (cluster) {
    const Nap = workflow("nap", () => Effect.as(Step.sleep("nap", "1 second"), "awake"))
    const owner = yield* cluster.start({ workflows: [Nap] })
    const other = yield* cluster.start({ workflows: [Nap] })
    const stalled = owner.link.stallAt("before", event("RunPaused"))
    yield* Effect.fork(owner.engine.submit(Nap, null, { runId: "r" }))
    yield* Effect.zipRight(stalled, cluster.skip("1 second"))
    const resuming = yield* Effect.fork(other.engine.resume("r"))
    yield* cluster.settled
    owner.link.release()
    assert.equal(outputOf(yield* Fiber.join(resuming)), "awake")
  }
)

export const signalRacesTimer = rule(
  "of a signal and a timer the earlier wins, and the other wait is released",
  function* (cluster) {
    const Race = workflow("race", () =>
      Effect.race(Step.signal("ask", Go), Effect.as(Step.sleep("nap", "1 hour"), "late"))
    )
    const Limited = workflow("limited", () =>
      Effect.map(
        Step.signal("ask", Go, { timeout: "1 hour" }),
        Option.getOrElse(() => "late")
      )
    )
    const { engine, control, query } = yield* cluster.start({ workflows: [Race, Limited] })
    for (const racing of [Race, Limited]) {
      for (const [minutes, winner] of [
        [59, 1],
        [61, "late"]
      ] as const) {
        const runId = (yield* engine.submit(racing, null)).workflowRunId
        yield* cluster.skip(minutes * 60_000)
        yield* control.signal(runId, Go, 1)
        yield* cluster.skip("1 day")
        assert.equal(outputOf(yield* engine.resume(runId)), winner)
        const { pending, dueAt, steps } = yield* query.get(runId)
        assert.deepEqual([pending, dueAt, steps.filter(({ status }) => status === "waiting")], [[], undefined, []])
      }
    }
  }
)

export const branchesAreIndependent = rule(
  "a long step holds back neither a timer nor a signal, and no pause aborts it",
  function* (cluster) {
    const [calls, gate] = [new Calls(), new Gate()]
    const waits = Effect.all([
      Step.sleep("nap", "1 second"),
      calls.step("woke"),
      Step.signal("ask", Go),
      calls.step("heard")
    ])
    const Busy = workflow("busy", () => Effect.all([Step.run("long", gate.pass), waits], { concurrency: 2 }))
    const owner = yield* cluster.start({ workflows: [Busy] })
    const other = yield* cluster.start()
    const caller = yield* Effect.fork(owner.engine.submit(Busy, null, { runId: "r" }))
    yield* Effect.all([gate.entered, cluster.settled, cluster.skip("1 second")])
    yield* cluster.when("the timer's branch", () => calls.count("woke") === 1)
    yield* other.control.signal("r", Go, 1)
    yield* cluster.when("the signal's branch", () => calls.count("heard") === 1)
    yield* gate.open
    outputOf(yield* Fiber.join(caller))
    assert.deepEqual([gate.entries, gate.interruptions], [1, 0])
  }
)

export const workerFiresTimers = rule(
  "a worker wakes a run when its timer is due, and not before",
  function* (cluster) {
    const Nap = workflow("nap", () => Step.sleep("nap", "30 days"))
    const first = yield* cluster.start({ workflows: [Nap] })
    yield* first.engine.submit(Nap, null, { runId: "r" })
    yield* first.stop
    const node = yield* cluster.start({ workflows: [Nap], worker: true })
    yield* Effect.all([cluster.skip(30 * 86_400_000 - 1), cluster.settled])
    assert.equal((yield* node.query.get("r")).turn, 1)
    yield* cluster.skip(1)
    yield* node.reaches("r", "completed")
  }
)

const Leaf = workflow("leaf", () =>
  Effect.filterOrFail(
    Step.signal("wait", Go),
    (n) => n > 0,
    () => new Refused({ why: "not positive" })
  )
)
const Middle = workflow("middle", () => Step.child("leaf", Leaf, null))
const Top = workflow("top", () => Step.child("middle", Middle, null))

export const childWakesParent = rule("a child's output or typed error resumes its ancestors", function* (cluster) {
  const { engine, control, query } = yield* cluster.start({ workflows: [Top, Middle, Leaf] })
  const finish = (runId: string, payload: number) =>
    Effect.gen(function* () {
      assert.deepEqual(waitsOf(yield* engine.submit(Top, null, { runId })), ["middle"])
      const [middle] = yield* query.children(runId)
      const [leaf] = yield* query.children(middle!.runId)
      assert.deepEqual(
        [leaf?.workflow, leaf?.status, leaf?.parentRunId, leaf?.rootRunId],
        ["leaf", "paused", middle?.runId, runId]
      )
      yield* control.signal(leaf!.runId, Go, payload)
      yield* engine.resume(leaf!.runId)
      return yield* query.get(runId)
    })
  assert.equal((yield* finish("good", 3)).output, 3)
  assert.equal((yield* finish("bad", -1)).status, "failed")
  assert.ok(stopOf(yield* engine.resume("bad"), "failed").failure instanceof Refused)
})

export const childEndSurvivesCrash = rule(
  "a parent wakes although the process died as its child ended",
  function* (cluster) {
    const workflows = [Middle, Leaf]
    const a = yield* cluster.start({ workflows })
    yield* a.engine.submit(Middle, null, { runId: "r" })
    const [leaf] = (yield* a.query.get("r")).children
    const stalled = a.link.stallAt("after", event("RunCompleted"))
    yield* a.control.signal(leaf!, Go, 3)
    yield* Effect.fork(a.engine.resume(leaf!))
    yield* Effect.all([stalled, a.kill, cluster.skip("1 minute")])
    const b = yield* cluster.start({ workflows, worker: true })
    assert.equal((yield* b.reaches("r", "completed")).output, 3)
  }
)
