/** A run whose `RunCreated` names no rules was recorded before these changed, and replays as it did then. */
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { workflowStore } from "../src/index.ts"
import { setup } from "./support.ts"

const withoutRules = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => ({
    ...store,
    append: (request) =>
      store.append({ ...request, records: request.records.map((record) => record.replace(/,"rules":\d+/, "")) })
  }))
).pipe(Layer.provide(MemoryStore.layer()))

it.each([
  [`return (1234.5).toLocaleString("en-US")`, "1234.5"],
  [`Promise.reject(new Error("ignored")); return 1`, 1],
  [`return [1, , 3]`, [1, undefined, 3]],
  [
    `await Promise.race([step.signal("lost", "go"), null]); return step.signal("next", "go", { timeout: 50 })`,
    { timedOut: true }
  ]
])("keeps the meaning of `%s`", async (code, expected) => {
  const store = workflowStore(withoutRules)
  const engine = () => setup(`await approve("k"); ${code}`, { store })
  await engine().start()
  // The first engine has the run in memory, as it was before the store changed it.
  const { next, workflows, decisions } = engine()
  await workflows.signal("i", "go")
  decisions.set("k", true)
  let outcome = await next()
  while (outcome.status === "waiting") outcome = await next()
  expect(outcome).toMatchObject({ status: "completed", output: expected })
})
