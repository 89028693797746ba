import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { gate, setup, stores, until } from "./support.ts"

const idsOf = (calls) => Object.fromEntries(calls.map(({ payload, stepId }) => [payload[0], stepId]))

describe("step ids", () => {
  it("follow the scope through every way of waiting", async () => {
    const forms = {
      await: `await null; await probe()`,
      chain: `await Promise.resolve().then(() => null).then(probe)`,
      catch: `await Promise.reject(1).catch(probe)`,
      finally: `await Promise.resolve().finally(probe)`,
      all: `await Promise.all([outer, null]); await probe()`,
      race: `await Promise.race([outer]); await probe()`,
      outer: `await outer; await probe()`,
      outerThen: `await outer.then(probe)`,
      thenable: `await { then: (resolve) => resolve(probe()) }`,
      nestedThenable: `await { then: (resolve) => resolve({ then: (resolve) => resolve(probe()) }) }`,
      returnedThenable: `await Promise.resolve().then(() => ({ then: (resolve) => resolve(probe()) }))`,
      resolvedThenable: `await new Promise((resolve) => resolve({ then: (resolve) => resolve(probe()) }))`,
      microtask: `await new Promise((resolve) => queueMicrotask(() => resolve(probe())))`,
      generator: `for await (const _ of (async function* () { await outer; yield probe() })());`,
      fromAsync: `await Array.fromAsync([outer], probe)`,
      using: `await using _ = { async [Symbol.asyncDispose]() { await outer; await probe() } }`,
      subclass: `await (class extends Promise {}).resolve(outer).then(probe)`,
      helper: `await shared(probe)`
    }
    const bodies = Object.entries(forms).map(
      ([name, code]) => `step.do("${name}", async () => { const probe = () => call("${name}"); ${code} })`
    )
    const { start, calls } = setup(`
      const outer = call("first")
      const shared = async (f) => { await outer; return f() }
      await Promise.all([${bodies.join(",\n")}])
      await call("last")`)
    expect(await start()).toMatchObject({ status: "completed" })
    const expected = Object.fromEntries(Object.keys(forms).map((name) => [name, `${name}/call#0`]))
    expect(idsOf(calls)).toEqual({ first: "call#0", ...expected, last: "call#1" })
  })

  it("count each operation in its own scope, and stay with the scope that awaits another's promise", async () => {
    const { start, calls } = setup(`
      const a = step.do("a", async () => { await call("a0"); await step.do("50%#", () => call("deep")); await call("a1") })
      await step.do("b", async () => { await a; await call("b0") })
      await a.then(() => call("top"))`)
    await start()
    expect(idsOf(calls)).toEqual({
      a0: "a/call#0",
      deep: "a/50%25%23/call#0",
      a1: "a/call#1",
      b0: "b/call#0",
      top: "call#0"
    })
  })

  it("may not be used twice in a scope", async () => {
    const { start } = setup(`await step.do("a", () => step.do("a", () => 1))\nawait step.sleep("a", 0)`)
    const { error } = await start()
    expect(error.message).toContain('"a" is used twice')
    expect(error.stack).toContain("workflow.js:3:")
  })
})

