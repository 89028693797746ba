import { describe, expect, it } from "vitest"
import { flaky, HOUR, setup, skip, stores, workflow } from "./support.ts"

/** Gives workflow code `broken(error)`, which throws until the time in its input. A body that is retried reads a new time. */
const once = (body) => `const broken = (error) => { if (Date.now() < input) throw error }\n${body}`

const failThenMend = async (start) => {
  const mendedAt = Date.now() + HOUR
  const outcome = await start(mendedAt)
  skip(HOUR)
  return outcome
}

describe.each(stores)("on %s", (_name, makeStore) => {
  it("throws a handler's recorded failure again until it is evicted", async () => {
    const functions = { pay: flaky(1, { name: "PayError", class: "transient", status: 503 }) }
    const body = `await call("first")\nreturn step.do("outer", () => step.do("charge", () => call("pay")))`
    const { start, next, workflows, names } = setup(body, { store: makeStore(), functions })
    const failed = await start()
    expect(failed).toMatchObject({
      status: "failed",
      error: { name: "PayError", message: "upstream", class: "transient", data: { status: 503 } }
    })
    expect(failed.error.stack).toMatch(/^PayError: upstream\n.*test:host:3:.*\n.*workflow\.js:3:/)
    expect(failed.error.stack).not.toMatch(/\/|<script>|<runtime>/)
    expect(await (await workflows.get("i")).outcome()).toMatchObject({ status: "failed", error: failed.error })
    expect(await next()).toEqual({ ...failed, run: 2 })
    expect(names()).toEqual(["first", "pay"])
    expect(await workflows.evict("i", "outer/charge/call#0")).toMatchObject({ output: "ok" })
    expect(names()).toEqual(["first", "pay", "pay"])
  })

  it.each([
    ["directly", `await step.do("s", body)`],
    ["from a nested step", `await step.do("outer", () => step.do("s", body))`],
    [
      "as a cause",
      `await step.do("s", body).catch(async (cause) => { await call("note"); throw new Error("wrapped", { cause }) })`
    ],
    ["in other words", `await step.do("s", body).catch(() => { throw new Error("other") })`],
    [
      "in other words, after cleaning up",
      `await step.do("s", body).catch(async () => { await call("clean"); throw new Error("other") })`
    ],
    ["beside another", `await Promise.all([step.do("s", body), step.do("t", body)])`],
    ["with every other", `await Promise.any([step.do("s", body), step.do("t", body)])`]
  ])("retries a body whose error ended the run %s", async (_how, code) => {
    const store = makeStore()
    const { start, next, names } = setup(
      once(`const body = () => broken(new Error("boom"))\nawait call("kept")\n${code}`),
      { store }
    )
    expect((await failThenMend(start)).status).toBe("failed")
    expect(await next()).toMatchObject({ status: "completed", run: 2 })
    expect(names().filter((name) => name === "kept")).toHaveLength(1)
  })
})

it("leaves a failure that the code had handled as it is", async () => {
  const body = once(`
    const first = await step.do("first", () => broken(new Error("handled"))).catch(() => call("fallback"))
    await step.do("second", () => broken(new Error("fatal")))
    return first`)
  const { start, next } = setup(body)
  expect((await failThenMend(start)).error.message).toBe("fatal")
  expect(await next()).toMatchObject({ output: "fallback" })
})

it("retries only the latest failure for an error that names none", async () => {
  const body = once(`
    const first = await step.do("first", () => broken(new Error("handled"))).catch(() => call("fallback"))
    await step.do("second", () => broken(new Error("fatal"))).catch(async () => { await call("clean"); throw new Error("other") })
    return first`)
  const { start, next } = setup(body)
  expect((await failThenMend(start)).error.message).toBe("other")
  expect(await next()).toMatchObject({ output: "fallback" })
})

describe("an operation that was called because of a failure", () => {
  it("does not answer for another once the failed step has succeeded", async () => {
    const body = once(`
      const failing = step.do("s", () => broken(new Error("boom"))).catch(async (error) => { await call("report"); throw error })
      const beside = call("first").then(() => call("second")).then(() => call("third"))
      await Promise.allSettled([failing, beside])
      await failing
      const results = [await beside, await call("pay")]
      await approve("k")
      return results`)
    const { start, next, names, decisions } = setup(body)
    expect((await failThenMend(start)).status).toBe("failed")
    expect((await next()).status).toBe("waiting")
    decisions.set("k", true)
    expect((await next()).output).toEqual(["third", "pay"])
    expect(names().sort()).toEqual(["first", "pay", "report", "second", "third"])
  })

  it("does not answer for another in the next attempt", async () => {
    const body = `return step.do("s", async () => {
      await call("flaky").catch(async (error) => { await call("report"); throw error })
      const paid = await call("pay")
      await approve("k")
      return paid
    }, { retry: { attempts: 3, delay: 0 } })`
    const { start, next, names, decisions } = setup(body, { functions: { flaky: flaky(2) } })
    await start()
    decisions.set("k", true)
    expect((await next()).output).toBe("pay")
    expect(names()).toEqual(["flaky", "report", "flaky", "flaky", "pay"])
  })
})

