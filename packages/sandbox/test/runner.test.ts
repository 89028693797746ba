import { MemoryStore } from "@runfold/adapter-memory"
import { SqliteStore } from "@runfold/adapter-sqlite"
import {
  Deployments,
  InProcessWorkflowEngine,
  Replay,
  RunControl,
  RunQuery,
  Step,
  Worker,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { join } from "node:path"
import { expect, it } from "vitest"
import { SandboxRunner } from "../src/index.ts"
import { makeHost, scratch, workflow } from "./support.ts"

const definition = (name, body, version = "1") => ({ name, version, runner: SandboxRunner.kind, code: workflow(body) })

const deploy = (...args) => Effect.flatMap(Deployments, (deployments) => deployments.deploy(definition(...args)))

const run = (body, options = {}, workflows = []) =>
  InProcessWorkflowEngine.layer({ workflows }).pipe(
    Layer.provide([MemoryStore.layer(), SandboxRunner.layer({ plugins: makeHost().plugins, ...options })]),
    (layer) => Effect.provide(Effect.gen(body), layer)
  )

it("is parent and child of Effect workflows, through one VM", () => {
  const Leaf = Workflow.declare({ name: "leaf", version: "1", input: Schema.Number, output: Schema.Number })
  const Middle = Workflow.make({
    name: "middle",
    version: "1",
    input: Schema.Number,
    output: Schema.Number,
    run: (n) => Step.child("leaf", Leaf, n + 1)
  })
  const body = function* () {
    yield* deploy("top", `return "got " + await step.child("middle", "middle", input)`)
    yield* deploy("leaf", `return input * 10`)
    expect(yield* (yield* WorkflowEngine).submit("top", 1)).toMatchObject({ output: "got 20" })
  }
  return Effect.runPromise(run(body, { sandbox: { maxIsolates: 1 } }, [Middle]))
})

it("starts by name an Effect workflow that only another process has", async () => {
  const Double = Workflow.make({
    name: "double",
    version: "1",
    input: Schema.Number,
    output: Schema.Number,
    run: (n) => Step.run("double", Effect.succeed(n * 2))
  })
  const filename = join(scratch(), "runs.db")
  const worker = (workflows, runners) =>
    Worker.layer({ pollInterval: "10 millis" }).pipe(
      Layer.provideMerge(InProcessWorkflowEngine.layer({ workflows })),
      Layer.provide([SqliteStore.layer({ filename }), runners]),
      Layer.build
    )
  const body = Effect.gen(function* () {
    yield* deploy("top", `return "got " + await step.child("child", "double", input)`)
    yield* (yield* WorkflowEngine).submit("top", 21, { runId: "i" })
    return yield* (yield* RunQuery).result("i")
  })
  const program = Effect.gen(function* () {
    yield* worker([Double], Layer.empty)
    return yield* Effect.provide(body, yield* worker([], SandboxRunner.layer({ plugins: makeHost().plugins })))
  })
  expect(await Effect.runPromise(Effect.scoped(program))).toBe("got 42")
})

it("replays a history with no side effect, and finds where other code parts from it", () => {
  const host = makeHost()
  const logs = []
  const steps = [`await step.do("a", () => call("a"))`, `await call("b")`, `await step.do("gate", () => approve("k"))`]
  const body = function* () {
    yield* deploy("w", `console.log("begin"); ${steps.join("\n")}`)
    yield* (yield* WorkflowEngine).submit("w", null, { runId: "i" })
    const { position } = yield* (yield* RunQuery).get("i")
    const { replay } = yield* Replay
    const against = (...lines) => replay("i", { against: definition("w", lines.join("\n"), "2") })
    const [a, b, gate] = steps

    expect(yield* replay("i")).toEqual({ runId: "i", workflow: "w", version: "1", steps: 2 })
    expect((yield* against(a, b, gate, `await call("new")`)).divergence).toBeUndefined()
    expect((yield* against(`await step.sleep("new", 1)`, a, b, gate)).divergence).toMatchObject({
      cause: "added",
      stepId: "a"
    })
    expect((yield* against(a, gate)).divergence).toMatchObject({ cause: "removed", stepId: "call#0" })
    expect((yield* against(`await step.sleep("a", 1)`, b, gate)).divergence).toMatchObject({
      cause: "kind",
      stepId: "a"
    })
    expect([host.names(), host.asked.length, logs.length]).toEqual([["a", "b"], 1, 1])
    expect((yield* (yield* RunQuery).get("i")).position).toBe(position)
  }
  return Effect.runPromise(run(body, { plugins: host.plugins, onLog: (entry) => logs.push(entry) }))
})

it("sends the console to Effect's logger by default", async () => {
  const logged = []
  const logger = Logger.make(({ logLevel, message, annotations }) =>
    logged.push([logLevel.label, message, Object.fromEntries(annotations)])
  )
  const body = function* () {
    yield* deploy("w", `await step.do("s", () => console.warn("careful"))`)
    yield* (yield* WorkflowEngine).submit("w", null, { runId: "i" })
  }
  await Effect.runPromise(Effect.provide(run(body), Logger.replace(Logger.defaultLogger, logger)))
  expect(logged).toEqual([["WARN", ["careful"], { runId: "i", stepId: "s" }]])
})

it("warns Effect's logger of unawaited steps, whoever gets the console", async () => {
  const logged = []
  const logger = Logger.make(({ logLevel, message }) => logged.push([logLevel.label, message]))
  const body = function* () {
    yield* deploy("w", `call("x")`)
    yield* (yield* WorkflowEngine).submit("w", null)
  }
  await Effect.runPromise(Effect.provide(run(body, { onLog() {} }), Logger.replace(Logger.defaultLogger, logger)))
  expect(logged).toEqual([["WARN", [expect.stringContaining('"call#0"')]]])
})

it("refuses bad code at deploy, and bad options when the layer is built", async () => {
  const errorOf = (effect) => Effect.runPromise(Effect.flip(effect))
  const body = function* () {
    yield* deploy("w", "return 1 +;")
  }
  expect(await errorOf(run(body))).toMatchObject({
    _tag: "InvalidDefinition",
    message: expect.stringContaining("workflow.js:2:")
  })
  expect(await errorOf(run(body, { limits: { cpu: 1 } }))).toMatchObject({ _tag: "InvalidInput" })
})

it("upgrades deployed code, and exports every version that the run has had", async () => {
  const book = (options) => `await step.do("book", () => 1, ${options}); await step.signal("wait", "go");`
  const promise = (body) => Effect.runPromise(run(body))
  const kept = book("{ compensate: () => {} }")
  const text = await promise(function* () {
    const control = yield* RunControl
    yield* deploy("w", kept)
    yield* (yield* WorkflowEngine).submit("w", null, { runId: "r" })
    yield* Effect.all([deploy("w", book("{}"), "careless"), deploy("w", `${kept} return "new"`, "2")])
    expect((yield* control.upgrade("r", { version: "careless" })).refused).toMatchObject([{ reason: "compensation" }])
    expect(yield* control.upgrade("r", { version: "2" })).toEqual({ upgraded: ["r"], refused: [] })
    return yield* Stream.mkString((yield* Replay).export("r"))
  })
  await promise(function* () {
    yield* Effect.all([(yield* Replay).import(text), (yield* RunControl).signal("r", "go")])
    expect(yield* (yield* WorkflowEngine).resume("r")).toMatchObject({ output: "new" })
  })
  await promise(function* () {
    yield* deploy("w", "return 'other code'", "2")
    expect(yield* Effect.flip((yield* Replay).import(text))).toMatchObject({ _tag: "DefinitionChanged", version: "2" })
    expect((yield* (yield* RunQuery).list()).runs).toEqual([])
  })
})
