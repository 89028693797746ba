import { describe, expect, it } from "vitest"
import { durableWorkflows, memoryStore } from "../src/index.ts"
import { engine, gate, HOUR, makeHost, setup, skip, stores, until } from "./support.ts"

describe.each(stores)("on %s", (_name, makeStore) => {
  it("finishes and keeps sibling work when a handler suspends, and lists every wait", async () => {
    const slow = gate()
    const body = `return Promise.all([approve("a"), step.do("work", async () => [await call("slow"), await call("more")]), approve("b")])`
    const { start, next, asked, names, decisions } = setup(body, {
      store: makeStore(),
      functions: { slow: () => slow.promise }
    })
    const started = start()
    await until(() => asked.length === 2)
    slow.open("slow")
    expect((await started).pending).toEqual([
      { stepId: "approve#0", operation: "approve", payload: "a" },
      { stepId: "approve#1", operation: "approve", payload: "b" }
    ])
    expect(names()).toEqual(["slow", "more"])
    decisions.set("b", 2)
    expect((await next()).pending).toMatchObject([{ stepId: "approve#0" }])
    decisions.set("a", 1).delete("b")
    expect((await next()).output).toEqual([1, ["slow", "more"], 2])
    expect(names()).toEqual(["slow", "more"])
  })
})

it("asks a waiting handler again when the instance is continued during a turn", async () => {
  const slow = gate()
  const { start, next, asked, decisions } = setup(`return Promise.all([approve("k"), call("slow")])`, {
    functions: { slow: () => slow.promise }
  })
  const started = start()
  await until(() => asked.length === 1)
  decisions.set("k", "yes")
  const continued = next()
  await until(() => asked.length === 2)
  slow.open("slow")
  expect([(await started).output, (await continued).output]).toEqual(Array(2).fill(["yes", "slow"]))
})

describe("a handler's signal", () => {
  /** `slow` works until it is told to stop. */
  const abortable = (body, options = {}) => {
    const log = []
    const functions = {
      slow() {
        log.push("started")
        return new Promise((_resolve, reject) =>
          this.signal.addEventListener("abort", () => (log.push("aborted"), reject(this.signal.reason)))
        )
      }
    }
    return { log, ...setup(body, { functions, ...options }) }
  }

  it("aborts on a timeout, before the next attempt", async () => {
    const { start, next, log } = abortable(
      `await step.do("s", () => call("slow"), { timeout: "1 hour", retry: { attempts: 2, delay: 0 } })`
    )
    const started = start()
    for (const count of [1, 3]) {
      await until(() => log.length === count)
      skip(HOUR)
      void next()
    }
    expect((await started).error.name).toBe("StepTimedOut")
    expect(log).toEqual(["started", "aborted", "started", "aborted"])
  })

  it.each(["cancel", "terminate"])("aborts on %s", async (method) => {
    const { start, workflows, log } = abortable(`await call("slow")`)
    const stopped = start().catch((error) => error)
    await until(() => log.length === 1)
    await workflows[method]("i")
    expect([(await stopped)._tag, log]).toEqual(["RunEnded", ["started", "aborted"]])
  })

  it("aborts when a worker shuts down, and the instance goes on elsewhere", async () => {
    const { start, store, workflows, log } = abortable(`await step.signal("s", "go"); return call("slow")`, {
      worker: true
    })
    await start()
    await workflows.signal("i", "go")
    await until(() => log.length === 1)
    await workflows.dispose()
    expect(log).toEqual(["started", "aborted"])
    expect(await engine({ store, plugins: makeHost().plugins }).continueWorkflow("i")).toMatchObject({ output: "slow" })
  })

  it("does not abort once the handler has answered", async () => {
    const signals = []
    const functions = {
      quick() {
        signals.push(this.signal)
      }
    }
    await setup(`await call("quick")`, { functions }).start()
    expect(signals.map(({ aborted }) => aborted)).toEqual([false])
  })
})

const run = async (code, options = {}) => {
  const store = memoryStore()
  void store.deploy("w", "1", code)
  return engine({ store, ...options }).create("w")
}

const plugin = (id, shim = "", handlers = {}) => ({ id, shim, handlers })

it("lets shims use boundaries, aliases and each other", async () => {
  const plugins = {
    "acme:mail": plugin(
      "mail",
      `import { boundary, operation } from "acme:internal"
       import { sign } from "acme:sign"
       export const send = (id, text) => boundary(id, async () => { await null; return operation("send", sign(text), undefined) })`,
      { send: ({ stepId, payload }) => [stepId, payload] }
    ),
    "acme:sign": plugin("sign", `export const sign = (text) => text + "!"`)
  }
  const alias = { "acme:workflow": "durable-workflows:workflow", "acme:internal": "durable-workflows:internal" }
  const code = `import { defineWorkflow, step } from "acme:workflow"
    import * as core from "durable-workflows:workflow"
    export default defineWorkflow({ run: async () => [core.step === step, await (await import("acme:mail")).send("hello", "hi")] })`
  expect((await run(code, { plugins, alias })).output).toStrictEqual([true, ["hello/send#0", ["hi!", undefined]]])
})

