/** What a run publishes can be read by anyone, and a sender can wait until its signal shows there. */
import { Signal, State, Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import assert from "node:assert/strict"
import { rule } from "../Cluster.ts"
import { countOf, Gate, Go, range, refuses, workflow } from "../Fixtures.ts"

const Total = State.make("total", Schema.Number)

/** Adds up so many signals, each in a step. */
const adding = (signals: number, beforeEach: Effect.Effect<unknown> = Effect.void) =>
  Effect.reduce(range(signals), 0, (total, index) =>
    Step.signal(`take-${index}`, Go).pipe(
      Effect.flatMap((amount) => Step.run(`add-${index}`, Effect.as(beforeEach, total + amount))),
      Effect.tap((sum) => Step.publish(Total, sum))
    )
  )

export const statesAreTheLatest = rule(
  "a state is the latest value, now or at an event, in a process with no code, and replay publishes nothing again",
  function* (cluster) {
    const Sum = workflow("sum", () => adding(3))
    const reader = yield* cluster.start()
    const first = yield* cluster.start({ workflows: [Sum] })
    yield* first.engine.submit(Sum, null, { runId: "r" })
    assert.deepEqual(yield* reader.query.state("r", Total), Option.none())
    for (const amount of [1, 2]) {
      yield* reader.control.signal("r", Go, amount)
      yield* (yield* cluster.start({ workflows: [Sum] })).engine.resume("r")
    }
    const history = yield* reader.history("r")
    const at = history.find(({ _tag }) => _tag === "StatePublished")?.position
    assert.deepEqual(yield* reader.query.state("r", Total), Option.some(3))
    assert.deepEqual(yield* reader.query.state("r", Total, { at }), Option.some(1))
    assert.equal(countOf(history, "StatePublished"), 2)
    yield* refuses(reader.query.state("missing", Total), "RunNotFound")
  }
)

export const statesCostLittle = rule("reading a state costs the same however long the run is", function* (cluster) {
  const Long = workflow("long", (steps) =>
    Effect.zipRight(
      Step.publish(Total, 1),
      Effect.forEach(range(steps as number), (index) => Step.run(`step-${index}`, Effect.void))
    )
  )
  const [writer, reader] = [yield* cluster.start({ workflows: [Long] }), yield* cluster.start()]
  const costs: Array<number> = []
  for (const steps of [4, 40]) {
    const { workflowRunId } = yield* writer.engine.submit(Long, steps)
    yield* cluster.settled
    const before = cluster.activity.recordsRead
    assert.deepEqual(yield* reader.query.state(workflowRunId, Total), Option.some(1))
    costs.push(cluster.activity.recordsRead - before)
  }
  assert.ok((costs[1] as number) <= Math.max(costs[0] as number, 20), `It read ${costs.join(" and then ")} records`)
})

export const sendersCanWait = rule(
  "a signal with `wait` answers once the run has reacted, though another branch is still at work",
  function* (cluster) {
    const [other, slow] = [new Gate(), new Gate()]
    const Sum = workflow("sum", (isBusy) =>
      Effect.all([adding(3, slow.pass), isBusy ? Step.run("other", other.pass) : Effect.void], { concurrency: 2 })
    )
    const sender = yield* cluster.start()
    const worker = yield* cluster.start({ workflows: [Sum], worker: true })
    yield* worker.engine.submit(Sum, true, { runId: "busy", detach: true })
    yield* worker.engine.submit(Sum, false, { runId: "paused" })
    const sendAndRead = (runId: string, amount: number, id?: string) =>
      Effect.zipRight(sender.control.signal(runId, Go, amount, { wait: true, id }), sender.query.state(runId, Total))
    const both = yield* Effect.fork(Effect.all([sendAndRead("busy", 1), sendAndRead("paused", 1)], { concurrency: 2 }))
    yield* cluster.when("both runs to be in the step that follows the signal", () => slow.entries === 2)
    yield* Effect.zipRight(cluster.settled, slow.open)
    assert.deepEqual(yield* Fiber.join(both), [Option.some(1), Option.some(1)])
    for (const runId of ["busy", "paused"]) {
      assert.deepEqual(yield* sendAndRead(runId, 2, "twice"), Option.some(3))
      assert.deepEqual(yield* sendAndRead(runId, 2, "twice"), Option.some(3))
      assert.deepEqual(yield* sendAndRead(runId, 4), Option.some(7))
    }
  }
)

export const waitingSendersHearOfFailure = rule(
  "a signal with `wait` fails if its payload is rejected, or the run ends without taking it",
  function* (cluster) {
    const Sum = workflow("sum", () => adding(1))
    const sender = yield* cluster.start()
    const worker = yield* cluster.start({ workflows: [Sum], worker: true })
    yield* worker.engine.submit(Sum, null, { runId: "r" })
    const unfit = sender.control.signal("r", "go", "text", { wait: true, id: "unfit" })
    yield* Effect.repeatN(refuses(unfit, "SignalRejected", /number/), 1)
    const unwanted = sender.control.signal("r", Signal.make("unwanted"), null, { wait: true })
    const waiting = yield* Effect.fork(refuses(unwanted, "RunEnded", /completed/))
    yield* cluster.until("the signal", sender.history("r"), (events) => countOf(events, "SignalReceived") === 3)
    yield* sender.control.signal("r", Go, 1, { wait: true })
    yield* Fiber.join(waiting)
  }
)
