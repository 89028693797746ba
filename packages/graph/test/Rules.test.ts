/** A run that was created under rules 1 goes on under them, since each turn decides it anew from its log. */
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { Graph } from "../src/index.ts"
import { project } from "./Harness.ts"

const withoutRules = (record) => JSON.stringify({ ...JSON.parse(record), rules: undefined })

/** Stores each run as one that has no `rules`. */
const store = () =>
  Layer.effect(
    EventStore,
    Effect.map(EventStore, (inner) => ({
      ...inner,
      append: (request) => inner.append({ ...request, records: request.records.map(withoutRules) })
    }))
  ).pipe(Layer.provide(MemoryStore.layer()))

it("gets no worktree and no conversation, and its agent the settings as they are written", async () => {
  const { call, load, resume, requests, root } = project(
    {
      "main.yaml": {
        worktree: { enabled: true },
        model: "small",
        nodes: [
          { id: "a", prompt: "One" },
          { id: "b", prompt: "Two", depends_on: ["a"] },
          { id: "c", prompt: "Three", depends_on: ["b"], provider: "other", output_format: { type: "object" } },
          { id: "sub", workflow: "child", isolation: "worktree", depends_on: ["c"], trigger_rule: "all_done" }
        ]
      },
      "child.yaml": [{ id: "a", bash: "pwd" }],
      ".archon/config.yaml": "tiers: { small: { model: tiny } }"
    },
    { store, agent: () => "Hi" }
  )
  await call(Graph.deploy(await load()))
  await call(Effect.flatMap(WorkflowEngine, (engine) => engine.submit("main", {}, { runId: "run", detach: true })))
  const { states, outputs } = await resume()
  expect([states, outputs.sub]).toEqual([{ a: "completed", b: "completed", c: "failed", sub: "completed" }, root])
  expect(requests.map(({ history, settings }) => [history, settings.model])).toEqual(Array(3).fill([[], "small"]))
})

it("opens a stored definition with keys that a file may no longer have", async () => {
  const { call, load, resume } = project([{ id: "a", prompt: "One", context: "fresh" }], { store, agent: () => "Hi" })
  const loaded = await load()
  const code = loaded.definition.code
    .replace('"fresh"', '{"resume":"ghost"}')
    .replace('"nodes"', '"worktree":1,"nodes"')
  await call(Graph.deploy({ ...loaded, definition: { ...loaded.definition, code } }))
  await call(Effect.flatMap(WorkflowEngine, (engine) => engine.submit("main", {}, { runId: "run", detach: true })))
  expect((await resume()).output).toBe("Hi")
})

it("keeps its numbers, nulls, conditions and checks as they were", async () => {
  const { call, load, resume } = project(
    {
      "main.yaml": [
        { id: "a", bash: `echo '{"v": 1.10, "none": null, "list": [2.50]}'` },
        { id: "number", bash: "echo $a.output.v", when: "$a.v == '1.1'" },
        { id: "list", bash: ":", when: "$a.list == 'x'" },
        { id: "null", include: "echo", with: { v: "$a.output.none" } },
        { id: "each", workflow: "echo", depends_on: ["a"], fan_out: { items: "$a.output.list", as: "v" } },
        { id: "g", loop_group: { nodes: [{ id: "x", bash: ":" }], until_bash: "./missing.sh", max_iterations: 2 } }
      ],
      "echo.yaml": { inputs: { v: { default: 7 } }, nodes: [{ id: "a", bash: "echo $INPUTS.v" }] }
    },
    { store }
  )
  await call(Graph.deploy(await load()))
  await call(Effect.flatMap(WorkflowEngine, (engine) => engine.submit("main", {}, { runId: "run", detach: true })))
  expect(await resume()).toMatchObject({
    outputs: { number: "1.1", null__a: "null", each: ["2.5"] },
    states: { list: "skipped" },
    errors: { g: expect.stringContaining("max_iterations (2)") }
  })
})