it.each(["missing", "toString"])(
  "fails an instance whose shim names the handler %s, which no plugin has",
  async (name) => {
    const plugins = {
      p: plugin(
        "p",
        `import { operation } from "durable-workflows:internal"; export default () => operation("${name}")`
      )
    }
    const { error } = await run(`import run from "p"; export default { run }`, { plugins })
    expect(error.message).toBe(`No plugin has a handler "${name}"`)
  }
)

it.each([
  [{ plugins: { "durable-workflows:workflow": plugin("p") } }, "collides"],
  [{ plugins: { a: plugin("p") }, alias: { a: "durable-workflows:workflow" } }, 'specifier "a" collides'],
  [{ alias: { "durable-workflows:workflow": "durable-workflows:internal" } }, "collides"],
  [{ alias: { a: "node:fs" } }, 'not "node:fs"'],
  [
    { plugins: { a: plugin("p", "", { f() {} }), b: plugin("q", "", { f() {} }) } },
    '"f" of plugin "q" collides with that of plugin "p"'
  ],
  [{ plugins: { a: plugin("p", "", { f: 1 }) } }, "must be a function"],
  [{ plugins: { a: { id: "p" } } }, "{ id, shim, handlers }"],
  [{ plugins: [plugin("p")] }, "keys are import specifiers"],
  [{ limits: { memoryMb: 0 } }, "memoryMb must be a number from 1"],
  [{ sandbox: { maxIsolates: 0 } }, "maxIsolates"]
])("refuses %j at construction", (options, message) => {
  expect(() => durableWorkflows({ store: memoryStore(), ...options })).toThrow(message)
})

it.each([
  ["brackets", "[".repeat(500_000) + "]".repeat(500_000)],
  ["blocks", ("{".repeat(2000) + "}".repeat(2000)).repeat(100)],
  ["calls", `f${"()".repeat(100_000)}`]
])("refuses %s nested deeply enough to exhaust the bundler", async (_what, code) => {
  const workflows = engine({ store: memoryStore() })
  await expect(workflows.validate(`export default { run() {} };\n${code}`)).rejects.toThrow(
    /^workflow\.js:2:\d+: The code is nested too deeply/
  )
  await workflows.validate(`export default { run: () => ${"[".repeat(100)}${"]".repeat(100)} }`)
})

describe("bad code", () => {
  const options = {
    plugins: { ...makeHost().plugins, broken: plugin("broken", "\n\nexport const = 1") },
    alias: { inner: "durable-workflows:internal" }
  }

  it.each([
    [`export default {\n  run() { return 1 +; }\n}`, /^workflow\.js:2:21: Unexpected token$/],
    [`export default { run() {} }\nglobalThis.pattern = /(/`, /^workflow\.js:2:\d+: Invalid regular expression/],
    [`\ufeff// saved on Windows\r\n\r\nexport default { run( }`, /^workflow\.js:3:/],
    [`const a = 1\n\ndefineWorkflow({ run() {} })`, /^workflow\.js:3:1: There is no default export/],
    [``, /^workflow\.js:1:1: There is no default export/],
    [
      `\nimport fs from "node:fs"\nexport default { run() {} }`,
      /^workflow\.js:2:16: Cannot import "node:fs".*test:host/
    ],
    [`export default {\n run: () => import("./other.js") }`, /^workflow\.js:2:\d+: Cannot import ".\/other.js"/],
    [`export default {\n run: () => import("runtime") }`, /^workflow\.js:2:\d+: Cannot import "runtime"/],
    [
      `import "durable-workflows:internal"\nexport default { run() {} }`,
      /^workflow\.js:1:8: .*only for plugins' shims/
    ],
    [`export * from "inner"\nexport default { run() {} }`, /^workflow\.js:1:15: .*only for plugins' shims/],
    [
      `import { operation } from "durable-workflows:workflow"\nexport default { run: operation }`,
      /^workflow\.js:1:10: No matching export in "durable-workflows:workflow"/
    ],
    [`\nawait 1\nexport default { run() {} }`, /^workflow\.js:2:1: Top-level await/],
    [`import "broken"\nexport default { run() {} }`, /^broken:3:14: /]
  ])("%j is refused with its line, and starts no instance", async (code, message) => {
    const store = memoryStore()
    const workflows = engine({ store, ...options })
    await store.deploy("w", "1", code)
    const refusal = { _tag: "InvalidDefinition", message: expect.stringMatching(message) }
    await expect(workflows.validate(code)).rejects.toMatchObject(refusal)
    await expect(workflows.create("w", 1, { instanceId: "i" })).rejects.toMatchObject(refusal)
    expect(await workflows.get("i")).toBeNull()
  })

  it.each([
    [`\nexport default 5`, /^workflow\.js:2:1: TypeError: The default export must be/],
    [`\n\nthrow new Error("top")\nexport default { run() {} }`, /^workflow\.js:3:\d+: Error: top/]
  ])("%j is found by validate, and fails an instance with its line", async (code, message) => {
    await expect(engine({ store: memoryStore() }).validate(code)).rejects.toThrow(message)
    expect((await run(code)).error.stack).toMatch(/workflow\.js:[23]:/)
  })
})
