/** Senders on connections of their own race the owner for one run's row. */
import { it } from "@effect/vitest"
import { PostgresStore } from "@runfold/adapter-postgres"
import {
  InProcessWorkflowEngine,
  RunControl,
  RunQuery,
  Signal,
  Step,
  Worker,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import { Context, Effect, Fiber, Layer, Stream } from "effect"
import { beforeAll, describe, expect } from "vitest"
import { hasPostgres, startPostgres, uniqueName } from "./support/postgres.ts"

const FLOOD = 4000
const HANDLED = 20

describe.runIf(hasPostgres())("a flood of signals on PostgreSQL", () => {
  let postgres
  beforeAll(async () => (postgres = await startPostgres()).close)

  it.scopedLive("from 16 senders keeps the run neither from handling them nor from being cancelled", () =>
    Effect.gen(function* () {
      const schema = uniqueName()
      const start = (layer) =>
        Effect.map(Layer.build(Layer.provide(layer, PostgresStore.layer({ url: postgres.url, schema }))), (all) => ({
          ...Context.get(all, WorkflowEngine),
          ...Context.get(all, RunControl),
          ...Context.get(all, RunQuery)
        }))
      const Go = Signal.make("go")
      const isUnderWay = yield* Effect.makeLatch()
      const Inbox = Workflow.make({
        name: "inbox",
        version: "1",
        run: () =>
          Effect.gen(function* () {
            for (let n = 1; ; n++) {
              yield* Step.signal(`wait-${n}`, Go)
              yield* Step.run(`handle-${n}`, n === HANDLED ? isUnderWay.open : Effect.void)
            }
          })
      })
      const engine = InProcessWorkflowEngine.layer({ workflows: [Inbox] })
      const owner = yield* start(Layer.provideMerge(Worker.layer(), engine))
      const senders = yield* Effect.replicateEffect(start(InProcessWorkflowEngine.layer()), 16)
      yield* owner.submit(Inbox, null, { runId: "r" })

      let [sent, accepted] = [0, 0]
      const send = (sender) =>
        Effect.whileLoop({
          while: () => sent++ < FLOOD,
          body: () => sender.signal("r", Go, null),
          step: () => accepted++
        }).pipe(Effect.catchTag("RunEnded", () => Effect.void))
      const flood = yield* Effect.fork(Effect.forEach(senders, send, { concurrency: "unbounded" }))
      yield* isUnderWay.await
      expect(sent).toBeLessThan(FLOOD)
      expect(yield* senders[0].cancel("r")).toEqual({ cancelled: true })
      yield* Fiber.join(flood)
      expect(sent).toBeLessThan(FLOOD)

      const tags = [...(yield* Stream.runCollect(owner.history("r")))].map(({ _tag }) => _tag)
      expect(tags.at(-1)).toBe("RunCancelled")
      expect(tags.filter((tag) => tag === "SignalReceived")).toHaveLength(accepted)
    })
  )
})
