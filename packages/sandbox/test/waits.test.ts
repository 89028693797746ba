import { describe, expect, it } from "vitest"
import { gate, HOUR, setup, skip, stores, until, workflow } from "./support.ts"

const statusOf = async (workflows, id) => (await workflows.get(id)).status()

describe.each(stores)("on %s", (_name, makeStore) => {
  it("shows when a sleep ends, and goes on when it is continued after that", async () => {
    const body = `const before = Date.now(); await step.sleep("nap", "1 hour"); return Date.now() - before`
    const { start, next, workflows } = setup(body, { store: makeStore() })
    const { pending } = await start()
    expect(pending).toEqual([{ stepId: "nap", operation: "sleep", dueAt: expect.any(Number) }])
    expect((await next()).pending).toEqual(pending)
    skip(HOUR)
    expect(await statusOf(workflows, "i")).toBe("waiting")
    expect((await next()).output).toBeGreaterThanOrEqual(HOUR)
  })

  it("takes signals in order, once each, and by key", async () => {
    const body = `return [await step.signal("a", "go"), await step.signal("b", "go"), await step.signal("c", "go", { key: "8", payload: "why?" })]`
    const { start, next, workflows } = setup(body, { store: makeStore() })
    await start()
    await workflows.signal("i", "go", new Date(1), { id: "x" })
    await workflows.signal("i", "go", "repeat", { id: "x" })
    await workflows.signal("i", "go")
    await workflows.signal("i", "go", "late", { key: "7" })
    expect((await next()).pending).toEqual([
      { stepId: "c", operation: "signal", signal: "go", key: "8", payload: "why?" }
    ])
    await workflows.signal("i", "go", 3, { key: "8" })
    expect((await next()).output).toEqual([new Date(1), undefined, 3])
    await expect(workflows.signal("i", "go")).rejects.toMatchObject({ _tag: "RunEnded" })
  })

  it("runs children, waits with them, and is continued when they end", async () => {
    const body = `return Promise.all([step.child("quick", "child", 1n), step.child("slow", "child", "wait")])`
    const { start, store, workflows, decisions } = setup(body, { store: makeStore() })
    void store.deploy("child", "1", workflow(`return input === "wait" ? approve("k") : input + 1n`))
    const { pending } = await start()
    expect(pending).toEqual([{ stepId: "slow", operation: "child", childInstanceId: expect.any(String) }])
    decisions.set("k", "yes")
    await workflows.continueWorkflow(pending[0].childInstanceId)
    expect(await statusOf(workflows, "i")).toBe("completed")
    expect((await start()).output).toEqual([2n, "yes"])
  })

  it("wakes by itself with a worker", async () => {
    const body = `await step.signal("s", "go"); await step.sleep("nap", 20); await call("woke")`
    const { start, workflows, names, events } = setup(body, { store: makeStore(), worker: true })
    expect((await start()).status).toBe("waiting")
    await workflows.signal("i", "go")
    await until(() => events.some(({ type, status }) => type === "instance" && status === "completed"))
    expect(names()).toEqual(["woke"])
  })
})

it.each([`-1`, `"-5 seconds"`])("wakes at once from a wait of %s", async (time) => {
  const { start } = setup(`await step.sleep("nap", ${time}); return step.signal("s", "go", { timeout: ${time} })`)
  expect(await start()).toMatchObject({ output: { timedOut: true } })
})

it("tells a signal from a timeout", async () => {
  const body = `return [await step.signal("a", "go", { timeout: "1 hour" }), await step.signal("b", "go", { timeout: "1 hour" })]`
  const { start, next, workflows } = setup(body)
  await start()
  await workflows.signal("i", "go", null)
  await next()
  skip(HOUR)
  expect((await next()).output).toEqual([{ timedOut: false, payload: null }, { timedOut: true }])
})

it("ends when a race is decided, and releases the other wait", async () => {
  const { start, next, workflows, events } = setup(
    `return Promise.race([step.signal("s", "go"), step.sleep("t", "1 day")])`
  )
  await start()
  await workflows.signal("i", "go", "signal")
  expect((await next()).output).toBe("signal")
  expect(events).toContainEqual(expect.objectContaining({ stepId: "t", status: "abandoned" }))
})

