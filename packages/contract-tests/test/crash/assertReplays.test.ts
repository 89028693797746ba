import { MemoryStore } from "@runfold/adapter-memory"
import { InProcessWorkflowEngine, Replay, Signal, Step, Workflow, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { afterAll, expect, it } from "vitest"
import { assertReplays } from "../../src/index.ts"

const folder = mkdtempSync(join(tmpdir(), "runfold-replays-"))
afterAll(() => rmSync(folder, { recursive: true }))

const saved = (name: string, text: string) => {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

let bodies = 0
const step = (name: string, options = {}) =>
  Step.run(
    name,
    Effect.sync(() => ++bodies),
    options
  )
const workflow = (name: string, ...steps) =>
  Workflow.make({ name, version: "1", run: () => Effect.asVoid(Effect.all(steps)) })
const Ship = workflow("ship", step("label"))
const rest = [Step.child("ship", Ship, undefined), Step.signal("review", Signal.make("approval"))]
const Order = workflow("order", step("charge"), ...rest)

const text = await Effect.gen(function* () {
  yield* (yield* WorkflowEngine).submit(Order, undefined, { runId: "o" })
  return yield* Stream.mkString((yield* Replay).export("o"))
}).pipe(Effect.provide(Layer.provide(InProcessWorkflowEngine.layer(), MemoryStore.layer())), Effect.runPromise)
const file = saved("order.jsonl", text)

it("passes for code that follows the history, and runs no body", async () => {
  const before = bodies
  expect(await assertReplays(file, Order)).toEqual([{ runId: "o", workflow: "order", version: "1", steps: 2 }])
  expect(await assertReplays(pathToFileURL(file), [Ship, Order])).toMatchObject([
    { workflow: "order" },
    { workflow: "ship" }
  ])
  await assertReplays(file, workflow("order", step("charge"), ...rest, step("new")))
  expect(bodies).toBe(before)
})

it("reads a file that an editor on Windows has saved again", async () => {
  expect(await assertReplays(saved("crlf.jsonl", `\ufeff${text.replaceAll("\n", "\r\n")}`), Order)).toHaveLength(1)
})

it.each([
  [
    "an added step",
    workflow("order", step("check"), step("charge"), ...rest),
    /order.jsonl no longer replays.\nRun "o" diverges at position 3.*"check"/
  ],
  [
    "a value that no longer decodes",
    workflow("order", step("charge", { output: Schema.String }), ...rest),
    /cannot decode/
  ],
  ["a change in a child", [Order, workflow("ship", step("stamp"))], /"label".*"stamp"/]
])("fails as an assertion for %s", async (_, code, message) => {
  await expect(assertReplays(file, code)).rejects.toMatchObject({
    name: "AssertionError",
    message: expect.stringMatching(message)
  })
})

it.each([
  ["code for another workflow", file, workflow("refund"), 'no run of workflow "refund", only of "order", "ship"'],
  ["no code for an Effect workflow", file, undefined, 'no workflow "order"'],
  ["a file that is cut short", saved("cut.jsonl", text.slice(0, -90)), Order, "cut short"],
  ["a missing file", join(folder, "missing.jsonl"), Order, "missing.jsonl"]
])("does not pass with %s", async (_, path, code, message) => {
  await expect(assertReplays(path, code)).rejects.toThrow(message)
})

it("checks every generation of a run, and that each ends where it did", async () => {
  const looping = (...steps) => {
    const Loop = Workflow.make({
      name: "loop",
      version: "1",
      run: (left) =>
        left > 0 ? Effect.zipRight(Effect.all(steps), Workflow.continueAsNew(Loop, left - 1)) : Effect.void
    })
    return Loop
  }
  const exported = Effect.gen(function* () {
    yield* (yield* WorkflowEngine).submit(looping(step("bill")), 8, { runId: "l" })
    return yield* Stream.mkString((yield* Replay).export("l"))
  }).pipe(Effect.provide(Layer.provide(InProcessWorkflowEngine.layer(), MemoryStore.layer())))
  const loop = saved("loop.jsonl", await Effect.runPromise(exported))
  expect(await assertReplays(loop, looping(step("bill")))).toMatchObject([{ steps: 8 }])
  await expect(assertReplays(loop, looping(step("renamed")))).rejects.toThrow(/"bill".*"renamed"/)
  await expect(assertReplays(loop, looping(step("bill"), step("more")))).rejects.toThrow(/end of a generation/)
})
