/** The crash-test kit and the replay assertion on the kinds of workflow that need a runner. */
import { MemoryStore } from "@runfold/adapter-memory"
import { assertReplays, crashTest } from "@runfold/contract-tests"
import { Deployments, InProcessWorkflowEngine, Replay, WorkflowEngine } from "@runfold/core"
import { Graph, GraphRunner } from "@runfold/graph"
import { SandboxRunner, SuspendIsolate } from "@runfold/sandbox"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, describe, expect, it } from "vitest"

const scratch = mkdtempSync(join(tmpdir(), "runfold-crash-"))
afterAll(() => rmSync(scratch, { recursive: true }))

const saved = (name: string, text: string) => {
  const file = join(mkdtempSync(join(scratch, "file-")), name)
  writeFileSync(file, text)
  return file
}

const exported = (definition, layer): Promise<string> =>
  Effect.gen(function* () {
    yield* (yield* Deployments).deploy(definition)
    const { workflowRunId } = yield* (yield* WorkflowEngine).submit(definition.name)
    return saved("run.jsonl", yield* Stream.mkString((yield* Replay).export(workflowRunId)))
  }).pipe(
    Effect.provide(Layer.provide(InProcessWorkflowEngine.layer(), [MemoryStore.layer(), layer])),
    Effect.runPromise
  )

describe("deployed JavaScript", () => {
  const script = (body: string, name = "script") => ({
    name,
    version: "1",
    runner: SandboxRunner.kind,
    code: `import { defineWorkflow, step } from "durable-workflows:workflow"
      import { charge, ready } from "shop"
      export default defineWorkflow({ async run({ input }) { ${body} } })`
  })
  const shim = `import { operation } from "durable-workflows:internal"
    export const charge = (key) => operation("charge", key)
    export const ready = () => operation("ready")`
  const Charges = Context.GenericTag<Set<unknown>>("Charges")
  const observe = Effect.map(Charges, (charges) => charges.size)
  const layer = Layer.suspend(() => {
    const charges = new Set()
    let askings = 0
    const handlers = {
      charge: ({ payload: [key] }) => void charges.add(key ?? {}),
      ready: () => {
        if (++askings < 2) throw new SuspendIsolate("not yet")
        return "ready"
      }
    }
    return Layer.merge(
      Layer.succeed(Charges, charges),
      SandboxRunner.layer({ plugins: { shop: { id: "shop", shim, handlers } } })
    )
  })

  it("passes with a signal, a child and a plugin that waits", async () => {
    const parent = script(
      `return [await step.signal("ask", "go"), await step.child("child", "double", input), await ready()]`
    )
    const options = {
      layer,
      workflows: [script("return input * 2", "double")],
      signals: [{ signal: "go", payload: "yes" }]
    }
    expect((await crashTest(parent, 21, options)).outcome.output).toEqual(["yes", 42, "ready"])
  })

  it("catches a charge with no key, and passes once it has one", async () => {
    const charging = (key: string) => script(`await step.do("pay", ({ idempotencyKey }) => charge(${key}))`)
    await expect(crashTest(charging(""), null, { layer, observe })).rejects.toThrow(
      /differs at observed[^]*pay\/charge#0/
    )
    expect((await crashTest(charging("idempotencyKey"), null, { layer, observe })).ranTwice).toContain("pay/charge#0")
  })

  it("replays an export on its pinned code, and not on code that drops a step", async () => {
    const [first, wait] = [`await step.do("first", () => 1);`, `await step.signal("ask", "go");`]
    const file = await exported(script(first + wait), layer)
    expect(await assertReplays(file, [], { layer })).toMatchObject([{ workflow: "script", steps: 1 }])
    await expect(assertReplays(file, script(wait), { layer })).rejects.toThrow('the log holds step "first"')
  })
})

describe("a YAML graph", () => {
  const graph = async (publish: string, id = "build") => {
    const yaml = `name: ship
description: Build, ask, publish
nodes:
  - { id: ${id}, bash: echo built }
  - { id: review, depends_on: [${id}], approval: { message: Publish? } }
  - { id: publish, depends_on: [review], bash: "${publish}; echo done" }
`
    return (await Effect.runPromise(Graph.load(saved("ship.yaml", yaml)))).definition
  }
  const Folder = Context.GenericTag<string>("Folder")
  const layer = Layer.suspend(() => {
    const cwd = mkdtempSync(join(scratch, "run-"))
    return Layer.merge(Layer.succeed(Folder, cwd), GraphRunner.layer({ cwd }))
  })
  const options = {
    layer,
    observe: Effect.map(Folder, (cwd) => readFileSync(join(cwd, "published"), "utf8")),
    signals: [{ signal: "runfold/gate", payload: { decision: "approve" } }]
  }

  it("catches a node that appends, and passes once it overwrites", async () => {
    await expect(crashTest(await graph("echo v1 >> published"), undefined, options)).rejects.toThrow(
      /before commit \d+ \(Step\w+ "publish"\), the outcome differs at observed/
    )
    expect(await crashTest(await graph("echo v1 > published"), undefined, options)).toMatchObject({
      outcome: { output: "done", observed: "v1\n" },
      ranTwice: expect.arrayContaining(["build", "publish"])
    })
  })

  it("replays an export on its pinned graph, and not on one that renames a node", async () => {
    const file = await exported(await graph("true"), layer)
    expect(await assertReplays(file, [], { layer })).toMatchObject([{ workflow: "ship" }])
    await expect(assertReplays(file, await graph("true", "compile"), { layer })).rejects.toThrow(/"build".*"compile"/)
  })
})
