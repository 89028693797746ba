import { Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import assert from "node:assert/strict"
import type { Cluster } from "./Cluster.ts"
import { countOf, Gate, range, workflow } from "./Fixtures.ts"

/** Cancels runs just as their last step ends, and checks each ending. Yields for each whether the cancel won. */
export const raceCancels = (cluster: Cluster, times: number): Effect.Effect<Array<boolean>, unknown, Scope.Scope> =>
  Effect.gen(function* () {
    const gates = range(times).map(() => new Gate())
    const Racing = workflow("racing", (index) => Step.run("last", gates[index as number]!.pass))
    const [owner, other] = [yield* cluster.start({ workflows: [Racing] }), yield* cluster.start()]
    const race = (gate: Gate, index: number) =>
      Effect.gen(function* () {
        const runId = `r${index}`
        const caller = yield* Effect.fork(owner.engine.submit(Racing, index, { runId }))
        yield* gate.entered
        // One side or the other gets a head start of a few store calls. A store in memory answers without yielding.
        const lead = (index % 8) - 4
        const lag = (calls: number) =>
          Effect.forEach(range(calls), () => Effect.zipRight(other.query.get(runId), Effect.yieldNow()))
        const cancel = Effect.zipRight(lag(lead), (index % 3 ? other : owner).engine.cancel(runId))
        const [{ cancelled }] = yield* Effect.all([cancel, Effect.zipRight(lag(-lead), gate.open)], { concurrency: 2 })
        const { success } = yield* Fiber.join(caller)
        const events = yield* other.history(runId)
        assert.equal(countOf(events, "RunCompleted", "RunFailed", "RunCancelled", "RunTerminated"), 1)
        assert.deepEqual([events.at(-1)?._tag, success], [cancelled ? "RunCancelled" : "RunCompleted", !cancelled])
        return cancelled
      })
    return yield* Effect.forEach(gates, race, { concurrency: 8 })
  })
