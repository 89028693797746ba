import { Ajv } from "ajv"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { readFileSync } from "node:fs"
import { afterEach, expect, it, vi } from "vitest"
import { parse } from "yaml"
import { Graph } from "../src/index.ts"
import { folder } from "./Folder.ts"

afterEach(() => void vi.unstubAllEnvs())

it("reports what the graph and its sub-workflows need and this process lacks", async () => {
  const { load, root } = folder({
    "main.yaml": [{ id: "a", workflow: "child" }],
    "child.yaml": [
      { id: "a", script: "count", runtime: "bun" },
      { id: "g", loop_group: { until: "X", max_iterations: 1, nodes: [{ id: "p", prompt: "go" }] } }
    ],
    "shell.yaml": [{ id: "a", bash: ":" }],
    ".runfold/scripts/count.py": "print(1)"
  })
  const [main, shell] = [await load(), await load("shell.yaml")]
  await Effect.runPromise(Graph.preflight(shell.definition, { agent: false }))
  vi.stubEnv("PATH", root)
  const missing = (agent: boolean) => Effect.runPromise(Effect.flip(Graph.preflight(main.definition, { agent })))
  expect(await missing(false)).toMatchObject({ missing: ["agent", "bash", "uv"] })
  expect(await missing(true)).toMatchObject({
    missing: ["bash", "uv"],
    message: expect.stringContaining("not on PATH")
  })
})

it("outlines a graph with its includes expanded", async () => {
  const { definition } = await folder({
    "main.yaml": [
      { id: "a", bash: ":", description: "First" },
      { id: "qa", include: "block", depends_on: ["a"] },
      { id: "c/d", workflow: "block", depends_on: ["qa"], when: "$a.output == 1", fan_out: { items: "[]" } },
      { id: "g", loop_group: { until: "X", max_iterations: 1, nodes: [{ id: "p", prompt: "$a.output" }] } }
    ],
    "block.yaml": [{ id: "x", bash: ":" }]
  }).load()
  expect(Either.getOrThrow(Graph.outline(definition))).toEqual({
    nodes: [
      { id: "a", stepId: "a", kind: "bash", description: "First" },
      { id: "qa__x", stepId: "qa__x", kind: "bash" },
      { id: "c/d", stepId: "c%2Fd", kind: "workflow", workflow: "block", fanOut: true, when: "$a.output == 1" },
      {
        id: "g",
        stepId: "g",
        kind: "loop_group",
        body: { nodes: [{ id: "p", stepId: "p", kind: "prompt" }], edges: [] }
      }
    ],
    edges: [
      { from: "a", to: "qa__x", kind: "dependency" },
      { from: "qa__x", to: "c/d", kind: "dependency" },
      { from: "a", to: "g", kind: "reference" }
    ]
  })
})

it.each([
  ['{"format":2}', "Upgrade Runfold"],
  ["name: main", "Graph.load"]
])("refuses the stored code %s", (code, advice) => {
  const outline = Graph.outline({ name: "main", version: "1", runner: "graph", code })
  expect(Either.getOrThrow(Either.flip(outline)).message).toContain(advice)
})

it("publishes the current JSON Schema, which the package's `schema` script writes", () => {
  expect(JSON.parse(readFileSync(new URL("../schema.json", import.meta.url), "utf8"))).toEqual(Graph.jsonSchema())
})

it("has a JSON Schema that takes the example and marks mistakes", () => {
  const validate = new Ajv({ strict: false }).compile(Graph.jsonSchema())
  const example = parse(readFileSync(new URL("../../../examples/release/release.yaml", import.meta.url), "utf8"))
  expect(validate({ ...example, "x-anchors": {} })).toBe(true)
  for (const node of [{ bash: ":", depend_on: [] }, { bash: ":", timeout: "5m" }, {}, { bash: ":", prompt: "go" }]) {
    expect(validate({ ...example, nodes: [{ id: "a", ...node }] })).toBe(false)
  }
})
