import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { memoryStore } from "../src/index.ts"
import { engine, scratch, setup } from "./support.ts"

it("has no global beyond the language's own and a console", async () => {
  const { output } = await setup(
    `return Object.getOwnPropertyNames(globalThis).filter((name) => !/^[A-Z]/.test(name)).sort().join(" ")`
  ).start()
  expect(output).toBe(
    "atob btoa console decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN " +
      "parseFloat parseInt queueMicrotask setInterval setTimeout undefined unescape"
  )
})

it("does not look like CommonJS", async () => {
  const { output } = await setup(`return [typeof require, typeof module, typeof exports]`).start()
  expect(output).toEqual(Array(3).fill("undefined"))
})

it("makes no code from text, and loads no module at run time", async () => {
  const { output } = await setup(`
    const attempts = [
      () => eval("1"),
      () => new Function("return 1"),
      () => call.constructor("return 1"),
      () => (function* () {}).constructor("yield 1"),
      () => import(input),
      () => require("runtime")
    ]
    return [call instanceof Function, ...await Promise.all(attempts.map(async (attempt) => { try { await attempt() } catch { return "refused" } }))]`).start(
    "durable-workflows:internal"
  )
  expect(output).toEqual([true, ...Array(6).fill("refused")])
})

it("hands out no function from the stack", async () => {
  const { output } = await setup(
    `Error.prepareStackTrace = (_error, sites) => sites; return typeof new Error().stack`
  ).start()
  expect(output).toBe("string")
})

it("shares nothing between instances that use one thread, nor with the host", async () => {
  const body = `const seen = [globalThis.left, ({}).left]; globalThis.left = Object.prototype.left = 1; return seen`
  const { workflows } = setup(body, { sandbox: { maxIsolates: 1 } })
  for (const _ of [1, 2]) expect((await workflows.create("w")).output).toEqual([undefined, undefined])
  expect({}.left).toBeUndefined()
})

it("is in UTC wherever the host is", async () => {
  expect((await setup(`return [new Date(0).getHours(), new Date(2020, 6, 1).toISOString()]`).start()).output).toEqual([
    0,
    "2020-07-01T00:00:00.000Z"
  ])
})

it.each([
  `(1234.5).toLocaleString("en-US", { style: "currency", currency: "USD" })`,
  `(1234.5).toLocaleString(undefined, { maximumFractionDigits: 0 })`,
  `1234n.toLocaleString("de")`,
  `new Date(0).toLocaleString("en-US", { timeZone: "Asia/Tokyo" })`,
  `new Date(0).toLocaleDateString("de")`,
  `new Date(0).toLocaleTimeString("de")`,
  `[1234.5].toLocaleString("de")`,
  `new Float64Array([1234.5]).toLocaleString("de")`,
  `"a10".localeCompare("a2", undefined, { numeric: true })`,
  `"i".toLocaleUpperCase("tr")`,
  `"I".toLocaleLowerCase("tr")`
])("refuses the locale arguments of %s", async (code) => {
  expect((await setup(`return ${code}`).start()).error).toMatchObject({
    name: "TypeError",
    message: expect.stringContaining("no locale data"),
    stack: expect.stringContaining("workflow.js:2:")
  })
})

it("keeps the locale methods for calls with no locale", async () => {
  const { start } = setup(`return ["a".localeCompare("b"), "a".toLocaleUpperCase(), [1, 2].toLocaleString(undefined)]`)
  expect((await start()).output).toEqual([-1, "A", "1,2"])
})

it("reads no file for deployed code", async () => {
  const directory = scratch()
  writeFileSync(join(directory, "own.js"), "export default { run() {} }")
  writeFileSync(
    join(directory, "own.map"),
    JSON.stringify({ version: 3, sources: ["from-disk.js"], names: [], mappings: "AAAA;AACA" })
  )
  const store = memoryStore()
  const workflows = engine({ store })
  await expect(
    workflows.validate(`export { default } from ${JSON.stringify(join(directory, "own.js"))}`)
  ).rejects.toThrow("Cannot import")
  await store.deploy(
    "w",
    "1",
    `export default { run() { null.x } }\n//# sourceMappingURL=${join(directory, "own.map")}`
  )
  expect((await workflows.create("w")).error.stack).toContain("workflow.js:1:")
})

it.each([
  `Object.prototype.toJSON = () => 1; await call("x")`,
  `Object.prototype.toJSON = () => undefined; await call("x")`,
  `Date.prototype.toJSON = () => ({ length: 1e9 }); await call(new Date())`,
  `Uint8Array.prototype.toBase64 = () => ({ length: 1e9 }); await call(new Uint8Array())`,
  `String.prototype.replace = () => "other/step"; await call("x")`
])("fails only the instance whose code breaks the built-ins: %s", async (body) => {
  const { start, calls } = setup(body)
  expect((await start()).error.message).toContain("broken the built-ins")
  expect(calls).toEqual([])
})