describe.each(stores)("on %s", (_name, makeStore) => {
  it("keeps a race's winner and the time after it, and does not start the loser again", async () => {
    const slow = gate()
    const body = `
      const winner = await Promise.race([step.do("slow", () => call("slow")), step.do("fast", () => call("fast"))])
      await approve("k", [winner, Date.now(), Math.random()])`
    const { start, next, events, names } = setup(body, { store: makeStore(), functions: { slow: () => slow.promise } })
    const started = start()
    await until(() => events.some(({ stepId, status }) => stepId === "approve#0" && status === "waiting"))
    slow.open("slow")
    const { pending } = await started
    expect(pending[0].payload[0]).toBe("fast")
    expect((await next()).pending).toEqual(pending)
    expect(names()).toEqual(["slow", "fast"])
  })

  it("gives the same time and random numbers when replay skips bodies or enters them again", async () => {
    const body = `
      const look = () => [Date.now(), new Date().toISOString(), Date(), Math.random()]
      const seen = [look()]
      seen.push(await step.do("a", async () => (look(), await call("a"), look())), look())
      await step.do("gate", async () => approve("k", [...seen, look(), await call("b"), look()].filter(Array.isArray)))`
    const { start, next, workflows } = setup(body, { store: makeStore() })
    const before = Date.now()
    const seen = (await start()).pending[0].payload
    expect((await next()).pending[0].payload).toEqual(seen)
    expect((await next()).pending[0].payload).toEqual(seen)

    const times = [before, ...seen.map(([time]) => time), Date.now()]
    expect(times).toEqual(times.toSorted((a, b) => a - b))
    const numbers = seen.map((look) => look[3])
    expect(new Set(numbers.filter((number) => number >= 0 && number < 1)).size).toBe(5)
    const evicted = (await workflows.evict("i", "a")).pending[0].payload
    expect([evicted[0], evicted[1][3] === numbers[1]]).toEqual([seen[0], false])
    expect((await workflows.restart("i")).pending[0].payload[0][3]).not.toBe(numbers[0])
    expect((await workflows.create("w")).pending[0].payload[0][3]).not.toBe(numbers[0])
  })

  it("keeps the order of a body's own results and those that it awaits from outside", async () => {
    const outer = gate()
    const body = `
      const outer = call("outer")
      return step.do("body", async () => {
        const results = await Promise.all([outer.then(() => call("after outer")), call("inner").then(() => call("after inner"))])
        await approve("k")
        return results
      })`
    const { start, next, names, decisions } = setup(body, {
      store: makeStore(),
      functions: { outer: () => outer.promise }
    })
    const started = start()
    await until(() => names().includes("after inner"))
    outer.open()
    await started
    decisions.set("k", true)
    expect(await next()).toMatchObject({ output: ["after outer", "after inner"] })
  })

  it("runs no catch or finally because of a pause", async () => {
    const body = `
      try { await step.do("gate", async () => { try { await approve("k") } finally { await call("inner finally") } }) }
      catch { await call("catch") }
      finally { await step.do("clean", () => call("finally")) }`
    const { start, next, names, decisions } = setup(body, { store: makeStore() })
    expect([(await start()).status, (await next()).status, names()]).toEqual(["waiting", "waiting", []])
    decisions.set("k", true)
    expect([(await next()).status, names()]).toEqual(["completed", ["inner finally", "finally"]])
  })

  it("gives the same values and errors live and replayed", async () => {
    const body = `
      const value = await step.do("v", () => [new Date(5), 1n, undefined, -0, NaN, JSON.parse('{"__proto__":{"$":1}}'), "\\0\\ud800"])
      class Declined extends Error { name = "Declined"; _tag = "Declined"; at = new Date(7) }
      const error = await step.do("e", () => { throw new Declined("no\\0\\udc00") }).catch((error) => error)
      const branch = error.name === "Declined" ? await call("declined") : await call("other")
      await approve("k", { value, branch, error: [error instanceof Error, error.message, error.at], polluted: ({}).$ })`
    const { start, next, names } = setup(body, { store: makeStore() })
    const value = [new Date(5), 1n, undefined, -0, NaN, JSON.parse('{"__proto__":{"$":1}}'), "\0\ud800"]
    const expected = { value, branch: "declined", error: [true, "no\0\udc00", new Date(7)], polluted: undefined }
    expect((await start()).pending[0].payload).toStrictEqual(expected)
    expect((await next()).pending[0].payload).toStrictEqual(expected)
    expect(names()).toEqual(["declined"])
  })
})

it("takes any storable value into the VM and back unchanged", async () => {
  const leaves = [
    fc.double(),
    fc.bigInt(),
    fc.date(),
    fc.uint8Array(),
    fc.string({ unit: "binary" }),
    fc.constantFrom(undefined, null, true)
  ]
  const key = fc.oneof(fc.string(), fc.constantFrom("$", "v", "__proto__", "toJSON", "then"))
  const values = fc.sample(fc.anything({ key, values: leaves, withMap: true, withSet: true, maxDepth: 3 }), {
    seed: 3,
    numRuns: 300
  })
  const { start } = setup(`return step.do("s", () => call("echo", input))`, { functions: { echo: (value) => value } })
  expect((await start(values)).output).toEqual(values)
})

it("keeps recorded runs valid: the random sequence for a seed never changes", async () => {
  const { StepScope } = await import("@runfold/step/code")
  const scope = new StepScope(0, { now: 0, seed: "0123456789abcdef".repeat(2) })
  expect([scope.random(), scope.random(), scope.random()]).toMatchInlineSnapshot(`
    [
      0.07999999908046651,
      0.3753575814795953,
      0.5726521647972392,
    ]
  `)
})

it("replays a history that spans many batches, with results in another order than the requests", async () => {
  const body = `
    const order = []
    await Promise.all(Array.from({ length: 600 }, (_, n) => step.do("s" + n, () => n % 2 ? n : call("x")).then(() => order.push(n))))
    const big = await Promise.all([1, 2, 3].map((n) => step.do("big" + n, () => "x".repeat(600_000))))
    await approve("k", [order, big.join("").length])`
  const { start, next, calls } = setup(body)
  const { pending } = await start()
  expect(pending[0].payload[0]).not.toEqual(pending[0].payload[0].toSorted((a, b) => a - b))
  expect((await next()).pending).toEqual(pending)
  expect(calls).toHaveLength(300)
})
