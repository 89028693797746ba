/** When a body with nested waits lets its run pause. */
import { Step } from "@runfold/core"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import assert from "node:assert/strict"
import { rule } from "../Cluster.ts"
import { Gate, Go, outputOf, waitsOf, workflow } from "../Fixtures.ts"

type Work = Effect.Effect<unknown>

const WAYS_TO_AWAIT: Record<string, (work: Work) => Work> = {
  disconnected: Effect.disconnect,
  scoped: (work) => Effect.scoped(Effect.flatMap(Effect.forkScoped(work), Fiber.join)),
  daemon: (work) => Effect.flatMap(Effect.forkDaemon(work), Fiber.join),
  deferred: (work) =>
    Effect.flatMap(Deferred.make<unknown>(), (done) => {
      Effect.runFork(Effect.intoDeferred(work, done))
      return Deferred.await(done)
    })
}

export const workKeepsTheTurn = rule("a body at work beside a nested wait is not interrupted", function* (cluster) {
  for (const [name, awaiting] of Object.entries(WAYS_TO_AWAIT)) {
    const gate = new Gate()
    const body = Effect.zipRight(Effect.fork(Step.signal("wait", Go)), awaiting(gate.pass))
    const Busy = workflow(name, () => Step.run("outer", Effect.as(body, "done")))
    const { engine } = yield* cluster.start({ workflows: [Busy] })
    const submitted = yield* Effect.fork(engine.submit(Busy, null))
    yield* gate.entered
    yield* cluster.settled
    yield* gate.open
    assert.deepEqual([name, outputOf(yield* submitted), gate.entries, gate.interruptions], [name, "done", 1, 0])
  }
})

export const joinedWaitPauses = rule("a body pauses once all its fibers wait for nested steps", function* (cluster) {
  const gate = new Gate()
  const body = Effect.gen(function* () {
    const waiting = yield* Effect.fork(Step.signal("wait", Go))
    yield* Fiber.join(yield* Effect.fork(gate.pass))
    return yield* Fiber.join(waiting)
  })
  const Joining = workflow("joining", () => Step.run("outer", body))
  const { engine, control } = yield* cluster.start({ workflows: [Joining] })
  const submitted = yield* Effect.fork(engine.submit(Joining, null, { runId: "r" }))
  yield* gate.entered
  yield* cluster.settled
  yield* gate.open
  assert.deepEqual(waitsOf(yield* submitted), ["outer/wait"])
  yield* control.signal("r", Go, 7)
  assert.equal(outputOf(yield* engine.resume("r")), 7)
})
