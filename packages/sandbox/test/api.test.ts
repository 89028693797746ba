import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { describe, expect, it } from "vitest"
import { durableWorkflows, INTERNAL_SPECIFIER, memoryStore, WORKFLOW_SPECIFIER, workflowStore } from "../src/index.ts"
import { engine, gate, makeHost, setup, stores, until, workflow } from "./support.ts"

const GATED = `
  const a = await step.do("a", () => call("a"))
  const ok = await step.do("gate", () => approve("k", { amount: input }))
  return { a, ok, b: await step.do("b", () => call("b")) }`

describe.each(stores)("on %s", (_name, makeStore) => {
  it("waits, however often it is continued, and completes once the host has an answer", async () => {
    const { start, next, decisions, names, asked, workflows } = setup(GATED, { store: makeStore() })
    const pending = [{ stepId: "gate/approve#0", operation: "approve", payload: { amount: 5 } }]
    expect(await start(5)).toEqual({ instanceId: "i", run: 1, status: "waiting", pending })
    expect(await next()).toEqual({ instanceId: "i", run: 2, status: "waiting", pending })
    const instance = await workflows.get("i")
    expect([instance.id, await instance.status(), await instance.outcome()]).toEqual(["i", "waiting", null])

    decisions.set("k", true)
    const completed = { instanceId: "i", run: 3, status: "completed", output: { a: "a", ok: true, b: "b" } }
    expect(await next()).toEqual(completed)
    expect(await next()).toEqual(completed)
    expect(names()).toEqual(["a", "b"])
    expect(asked).toStrictEqual(
      [1, 2, 3].map((run) => ({
        instanceId: "i",
        workflow: "w",
        run,
        stepId: "gate/approve#0",
        payload: ["k", { amount: 5 }]
      }))
    )
    const outcome = await instance.outcome()
    const times = { createdAt: expect.any(Number), finishedAt: expect.any(Number) }
    expect(outcome).toStrictEqual({
      status: "completed",
      instanceId: "i",
      workflow: "w",
      version: "1",
      runs: 3,
      ...times
    })
    expect(outcome.finishedAt).toBeGreaterThan(outcome.createdAt)
  })

  it("creates an instance once for one id, and makes up an id when there is none", async () => {
    const { start, names, workflows } = setup(`return [input, await call("once")]`, { store: makeStore() })
    const outcomes = [...(await Promise.all([start(1), start(1)])), await start(2)]
    expect(outcomes).toEqual(Array(3).fill({ instanceId: "i", run: 1, status: "completed", output: [1, "once"] }))
    expect(names()).toEqual(["once"])
    expect((await workflows.create("w")).instanceId).not.toBe((await workflows.create("w")).instanceId)
  })

  it("lets a second engine finish an instance on its own version after a newer deploy", async () => {
    const { start, store, workflows } = setup(`return "one " + await approve("k")`, { store: makeStore() })
    await start()
    await workflows.dispose()
    await store.deploy("w", "2", workflow(`return "two"`))

    const host = makeHost()
    host.decisions.set("k", "yes")
    const second = engine({ store, plugins: host.plugins })
    expect(await second.continueWorkflow("i")).toMatchObject({ run: 2, output: "one yes" })
    expect(await second.restart("i")).toMatchObject({ run: 3, output: "one yes" })
    expect(await second.create("w")).toMatchObject({ output: "two" })
    expect(await second.create("w", undefined, { version: "1" })).toMatchObject({ output: "one yes" })
  })

  it("evicts a step with those inside and after it, and restarts from nothing", async () => {
    const body = `
      await step.do("ab", () => call("ab"))
      await step.do("a/b", () => call("a/b"))
      await step.do("a", () => step.do("b", () => call("nested")))
      await call("later")`
    const { start, workflows, calls, names } = setup(body, { store: makeStore() })
    await start()
    calls.length = 0
    expect(await workflows.evict("i", "a")).toMatchObject({ status: "completed", run: 2 })
    expect(names()).toEqual(["nested", "later"])
    calls.length = 0
    expect(await workflows.restart("i")).toMatchObject({ status: "completed", run: 3 })
    expect(calls.map(({ stepId }) => stepId)).toEqual(["ab/call#0", "a%2Fb/call#0", "a/b/call#0", "call#0"])
  })

  it("rejects for what it does not know", async () => {
    const { start, workflows } = setup(GATED, { store: makeStore() })
    await start()
    await expect(workflows.create("nope")).rejects.toMatchObject({ _tag: "WorkflowNotFound", workflow: "nope" })
    await expect(workflows.create("nope")).rejects.toThrow("no definition")
    await expect(workflows.create("w", 1, { version: "9" })).rejects.toThrow('no workflow "w" at version "9"')
    await expect(workflows.create("w", { f() {} })).rejects.toThrow("Cannot store a function at $.f")
    await expect(workflows.evict("i", "nope")).rejects.toMatchObject({ _tag: "StepNotFound" })
    for (const method of ["continueWorkflow", "evict", "restart", "terminate", "cancel", "signal"]) {
      await expect(workflows[method]("nope", "a")).rejects.toMatchObject({ _tag: "RunNotFound" })
    }
    expect(await workflows.get("nope")).toBeNull()
  })

  it.each([
    ["terminate", "terminated"],
    ["cancel", "cancelled"]
  ])("goes no further after %s", async (method, status) => {
    const { start, next, workflows, names, decisions } = setup(GATED, { store: makeStore() })
    await start()
    expect(await workflows[method]("i")).toEqual({ [status]: true })
    decisions.set("k", true)
    for (const attempt of [start, next, () => workflows.evict("i", "a"), () => workflows.restart("i")]) {
      await expect(attempt()).rejects.toThrow(status)
    }
    expect(await (await workflows.get("i")).outcome()).toMatchObject({ status, runs: expect.any(Number) })
    expect(names()).toEqual(["a"])
  })

  it("keeps versions unchanged, and deploys in the order of the calls", async () => {
    const store = makeStore()
    void store.deploy("w", "1", "one", { memoryMb: 8, cpuTimeMs: 9 })
    void store.deploy("w", "2", "two")
    expect(await store.getDefinition("w")).toEqual({ name: "w", version: "2", code: "two" })
    await expect(store.deploy("w", "1", "other", { memoryMb: 8, cpuTimeMs: 9 })).rejects.toMatchObject({
      _tag: "DefinitionChanged"
    })
    await expect(store.deploy("w", "1", "one")).rejects.toThrow("immutable")
    await expect(store.deploy("w", "3", "three", { memory: 1 })).rejects.toThrow('There is no limit "memory"')
    await store.deploy("w", "1", "one", { cpuTimeMs: 9, memoryMb: 8 })
    expect(await store.getDefinition("w")).toEqual({
      name: "w",
      version: "1",
      code: "one",
      limits: { memoryMb: 8, cpuTimeMs: 9 }
    })
    expect(await store.getDefinition("w", "3")).toBeNull()
    await store.close()
  })

  it("reports instances, steps and the console, and replay repeats none of it", async () => {
    const body = `
      console.log("begin", { n: 1n }, new Set([1]))
      await step.do("gate", () => (console.warn("asking"), approve("k")))
      console.error(new Error("end"))`
    const { start, next, decisions, events } = setup(body, { store: makeStore() })
    await start()
    decisions.set("k", true)
    await next()
    const of = (type) => events.filter((event) => event.type === type)
    expect(of("instance")).toStrictEqual(
      [
        ["running", 1],
        ["waiting", 1],
        ["running", 2],
        ["completed", 2]
      ].map(([status, run]) => ({ type: "instance", instanceId: "i", status, run }))
    )
    expect(of("step").filter(({ status }) => status !== "running")).toStrictEqual(
      [
        ["gate/approve#0", "waiting", 1],
        ["gate", "waiting", 1],
        ["gate/approve#0", "completed", 2],
        ["gate", "completed", 2]
      ].map(([stepId, status, run]) => ({ type: "step", instanceId: "i", stepId, status, run }))
    )
    expect(of("log")).toStrictEqual([
      { type: "log", instanceId: "i", run: 1, level: "log", message: 'begin {"n":"1"} [1]' },
      { type: "log", instanceId: "i", run: 1, stepId: "gate", level: "warn", message: "asking" },
      { type: "log", instanceId: "i", run: 2, level: "error", message: "Error: end" }
    ])
  })
})

