import * as Redacted from "effect/Redacted"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { runInNewContext } from "node:vm"
import { describe, expect, it } from "vitest"
import { decode } from "../src/guest/Values.ts"
import { memoryStore } from "../src/index.ts"
import { engine, historyOf, makeHost, scratch, setup, sqliteStore, workflow } from "./support.ts"

const secretKeys = [Buffer.alloc(32, 7).toString("base64")]
const secret = (name) => Redacted.make(`s3cr3t-${name}`)

describe("a secret", () => {
  it("passes through workflow code, and is sealed in the store", async () => {
    const directory = scratch()
    const store = sqliteStore(join(directory, "runs.db"))
    const body = `
      const all = [input.token, await step.do("s", () => call("issue")), await step.signal("sent", "go")]
      all.push(await step.child("c", "child", all[0]))
      await call("use", ...all)
      await approve("k")
      return new Map([["$", { $: all }]])`
    const functions = { issue: () => secret("handler") }
    const { start, next, workflows, calls, decisions } = setup(body, { store, functions, secretKeys })
    void store.deploy("child", "1", workflow(`return input`))
    await start({ token: secret("input") })
    await workflows.signal("i", "go", secret("signal"))
    await next()
    decisions.set("k", true)
    const { output } = await next()
    const expected = ["input", "handler", "signal", "input"].map((name) => `s3cr3t-${name}`)
    expect(output.get("$").$.map(Redacted.value)).toEqual(expected)
    expect(calls[1].payload.slice(1).map(Redacted.value)).toEqual(expected)
    const bytes = readdirSync(directory, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => readFileSync(join(directory, name), "latin1"))
      .join()
    expect([bytes.includes("Redacted"), bytes.includes("s3cr3t")]).toEqual([true, false])
  })

  it("shows workflow code nothing but <redacted>", async () => {
    const body = `
      console.log(input, { input })
      const thrown = await step.do("s", () => { throw input }).catch(({ message }) => message)
      return [String(input), \`\${input}\`, JSON.stringify(input), thrown, Reflect.ownKeys(input), input.constructor === Object]`
    const { start, events } = setup(body, { secretKeys })
    expect((await start(secret("input"))).output).toEqual([
      "<redacted>",
      "<redacted>",
      '"<redacted>"',
      "<redacted>",
      [],
      true
    ])
    expect(events.find(({ type }) => type === "log").message).toBe('<redacted> {"input":"<redacted>"}')
  })

  it.each([["s3cr3t/input"], [{ password: "s3cr3t/input" }]])(
    "%j is masked in the error of a handler that was given it",
    async (value) => {
      const use = () => {
        const cause = Object.assign(new Error("No such key s3cr3t/input"), { path: "/keys/s3cr3t%2Finput" })
        throw new Error("refused", { cause })
      }
      const { start, store } = setup(`return call("use", input).catch(({ cause }) => [cause.message, cause.path])`, {
        functions: { use },
        secretKeys
      })
      expect((await start(Redacted.make(value))).output).toEqual(["No such key <redacted>", "/keys/<redacted>"])
      expect(JSON.stringify(await historyOf(store))).not.toContain("s3cr3t")
    }
  )

  it("cannot be made from the sealed text of another instance", async () => {
    const body = `
      if (typeof input !== "string") return
      await call("plain", { $: "Redacted", v: input })
      Object.hasOwn = () => false
      await call("sealed", { $: "Redacted", v: input })`
    const { start, store, workflows, calls } = setup(body, { secretKeys })
    await start(secret("input"))
    const [{ input }] = await historyOf(store)
    expect((await workflows.create("w", input.v)).error.message).toContain("broken the built-ins")
    expect(calls.map(({ payload }) => payload)).toEqual([["plain", input]])
  })

  it("is refused where there is no key, and the handler is not asked again", async () => {
    const { start, calls } = setup(`await step.do("s", () => call("issue"), { retry: { attempts: 3, delay: 0 } })`, {
      functions: { issue: () => secret("handler") },
      secretKeys: []
    })
    await expect(start(secret("input"))).rejects.toMatchObject({ _tag: "SecretKeyMissing" })
    expect([(await start()).error.name, calls.length]).toEqual(["SecretKeyMissing", 1])
  })
})

it.each([`[1, , 3]`, `Object.assign([], { 1e9: 1 })`])(
  "refuses the sparse array %s in little memory",
  async (array) => {
    const { start } = setup(`await step.do("s", () => ({ list: ${array} }))`, { limits: { memoryMb: 4 } })
    expect((await start()).error).toMatchObject({
      name: "UnstorableValue",
      data: { path: "$.list", found: "a sparse array" }
    })
  }
)

it("refuses a stored value of a type that it does not know", () => {
  expect(() => decode({ list: [{ $: "Decimal", v: "1.10" }] })).toThrow(/"Decimal".*newer format/)
})

it("takes plain objects from another realm", async () => {
  const foreign = (code) => runInNewContext(`(${code})`)
  const store = memoryStore()
  const { shim } = makeHost().plugins["test:host"]
  const plugins = foreign(
    `{ "test:host": { id: "host", shim: ${JSON.stringify(shim)}, handlers: { call: () => ({ list: [new Date(5)] }) } } }`
  )
  const workflows = engine({ store, plugins, limits: foreign(`{ memoryMb: 8 }`) })
  await store.deploy("w", "1", workflow(`return [input, await call()]`), foreign(`{ memoryMb: 8 }`))
  expect((await workflows.create("w", foreign(`{ a: new Set([1]) }`))).output).toEqual([
    { a: new Set([1]) },
    { list: [new Date(5)] }
  ])
})