describe("retry", () => {
  it("asks failed handlers again at any depth, keeps finished ones, and keeps its key", async () => {
    const body = `return step.do("s", async ({ attempt, idempotencyKey }) => {
      console.log(idempotencyKey)
      await call("kept")
      await step.do("inner", () => call("pay"))
      return attempt
    }, { retry: { attempts: 3, delay: 0 } })`
    const { start, names, events } = setup(body, { functions: { pay: flaky(2) } })
    expect(await start()).toMatchObject({ output: 3 })
    expect(names()).toEqual(["kept", "pay", "pay", "pay"])
    const keys = events.filter(({ type }) => type === "log").map(({ message }) => message)
    expect(keys).toEqual(Array(3).fill(keys[0]))
    expect(keys[0]).toHaveLength(36)
  })

  it.each([
    ["its attempts are spent", {}, `{ attempts: 2, delay: 0 }`, 2],
    ["the error is permanent", { class: "permanent" }, `{ attempts: 5, delay: 0 }`, 1],
    ["`while` says no", { status: 400 }, `{ attempts: 5, while: (error) => error.status >= 500 }`, 1]
  ])("stops when %s", async (_why, fields, retry, count) => {
    const { start, calls } = setup(`await step.do("s", () => call("pay"), { retry: ${retry} })`, {
      functions: { pay: flaky(9, fields) }
    })
    expect((await start()).error.message).toBe("upstream")
    expect(calls).toHaveLength(count)
  })

  it.each([
    ["a handler", `call("pay")`],
    ["a body", `{ throw new (class extends Error { get class() { return "permanent" } })("no") }`]
  ])("stops when %s throws an error that inherits its class", async (_who, body) => {
    class Refused extends Error {
      get class() {
        return "permanent"
      }
    }
    const { start, events } = setup(`await step.do("s", () => ${body}, { retry: { attempts: 3, delay: 0 } })`, {
      functions: { pay: () => Promise.reject(new Refused("no")) }
    })
    const { error } = await start()
    expect([error.class, error.data]).toEqual(["permanent", undefined])
    expect(events.filter(({ status }) => status === "retrying")).toEqual([])
  })

  class Receipt {}

  it.each([
    ["a handler", `call("pay")`],
    ["a handler in a nested step", `step.do("inner", () => call("pay"))`],
    ["a handler, in another error", `call("pay").catch((cause) => { throw new Error("wrapped", { cause }) })`],
    ["a nested body", `step.do("inner", async () => (await call("plain"), new (class Receipt {})()))`]
  ])("never follows an unstorable result of %s", async (_who, body) => {
    const { start, calls, events } = setup(`await step.do("s", () => ${body}, { retry: { attempts: 3, delay: 0 } })`, {
      functions: { pay: () => new Receipt() }
    })
    expect(JSON.stringify((await start()).error)).toContain("instance of Receipt")
    expect(calls).toHaveLength(1)
    expect(events.filter(({ status }) => status === "retrying")).toEqual([])
  })

  it("does not ask again for an unstorable result when the body fails for another reason", async () => {
    const body = `return step.do("s", async ({ attempt }) => {
      await call("pay").catch(() => { if (attempt < 3) throw new Error("other") })
      return attempt
    }, { retry: { attempts: 3, delay: 0 } })`
    const { start, names } = setup(body, { functions: { pay: () => new Receipt() } })
    expect([(await start()).output, names()]).toEqual([3, ["pay"]])
  })

  it.each([
    ["its handler", `call("pay")`],
    ["a handler in its step", `step.do("outer", () => step.do("charge", () => call("pay")))`],
    ["its own child's handler", `step.child("c", "grandchild")`]
  ])("runs a child's work again after %s failed, and keeps what the child had finished", async (_who, work) => {
    const body = `return step.do("s", () => step.child("c", "child"), { retry: { attempts: 3, delay: 0 } })`
    const { start, store, names } = setup(body, { functions: { pay: flaky(2) } })
    void store.deploy("child", "1", workflow(`await call("kept"); return ${work}`))
    void store.deploy("grandchild", "1", workflow(`return call("pay")`))
    expect(await start()).toMatchObject({ output: "ok" })
    expect(names()).toEqual(["kept", "pay", "pay", "pay"])
  })

  it("pauses for its delay, and shows when that ends", async () => {
    const body = `await step.do("s", () => call("pay"), { retry: { attempts: 2, delay: "2 hours", maxDelay: "1 hour" } })`
    const { start, next, calls } = setup(body, { functions: { pay: flaky(1) } })
    const { pending } = await start()
    expect(pending).toMatchObject([{ stepId: "s", operation: "retry" }])
    expect(Math.round((pending[0].dueAt - Date.now()) / 3_600_000)).toBe(1)
    expect((await next()).pending).toEqual(pending)
    expect(calls).toHaveLength(1)
  })
})

