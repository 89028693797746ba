import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { MemoryStore } from "../../adapter-memory/src/index.ts"
import { Definitions, InProcessWorkflowEngine } from "../src/index.ts"

const engine = Layer.provide(InProcessWorkflowEngine.layer(), MemoryStore.layer())
const lookUp = Effect.flatMap(Definitions, ({ getDefinition }) => getDefinition("bill"))

it("gives hosts the definitions that the engine reads: the application's own, or else the stored ones", async () => {
  const bill = { name: "bill", version: "1", runner: "other", code: "" }
  const own = Layer.succeed(Definitions, { getDefinition: () => Effect.succeed(bill) })
  expect(await Effect.runPromise(Effect.provide(lookUp, Layer.provide(engine, own)))).toBe(bill)
  expect((await Effect.runPromise(Effect.flip(Effect.provide(lookUp, engine))))._tag).toBe("WorkflowNotFound")
})
