import { expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, Step, Workflow } from "@runfold/core"
import { Effect, Layer, Redacted, Schema } from "effect"
import { ports } from "./support.ts"

const secretKeys = [Buffer.alloc(32, 1).toString("base64")]

/** The body gets a function that starts another engine on the test's store. */
const test = (name, body) =>
  it.scopedLive(name, () =>
    Effect.flatMap(MemoryStore.make, (store) => {
      const layerOf = (options) =>
        Layer.provide(InProcessWorkflowEngine.layer(options), Layer.succeed(EventStore, store))
      const start = (options) => Effect.flatMap(Layer.build(layerOf(options)), (all) => Effect.provide(ports, all))
      return Effect.gen(() => body(start))
    })
  )

const Old = Workflow.make({
  name: "w",
  version: "1",
  error: Schema.String,
  run: (fails) => (fails ? Effect.fail("no") : Effect.succeed("text"))
})
const Changed = Workflow.declare({ name: "w", version: "2", output: Schema.Date, error: Schema.Number })

test("submit gives no output or failure of another type than its declaration promises", function* (start) {
  const { engine } = yield* start({ workflows: [Old] })
  yield* engine.submit(Old, false, { runId: "done" })
  yield* engine.submit(Old, true, { runId: "failed" })
  const refusal = yield* Effect.flip(engine.submit(Changed, false, { runId: "done" }))
  expect(refusal).toMatchObject({ _tag: "InvalidInput", message: expect.stringMatching(/"done" does not fit/) })
  const failed = yield* engine.submit(Changed, true, { runId: "failed" })
  expect(failed).toMatchObject({ success: false, error: "no" })
  expect(failed).not.toHaveProperty("failure")
  expect(yield* engine.submit("w", false, { runId: "done" })).toMatchObject({ output: "text" })
})

test("a process with no key starts no step of a run whose result it could not seal", function* (start) {
  let calls = 0
  const Mint = Workflow.make({
    name: "mint",
    version: "1",
    output: Schema.Redacted(Schema.String),
    run: () =>
      Effect.map(
        Step.run(
          "mint",
          Effect.sync(() => `${++calls}`)
        ),
        Redacted.make
      )
  })
  const [keyed, keyless] = [yield* start({ workflows: [Mint], secretKeys }), yield* start({ workflows: [Mint] })]
  yield* keyed.engine.submit(Mint, undefined, { runId: "r", detach: true })
  expect(yield* Effect.merge(keyless.engine.resume("r"))).toMatchObject({ _tag: "SecretKeyMissing" })
  expect(calls).toBe(0)
  expect(Redacted.value((yield* keyed.engine.resume("r")).output)).toBe("1")
})

test("a typed error that masking would make unfit for its schema is still caught", function* (start) {
  const error = Schema.Struct({ reason: Schema.Literal("token=missing") })
  const step = Step.run("s", Effect.fail({ reason: "token=missing" }), { error })
  const Catching = Workflow.make({ name: "c", version: "1", run: () => Effect.merge(step) })
  const { engine } = yield* start({ workflows: [Catching] })
  expect(yield* engine.submit(Catching, undefined)).toMatchObject({ output: { reason: "token=missing" } })
})