it.each([
  [
    "throws",
    () => {
      throw new Error("listener")
    }
  ],
  ["rejects", () => Promise.reject(new Error("listener"))]
])("is unharmed by a listener that %s", async (_name, onEvent) => {
  const { start } = setup(`console.log("x"); return call("done")`, { onEvent })
  expect(await start()).toMatchObject({ output: "done" })
})

it("has the console's other methods too", async () => {
  const { start, events } = setup(`
    console.time("t"); console.group("group"); console.table([1]); console.groupEnd(); console.timeEnd("t")
    console.assert(true, "unseen"); console.assert(false, "seen")`)
  expect((await start()).status).toBe("completed")
  expect(events.filter(({ type }) => type === "log").map(({ level, message }) => [level, message])).toEqual([
    ["log", "group"],
    ["log", "[1]"],
    ["error", "Assertion failed seen"]
  ])
})

it("numbers an outcome by its own turn, when another could begin before the log is read again", async () => {
  const inner = await Effect.runPromise(Effect.provide(EventStore, MemoryStore.layer()))
  const other = engine({ store: workflowStore(Layer.succeed(EventStore, inner)), plugins: makeHost().plugins })
  const read = (streamId, options) =>
    options.after === 0 && events.some(({ status }) => status === "waiting")
      ? Effect.zipRight(
          Effect.promise(() => other.continueWorkflow("i")),
          inner.read(streamId, options)
        )
      : inner.read(streamId, options)
  const { start, events } = setup(`await approve("k")`, {
    store: workflowStore(Layer.succeed(EventStore, { ...inner, read }))
  })
  expect((await start()).run).toBe(1)
})

