/** Graphs of 100 and of 1,000 nodes, from the file to the run's end. A node should cost the same in both. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, WorkflowEngine } from "@runfold/core"
import { AgentExecutor, Graph, GraphRunner } from "@runfold/graph"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const SMALL = 100
const LARGE = 1000

/** The agent answers at once, so the prompt graphs show the runner's own cost, with no process to start. */
const SHAPES: Readonly<Record<string, (index: number) => string>> = {
  "bash chain": (index) => `depends_on: [n${index - 1}], bash: echo $n${index - 1}.output`,
  "prompt chain": (index) => `depends_on: [n${index - 1}], prompt: $n${index - 1}.output`,
  "prompt fan": () => "depends_on: [n0], prompt: $n0.output"
}

const agent = Layer.succeed(AgentExecutor, { execute: ({ prompt }) => Effect.succeed(prompt) })

const millisecondsFor = async (size: number, node: (index: number) => string): Promise<number> => {
  const cwd = mkdtempSync(join(tmpdir(), "runfold-bench-"))
  const nodes = Array.from({ length: size }, (_, index) => `- { id: n${index}, ${index ? node(index) : "prompt: go"} }`)
  writeFileSync(join(cwd, "bench.yaml"), ["name: bench", "description: A benchmark", "nodes:", ...nodes].join("\n"))
  const engine = InProcessWorkflowEngine.layer({}).pipe(
    Layer.provide([
      SqliteStore.layer({ filename: join(cwd, "runs.db") }),
      Layer.provide(GraphRunner.layer({ cwd }), agent)
    ])
  )
  const measure = Effect.gen(function* () {
    const start = performance.now()
    yield* Graph.deploy(yield* Graph.load("bench.yaml", { cwd }))
    const result = yield* (yield* WorkflowEngine).submit("bench")
    if (!("output" in result) || result.output !== "go") return yield* Effect.dieMessage(JSON.stringify(result))
    return performance.now() - start
  })
  try {
    return await Effect.runPromise(Effect.provide(measure, engine))
  } finally {
    rmSync(cwd, { recursive: true })
  }
}

export default async (): Promise<Array<{ name: string; unit: string; value: number }>> => {
  const results = []
  for (const [shape, node] of Object.entries(SHAPES)) {
    // Unwarmed, the small graph would pay for compilation and flatter the ratio.
    await millisecondsFor(SMALL, node)
    const [small, large] = [await millisecondsFor(SMALL, node), await millisecondsFor(LARGE, node)]
    results.push(
      { name: `graph, ${shape}, ${SMALL} nodes`, unit: "ms", value: small },
      { name: `graph, ${shape}, ${LARGE} nodes`, unit: "ms", value: large },
      {
        name: `graph, ${shape}, cost of a node at ${LARGE} over ${SMALL}`,
        unit: "x",
        value: large / LARGE / (small / SMALL)
      }
    )
  }
  return results
}