describe("an error", () => {
  it("has its own fields, and the author's lines across awaits", async () => {
    const { start } = setup(`async function deep() {
      await null
      throw Object.assign(new RangeError("bad"), { code: 7, f() {} })
    }
    await step.do("s", deep)`)
    const { error } = await start()
    expect(error).toStrictEqual({
      name: "RangeError",
      message: "bad",
      data: { code: 7 },
      stack: expect.any(String)
    })
    expect(error.stack).toMatch(/^RangeError: bad\n {4}at (deep \()?workflow\.js:4:\d+/)
  })

  it("keeps its chain of causes from a handler, through a catch, a step and a child, into the record", async () => {
    const sync = () => {
      throw new Error("sync failed", { cause: Object.assign(new Error("reset"), { code: "ECONNRESET" }) })
    }
    const body = `
      if (!input) await step.child("c", "w", true)
      await step.do("s", () => call("sync").catch((cause) => { throw new Error("got " + cause.cause.code, { cause }) }))`
    const { error } = await setup(body, { functions: { sync } }).start()
    expect(error.message).toBe("got ECONNRESET")
    expect(error.cause).toEqual({
      name: "Error",
      message: "sync failed",
      cause: { name: "Error", message: "reset", data: { code: "ECONNRESET" } }
    })
  })

  it.each([
    [`new Error("a", { cause: "text" })`, ["a", "text"]],
    [`new AggregateError([new Error("first")], "all")`, ["all", "first"]],
    [`((error) => (error.cause = error))(new Error("circle"))`, ["circle"]],
    [`Array.from({ length: 99 }).reduce((cause) => new Error("deep", { cause }), 1)`, Array(6).fill("deep")]
  ])("has a bounded chain of causes for %s", async (code, expected) => {
    const messagesOf = (error) => (error ? [error.message, ...messagesOf(error.cause)] : [])
    expect(messagesOf((await setup(`throw ${code}`).start()).error)).toEqual(expected)
  })

  it("keeps the name that it takes from its class", async () => {
    const { store, workflows } = setup("")
    const declined = `class Declined extends Error {
      name = this.constructor.name
      static because = (why) => new Declined(why)
    }`
    void store.deploy("named", "1", declined + workflow(`throw Declined.because("no funds")`))
    expect((await workflows.create("named")).error).toMatchObject({ name: "Declined", message: "no funds" })
  })

  it.each([
    [`throw "text"`, { name: "Error", message: "text" }],
    [`throw null`, { name: "Error", message: "null" }],
    [`throw { code: 1 }`, { data: { code: 1 } }],
    [`throw new Proxy({}, { get() { throw 1 } })`, { name: "Error" }],
    [`null.x`, { name: "TypeError" }],
    [`return { a: [() => 1] }`, { name: "UnstorableValue", data: { path: "$.a[0]" } }],
    [
      `await step.do("s", () => ({ at: new (class Point {})() }))`,
      { message: expect.stringContaining("instance of Point at $.at") }
    ],
    [`const a = []; a.push(a); await call(a)`, { message: expect.stringContaining("circular") }],
    [`let a = []; for (let i = 0; i < 300; i++) a = [a]; return a`, { data: { limit: "maxValueDepth" } }],
    [`await step.do("s", () => "x".repeat(17 << 20))`, { name: "LimitExceeded" }],
    [`await call("unstorable")`, { name: "UnstorableValue" }],
    [`await step.do("x".repeat(600), () => 1)`, { data: { limit: "maxNameBytes" } }],
    [`await step.do(1, () => 1)`, { message: expect.stringContaining("id must be a string") }],
    [`await step.do("s", { timeout: 1 }, () => 1)`, { message: expect.stringContaining("then a function") }],
    [`await step.do("s", () => 1, { retries: 3 })`, { message: expect.stringContaining("option retries") }],
    [
      `await step.do("s", () => 1, { retry: { attempts: 0 } })`,
      { message: expect.stringContaining("option retry.attempts") }
    ],
    [
      `await step.sleep("s", "soon")`,
      { message: expect.stringContaining('"90 seconds"'), stack: expect.stringContaining("workflow.js:2:") }
    ],
    [`await step.sleep("s", NaN)`, { message: expect.stringContaining("NaN") }],
    [`await step.sleep("s")`, { message: expect.stringContaining("option duration") }],
    [`await new Promise((resolve) => setTimeout(resolve, 1))`, { name: "NonDurableWait" }],
    [`await new Promise(() => {})`, { name: "NonDurableWait" }],
    [`await step.do("s", async () => { await call("x"); await new Promise(() => {}) })`, { name: "NonDurableWait" }]
  ])("from `%s` says what went wrong", async (body, error) => {
    const { start } = setup(body, { functions: { unstorable: () => Symbol("x") }, limits: { memoryMb: 256 } })
    const outcome = await start()
    expect(outcome).toMatchObject({ status: "failed", error })
    expect(outcome.error.stack ?? "").not.toContain(import.meta.dirname.split("/").slice(0, 3).join("/"))
  })
})
