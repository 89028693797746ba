import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, Step, Workflow, WorkflowEngine } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"

const LEASE_MS = 3_600_000

it("gets on with a run when every append takes longer than the lease", async () => {
  let now = 0
  let appends = 0
  const clock = Object.assign(Clock.make(), { unsafeCurrentTimeMillis: () => now })
  const slowStore = Layer.effect(
    EventStore,
    Effect.map(EventStore, (store) => ({
      ...store,
      append: (request) =>
        Effect.suspend(() => {
          now += 2.5 * LEASE_MS
          return ++appends < 100 ? store.append(request) : Effect.dieMessage("The turn does nothing but renew")
        })
    }))
  )
  const workflow = Workflow.make({
    name: "slow",
    version: "1",
    input: Schema.Void,
    output: Schema.Number,
    run: () => Effect.zipWith(Step.run("a", Effect.succeed(1)), Step.run("b", Effect.succeed(2)), (a, b) => a + b)
  })
  const layer = InProcessWorkflowEngine.layer({ workflows: [workflow], leaseDuration: LEASE_MS }).pipe(
    Layer.provide(Layer.provide(slowStore, MemoryStore.layer()))
  )
  const submit = Effect.flatMap(WorkflowEngine, (engine) => engine.submit(workflow, undefined))
  expect(await Effect.runPromise(Effect.withClock(Effect.provide(submit, layer), clock))).toMatchObject({ output: 3 })
})
