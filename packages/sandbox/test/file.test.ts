import * as Effect from "effect/Effect"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { memoryStore, SandboxRunner } from "../src/index.ts"
import { engine, makeHost, scratch } from "./support.ts"

const ORDER = `import { defineWorkflow, step } from "durable-workflows:workflow"
import { total } from "./lib/total.ts"

interface Order {
  readonly prices: Array<number>
}

export default defineWorkflow({
  run: ({ input }: { input: Order }) => step.do("total", () => total(input.prices))
})
`

const TOTAL = `import { sum } from "tiny-sum"

export const total = (prices: Array<number>): number => {
  if (prices.length === 0) throw new Error("empty")
  return sum(prices)
}
`

const project = (files = {}) => {
  const directory = scratch()
  const all = {
    "order.ts": ORDER,
    "lib/total.ts": TOTAL,
    "node_modules/tiny-sum/index.js": "exports.sum = (all) => all.reduce((a, b) => a + b)",
    ...files
  }
  for (const [name, content] of Object.entries(all)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true })
    writeFileSync(join(directory, name), content)
  }
  return join(directory, "order.ts")
}

const load = (file, options?) => Effect.runPromise(SandboxRunner.fromFile(file, options))

const problemOf = (file, options?) =>
  SandboxRunner.fromFile(file, options).pipe(
    Effect.flatMap((definition) => SandboxRunner.validate(definition, options)),
    Effect.match({ onFailure: ({ message }) => message, onSuccess: () => undefined }),
    Effect.runPromise
  )

it("bundles TypeScript with its imports, and keeps the author's files and lines", async () => {
  const file = project()
  const { name, version, runner, code } = await load(file)
  expect([name, runner]).toEqual(["order", SandboxRunner.kind])
  expect(code).not.toContain(dirname(file))
  const store = memoryStore()
  await store.deploy(name, version, code)
  const workflows = engine({ store })
  expect((await workflows.create("order", { prices: [1, 2] })).output).toBe(3)
  const { stack } = (await workflows.create("order", { prices: [] })).error
  expect(stack).toMatch(/^Error: empty\n {4}at total \(lib\/total\.ts:4:\d+\)\n {4}at order\.ts:9:\d+$/)
})

it("names the version by its content, wherever and however the file was saved", async () => {
  const { version } = await load(project())
  expect((await load(project({ "order.ts": `\ufeff${ORDER.replaceAll("\n", "\r\n")}` }))).version).toBe(version)
  expect((await load(project({ "lib/total.ts": TOTAL.replace("empty", "none") }))).version).not.toBe(version)
  expect((await load(project(), { limits: { memoryMb: 8 } })).version).not.toBe(version)
  expect(await load(project(), { name: "n", version: "v" })).toMatchObject({ name: "n", version: "v" })
})

it.each([
  [{ "lib/total.ts": TOTAL.replace("=== 0", "=== ") }, /^lib\/total\.ts:4:\d+: Unexpected/],
  [
    { "lib/total.ts": `type A = 1\n\nexport { readFileSync as total } from "node:fs"` },
    /^lib\/total\.ts:3:\d+: Cannot import "node:fs"/
  ],
  [{ "order.ts": ORDER.replace("./lib/", "./nope/") }, /^order\.ts:2:\d+: Could not resolve/],
  [{ "order.ts": ORDER.replace("export default ", "") }, /^order\.ts:8:1: There is no default export/],
  [{ "order.ts": `${ORDER}total([])` }, /^lib\/total\.ts:4:\d+: Error: empty/],
  [{ "order.ts": `${ORDER}for (;;);` }, /^order\.ts:\d+:\d+: LimitExceeded: .*cpuTimeMs/],
  [{ "order.ts": Buffer.from(`\ufeff${ORDER}`, "utf16le") }, /^order\.ts:1:1: .*UTF-8/],
  [{ "order.ts": Buffer.from(`${ORDER}console.log("café")`, "latin1") }, /^order\.ts:11:\d+: .*UTF-8/]
])("reports the author's line (%#)", async (files, message) => {
  const limits = { cpuTimeMs: message.source.includes("cpuTimeMs") ? 200 : undefined }
  expect(await problemOf(project(files), { limits })).toMatch(message)
})

it("leaves a plugin's import to the host", async () => {
  const file = project({ "lib/total.ts": `export { call as total } from "test:host"` })
  expect(await problemOf(file, { plugins: makeHost().plugins })).toBeUndefined()
  expect(await problemOf(file)).toContain('Cannot import "test:host"')
})

it("says that a file is missing", async () => {
  expect(await problemOf(join(scratch(), "nope.js"))).toMatch(/^Cannot read .*nope\.js/)
})
