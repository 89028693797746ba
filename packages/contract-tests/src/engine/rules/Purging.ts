/** A purge that races a resume. One of them wins whole, wherever they meet. */
import { type EventStoreService, Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import assert from "node:assert/strict"
import { type Cluster, type Node, rule } from "../Cluster.ts"
import { Gate, Go, outputOf, stopOf, workflow } from "../Fixtures.ts"

/** Workflows that fail until `state.isMended`. */
const breakable = () => {
  const state = { isMended: false }
  const flaky = Step.run(
    "flaky",
    Effect.suspend(() => (state.isMended ? Effect.succeed(null) : Effect.dieMessage("A bug")))
  )
  const Quick = workflow("quick", () => Effect.succeed(null))
  const Alone = workflow("alone", () => flaky)
  const Parent = workflow("parent", () => Effect.zipRight(Step.child("quick", Quick, null), flaky))
  const Late = workflow("late", () => Effect.zipRight(Step.signal("wait", Go), flaky))
  // A defect leaves the child `late` running, so this run never sees it end.
  const Leaving = workflow("leaving", () =>
    Effect.gen(function* () {
      yield* Step.child("quick", Quick, null)
      const crashing = Effect.zipRight(Step.signal("wait", Go), flaky)
      return yield* Effect.all([Step.child("late", Late, null), crashing], { concurrency: 2, discard: true })
    })
  )
  const Tolerant = workflow("tolerant", () => Effect.orElseSucceed(Step.child("alone", Alone, null), () => null))
  return { state, workflows: [Quick, Alone, Parent, Late, Leaving, Tolerant] }
}

/** Holds a store's call number `call` at the gate. */
const holding = (call: number, gate: Gate) => (store: EventStoreService) => {
  let calls = 0
  const before = Effect.suspend(() => (++calls === call ? gate.pass : Effect.void))
  return {
    ...store,
    append: (request) => Effect.zipRight(before, store.append(request)),
    read: (streamId, options) => Effect.zipRight(before, store.read(streamId, options)),
    remove: (stream) => Effect.zipRight(before, store.remove(stream))
  } satisfies EventStoreService
}

/** Resumes a run before each store call of a purge by age in turn. `fail` makes the tree `r`, and yields that run. */
const race = (cluster: Cluster, fail: (node: Node) => Effect.Effect<string, unknown>) =>
  Effect.gen(function* () {
    const { state, workflows } = breakable()
    const operator = yield* cluster.start({ workflows })
    const { engine, control, query } = operator
    const runIds = Effect.map(query.list(), ({ runs }) => runs.map(({ runId }) => runId).sort())
    for (let call = 1; ; call++) {
      state.isMended = false
      const failed = yield* fail(operator)
      const tree = yield* runIds
      state.isMended = true
      yield* cluster.skip("1 hour")
      const gate = new Gate()
      const purger = yield* cluster.start({ through: holding(call, gate) })
      const purge = yield* Effect.fork(purger.control.purge({ endedBefore: cluster.clock.now }))
      yield* Effect.raceFirst(gate.entered, Fiber.await(purge))
      const resumed = yield* Effect.either(engine.resume(failed))
      const { purged } = yield* Effect.zipRight(gate.open, Fiber.join(purge))
      if (Either.isRight(resumed)) {
        assert.deepEqual([purged, yield* runIds], [[], tree], `A run that was resumed at call ${call} is purged`)
        outputOf(yield* engine.resume("r"))
        yield* control.purge("r")
      } else {
        assert.match(resumed.left._tag, /RunRefused|RunNotFound/)
        assert.deepEqual([purged, yield* runIds], [["r"], []])
      }
      yield* purger.kill
      if (gate.entries === 0) return
    }
  })

export const resumedRunIsKept = rule(
  "a purge by age keeps a run that is resumed meanwhile, with or without children",
  function* (cluster) {
    for (const name of ["alone", "parent"]) {
      yield* race(cluster, ({ engine }) => Effect.as(engine.submit(name, null, { runId: "r" }), "r"))
    }
  }
)

export const resumedDescendantIsKept = rule(
  "a purge by age keeps the whole tree of a descendant that is resumed meanwhile",
  function* (cluster) {
    yield* race(cluster, ({ engine, control, query }) =>
      Effect.gen(function* () {
        const fails = (runId: string) =>
          Effect.map(Effect.zipRight(control.signal(runId, Go, 1), engine.resume(runId)), (result) =>
            stopOf(result, "failed")
          )
        yield* engine.submit("leaving", null, { runId: "r" })
        const { runId } = (yield* query.children("r")).find(({ status }) => status === "paused")!
        return yield* Effect.as(Effect.all([fails("r"), fails(runId)]), runId)
      })
    )
    yield* race(cluster, ({ engine, query }) =>
      engine.submit("tolerant", null, { runId: "r" }).pipe(
        Effect.zipRight(query.children("r")),
        Effect.map(([failed]) => failed!.runId)
      )
    )
  }
)
