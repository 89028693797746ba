import { describe, expect, it } from "vitest"
import { engine, flaky, gate, historyOf, HOUR, setup, skip, stores, until, workflow } from "./support.ts"

const LOCK = `await step.do("lock", () => call("lock"), { compensate: (lock) => call("unlock", lock) })`

const statusOf = async (workflows) => (await workflows.get("i")).status()
const payloadsOf = (calls) => calls.map(({ payload }) => payload)

describe.each(stores)("on %s", (_name, makeStore) => {
  it("undoes the steps of a cancelled instance, latest first, in another engine", async () => {
    const body = `${LOCK}
      const seat = "4A"
      await step.do("book", ({ idempotencyKey }) => call("book", idempotencyKey), {
        compensate: (_booking, { idempotencyKey, stepId }) => call("unbook", idempotencyKey, stepId, seat)
      })
      await step.do("gate", () => approve("k"))`
    const { start, store, plugins, calls } = setup(body, { store: makeStore() })
    await start()
    const second = engine({ store, plugins })
    await second.cancel("i")
    expect(await statusOf(second)).toBe("cancelled")
    const key = calls[1].payload[1]
    expect(payloadsOf(calls)).toEqual([["lock"], ["book", key], ["unbook", key, "book", "4A"], ["unlock", "lock"]])
    expect(calls.at(-1).stepId).toBe("lock#compensate/call#0")
  })
})

it.each([
  ["an error", `throw new Error("no")`, ["lock", "unlock"]],
  ["a bug", `null.x`, ["lock"]],
  ["success", ``, ["lock"]]
])("after %s, the calls are as in an Effect workflow", async (_what, code, expected) => {
  const { start, names } = setup(`${LOCK}; ${code}`)
  await start()
  expect(names()).toEqual(expected)
})

it("undoes a step that a cancel cut off, with no result", async () => {
  const { start, workflows, calls } = setup(LOCK, { functions: { lock: () => gate().promise } })
  const stopped = start().catch((error) => error)
  await until(() => calls.length === 1)
  await workflows.cancel("i")
  expect(await stopped).toMatchObject({ status: "cancelled" })
  expect(payloadsOf(calls)).toEqual([["lock"], ["unlock", undefined]])
})

it("undoes a step whose result could not be stored, and not one that failed", async () => {
  const body = `
    await step.do("failed", () => { throw new Error("no") }, { compensate: () => call("wrong") }).catch(() => {})
    try { ${LOCK} } catch { throw new Error("gave up") }`
  const { start, calls } = setup(body, { functions: { lock: () => new (class Lock {})() } })
  await start()
  expect(payloadsOf(calls)).toEqual([["lock"], ["unlock", undefined]])
})

it("undoes a completed child, after an open one has undone its own work, through one VM", async () => {
  const body = `
    await step.child("done", "child", false, { compensate: (output) => call("undo", output) })
    await Promise.all([step.child("open", "child", true), step.signal("s", "go").then(() => { throw new Error("no") })])`
  const { start, next, store, workflows, calls } = setup(body, { sandbox: { maxIsolates: 1 } })
  void store.deploy("child", "1", workflow(`if (!input) return 7; ${LOCK}; await approve("k")`))
  await start()
  await workflows.signal("i", "go")
  expect((await next()).error.message).toBe("no")
  expect(payloadsOf(calls)).toEqual([["lock"], ["unlock", "lock"], ["undo", 7]])
})

it("retries a compensation across turns, and goes on past one that fails for good", async () => {
  const body = `${LOCK}
    await step.do("a", () => 1, { compensate: () => call("never"), compensateRetry: { attempts: 2, delay: 0 } })
    await step.do("b", () => 1, { compensate: () => call("flaky") })
    throw new Error("no")`
  const { start, next, names } = setup(body, { functions: { never: flaky(9), flaky: flaky(1) } })
  let outcome = await start()
  while (outcome.status === "waiting") {
    skip(HOUR)
    outcome = await next()
  }
  expect(outcome.error.message).toContain("no")
  expect(names()).toEqual(["lock", "flaky", "flaky", "never", "never", "unlock"])
})

it("lets a compensation use a shim's boundary, and wait for a handler that has no answer yet", async () => {
  const body = `
    await step.do("a", () => 1, { compensate: async () => call("undone", await step.do("gate", () => approve("k"))) })
    throw new Error("no")`
  const { start, next, decisions, calls, asked } = setup(body)
  expect((await start()).pending).toEqual([{ stepId: "a#compensate", operation: "approve", payload: "k" }])
  decisions.set("k", "yes")
  expect((await next()).status).toBe("failed")
  expect([payloadsOf(calls), asked[0].stepId]).toEqual([[["undone", "yes"]], "a#compensate/gate/approve#0"])
})

it.each([
  [`step.sleep("nap", 1)`, "cannot be used in a compensation"],
  [`new Promise(() => {})`, "no step can settle"],
  [`{ call("x") }`, "without awaiting"],
  [`{ for (;;); }`, "cpuTimeMs"]
])("records the failure of the compensation `%s`", async (code, message) => {
  const body = `await step.do("a", () => 1, { compensate: () => ${code}, compensateRetry: { attempts: 1 } }); throw new Error("no")`
  const { start, store } = setup(body, { limits: { cpuTimeMs: code.includes("for") ? 1000 : 30_000 } })
  expect((await start()).status).toBe("failed")
  expect((await historyOf(store)).find(({ _tag }) => _tag === "StepFailed")).toMatchObject({
    stepId: "a#compensate",
    error: { message: expect.stringContaining(message) }
  })
})

it.each([
  [`step.do("outer", () => step.do("a", () => 1, { compensate() {} }))`, "inside another step"],
  [`step.do("a", () => 1, { compensate: "undo" })`, "must be a function"]
])("refuses %s", async (code, message) => {
  expect((await setup(`await ${code}`).start()).error.message).toContain(message)
})