it("times an attempt out, and gives its code no say in the next", async () => {
  const body = `
    let release
    const released = new Promise((resolve) => (release = resolve))
    return step.do("s", async ({ attempt }) => {
      if (attempt === 1) { await released; return call("late") }
      release()
      return call("second")
    }, { timeout: "1 hour", retry: { attempts: 2, delay: 0 } })`
  const { start, next, names } = setup(body)
  expect((await start()).status).toBe("waiting")
  skip(HOUR)
  expect(await next()).toMatchObject({ output: "second" })
  expect(names()).toEqual(["second"])
})

it("shows when a timeout around a wait ends it", async () => {
  const body = `await step.do("outer", () => step.do("gate", () => approve("k"), { timeout: "2 hours" }), { timeout: "1 hour" })`
  const { pending } = await setup(body).start()
  expect(pending).toEqual([
    { stepId: "outer/gate/approve#0", operation: "approve", payload: "k", dueAt: expect.any(Number) }
  ])
  expect(Math.round((pending[0].dueAt - Date.now()) / HOUR)).toBe(1)
})

it("shows a descendant's timer on the child, and fires it when the parent is continued", async () => {
  const { start, next } = setup(`return input ? step.child("c", "w", input - 1) : step.sleep("nap", "1 hour")`)
  const { pending } = await start(2)
  expect(pending).toMatchObject([{ stepId: "c", operation: "child" }])
  expect(Math.round((pending[0].dueAt - Date.now()) / HOUR)).toBe(1)
  skip(HOUR)
  expect((await next()).status).toBe("completed")
})

it("gives a parent the error of its child's handler, even one that is named like a bug", async () => {
  const body = `return input ? step.do("s", () => call("fetch")) : step.child("c", "w", true).catch((error) => [error.name, error.class])`
  const fetch = () => Promise.reject(Object.assign(new TypeError("fetch failed"), { class: "transient" }))
  expect((await setup(body, { functions: { fetch } }).start()).output).toEqual(["TypeError", "transient"])
})

it("fails a step whose handler outlasts its timeout", async () => {
  const body = `return step.do("s", () => call("hang"), { timeout: 20 }).catch((error) => error.name)`
  const { start } = setup(body, { functions: { hang: () => gate().promise } })
  expect((await start()).output).toBe("StepTimedOut")
})

it("gives a parent its child's error, or says why the child stopped", async () => {
  const body = `
    const errorOf = (...args) => step.child(...args).catch(({ name, code, stack }) => [name, code, stack.includes("/")])
    return [await errorOf("a", "child", "decline"), await errorOf("b", "child", "bug"), await errorOf("c", "nope")]`
  const { start, store } = setup(body)
  void store.deploy(
    "child",
    "1",
    workflow(`if (input === "bug") null.x; throw Object.assign(new Error("no"), { name: "Declined", code: 4 })`)
  )
  expect((await start()).output).toEqual([
    ["Declined", 4, false],
    ["ChildStopped", undefined, false],
    ["WorkflowNotFound", undefined, false]
  ])
})

it("cancels a waiting instance together with its child", async () => {
  const { start, store, workflows } = setup(`await step.child("c", "child")`)
  void store.deploy("child", "1", workflow(`await approve("k")`))
  const [{ childInstanceId }] = (await start()).pending
  await workflows.cancel("i", "not needed")
  expect(await (await workflows.get("i")).outcome()).toMatchObject({
    status: "cancelled",
    error: { message: "not needed" }
  })
  expect(await statusOf(workflows, childInstanceId)).toBe("cancelled")
})

it.each(["cancel", "terminate"])("stops busy code and frees its VM on %s", async (method) => {
  const body = `if (input) { await call("busy"); for (;;); }`
  const { start, workflows, events } = setup(body, { sandbox: { maxIsolates: 1 }, limits: { cpuTimeMs: HOUR } })
  const stopped = expect(start(true)).rejects.toMatchObject({ _tag: "RunEnded" })
  await until(() => events.some(({ type, status }) => type === "step" && status === "completed"))
  await workflows[method]("i")
  await stopped
  expect((await workflows.create("w", false)).status).toBe("completed")
})