describe("an application's own getDefinition", () => {
  it("is asked for the active version at the start, and for the pinned one afterwards", async () => {
    const store = memoryStore()
    const { plugins } = makeHost()
    const asked = []
    const first = engine({ store, plugins })
    store.getDefinition = async (name, version) => {
      asked.push([name, version])
      return { name, version: "7", code: workflow(`await approve("k")`) }
    }
    await first.create("own", undefined, { instanceId: "i" })
    expect(asked[0]).toEqual(["own", undefined])
    asked.length = 0
    await engine({ store: { ...store }, plugins }).continueWorkflow("i")
    expect(asked).toEqual([["own", "7"]])
  })

  it.each([
    ["other code", async () => ({ version: "1", code: workflow("return 1") }), "other content"],
    ["another version", async () => ({ version: "2", code: "" }), 'answered with version "2"'],
    ["too much code", async () => ({ version: "1", code: " ".repeat(5 << 20) }), "maxDefinitionBytes"],
    ["nothing", async () => null, 'no workflow "w" at version "1"'],
    ["an error", () => Promise.reject(new Error("registry down")), "registry down"]
  ])("costs an instance nothing when it answers with %s", async (_name, getDefinition, message) => {
    const { start, next, store, plugins } = setup(GATED)
    await start()
    await expect(engine({ store: { ...store, getDefinition }, plugins }).continueWorkflow("i")).rejects.toThrow(message)
    expect(await next()).toMatchObject({ status: "waiting", run: 2 })
  })
})

it("runs on a plain object with Promise methods", async () => {
  const inner = await Effect.runPromise(Effect.provide(EventStore, MemoryStore.layer()))
  const write = (effect) =>
    Effect.runPromise(Effect.catchTag(effect, "AppendConflict", () => Effect.succeed("conflict")))
  const store = workflowStore({
    append: (request) => write(inner.append(request)),
    read: (id, options) => Effect.runPromise(Effect.map(inner.read(id, options), Option.getOrUndefined)),
    list: (filter) => Effect.runPromise(inner.list(filter)),
    claim: (request) => Effect.runPromise(inner.claim(request)),
    remove: (stream) => write(Effect.as(inner.remove(stream), "removed"))
  })
  const { start, next, decisions } = setup(GATED, { store })
  expect(await start()).toMatchObject({ status: "waiting" })
  decisions.set("k", 1)
  expect(await next()).toMatchObject({ output: { ok: 1 } })
})

it("opens an adapter again after it failed to open, and closes it with the last engine", async () => {
  let isUp = false
  let open = 0
  const connection = Effect.acquireRelease(
    Effect.suspend(() => (isUp ? Effect.sync(() => open++) : Effect.fail(new Error("no database")))),
    () => Effect.sync(() => open--)
  )
  const store = workflowStore(Layer.provide(MemoryStore.layer(), Layer.scopedDiscard(connection)))
  const [first, second] = [engine({ store }), engine({ store })]
  await expect(first.get("i")).rejects.toThrow("no database")
  await expect(second.get("i")).rejects.toThrow("no database")
  isUp = true
  expect([await first.get("i"), await second.get("i"), open]).toEqual([null, null, 1])
  await first.dispose()
  expect(open).toBe(1)
  await second.dispose()
  expect(open).toBe(0)
})

it("tracks calls in flight, and disposes only once they have ended", async () => {
  const slow = gate()
  const functions = { slow: () => slow.promise.then(() => workflows.get("nope")) }
  const { start, workflows, calls } = setup(`return call("slow")`, { functions })
  const created = start()
  expect([...workflows.pendingPromises]).toEqual([created])
  await until(() => calls.length > 0)
  const disposed = workflows.dispose()
  slow.open()
  await disposed
  expect(workflows.pendingPromises.size).toBe(0)
  expect(await created).toMatchObject({ status: "completed", output: null })
  await expect(start()).rejects.toThrow("disposed")
})

it("says what a store must be", () => {
  expect(() => durableWorkflows({ store: MemoryStore.layer() })).toThrow("workflowStore(adapter)")
})

it("exports the specifiers of the core modules, for aliases and shims", async () => {
  const shim = `import { operation } from "${INTERNAL_SPECIFIER}"; export const ask = () => operation("ask")`
  const store = memoryStore()
  const plugins = { asking: { id: "asking", shim, handlers: { ask: () => 1 } } }
  const code = `import { step } from "own"; import { ask } from "asking"; export default { run: () => step.do("a", ask) }`
  await store.deploy("w", "1", code)
  expect(await engine({ store, plugins, alias: { own: WORKFLOW_SPECIFIER } }).create("w")).toMatchObject({ output: 1 })
})
