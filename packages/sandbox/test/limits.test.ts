import { describe, expect, it } from "vitest"
import { engine, gate, setup, stores, until, workflow } from "./support.ts"

const breach = (limit) => ({
  status: "failed",
  error: { name: "LimitExceeded", message: expect.stringContaining(limit), data: { limit } }
})

describe("a breach", () => {
  it.each([
    ["cpuTimeMs", `for (;;);`],
    ["cpuTimeMs", `for (;;) try { for (;;); } catch {} finally { continue }`],
    ["cpuTimeMs", `for (;;) new Promise(() => { for (;;); }).catch(() => {})`],
    ["cpuTimeMs", `for (;;) await null`],
    ["cpuTimeMs", `/(a+)+$/.test("a".repeat(50) + "b")`],
    ["cpuTimeMs", `"a".repeat(4e6).indexOf("a".repeat(2e6) + "b")`],
    ["cpuTimeMs", `await step.do("s", () => { for (;;); }).catch(() => {})`],
    ["memoryMb", `const all = []; for (;;) try { all.push(new Array(1000).fill(0)) } catch {}`],
    ["memoryMb", `try { new ArrayBuffer(1e9) } catch {}`],
    ["memoryMb", `await (async () => new ArrayBuffer(1e9))().catch(() => {})`],
    ["memoryMb", `await Promise.try(() => new ArrayBuffer(1e9)).catch(() => {})`],
    ["memoryMb", `await Promise.resolve({ then: () => new ArrayBuffer(1e9) }).catch(() => {})`],
    ["memoryMb", `await step.do("s", () => new ArrayBuffer(1e9)).catch(() => {})`],
    ["memoryMb", `globalThis.kept = new ArrayBuffer(12 << 20)`],
    ["memoryMb", `const text = "x".repeat(60_000); for (;;) console.log(text)`],
    ["memoryMb", `const text = "x".repeat(500_000); for (let n = 0; ; n++) { approve("k", text); await call("x") }`],
    [
      "memoryMb",
      `const text = "x".repeat(500_000); for (let n = 0; n < 40; n++) await step.publish("s", text), await step.patched("p")`
    ],
    ["maxBridgeCalls", `for (;;) await step.patched("p")`],
    ["stackKb", `(function deeper() { deeper() })()`],
    ["stackKb", `JSON.parse("[".repeat(500_000))`],
    ["maxStepDepth", `const deeper = () => step.do("s", deeper); await deeper()`],
    ["maxBridgeCalls", `for (;;) await call("x")`],
    ["maxBridgeCalls", `for (;;) call("x")`],
    ["maxBridgeCalls", `for (;;) console.log(1)`],
    ["wallTimeMs", `await call("hang")`]
  ])("of %s by `%s` fails that instance alone", async (limit, body) => {
    const own = {
      memoryMb: 8,
      ...{ cpuTimeMs: { cpuTimeMs: 200 }, maxBridgeCalls: { maxBridgeCalls: 20 }, wallTimeMs: { wallTimeMs: 200 } }[
        limit
      ]
    }
    const functions = { hang: () => gate().promise }
    const { start, store, workflows } = setup(body, { own, functions, sandbox: { maxIsolates: 1 } })
    void store.deploy("good", "1", workflow(`return call("fine")`))
    expect(await start()).toMatchObject(breach(limit))
    expect(await workflows.create("good")).toMatchObject({ output: "fine" })
  })
})

it("serves other instances while one spins", async () => {
  const { start, workflows, events } = setup(`if (input) { await call("busy"); for (;;); } return "served"`, {
    limits: { cpuTimeMs: 100_000 }
  })
  const spinning = start(true).catch((error) => error)
  await until(() => events.some(({ type, status }) => type === "step" && status === "completed"))
  expect(await workflows.create("w")).toMatchObject({ output: "served" })
  await workflows.terminate("i")
  expect(await spinning).toMatchObject({ status: "terminated" })
})

it("does not count the states and chunks that have been stored as memory", async () => {
  const body = `const text = "x".repeat(400_000)
    for (let n = 0; n < 12; n++) await step.publish("s", text), await step.do("s" + n, ({ emit }) => emit("f", text))`
  expect(await setup(body, { own: { memoryMb: 4 } }).start()).toMatchObject({ status: "completed" })
})

it("does not count garbage as memory", async () => {
  const body = `for (let n = 0; n < 400; n++) { const cycle = { data: new ArrayBuffer(100_000) }; cycle.self = cycle; for (let i = 0; i < 500; i++); }`
  expect(await setup(body, { limits: { memoryMb: 8 } }).start()).toMatchObject({ status: "completed" })
})

it("does not count a wait for the host as CPU time", async () => {
  const functions = { wait: () => new Promise((resolve) => setTimeout(resolve, 3100)) }
  expect(await setup(`await call("wait")`, { functions, limits: { cpuTimeMs: 2000 } }).start()).toMatchObject({
    status: "completed"
  })
})

it("lets a definition's limits override the host's, one by one", async () => {
  const body = `await call(1); await call(2); await call(3); globalThis.kept = new ArrayBuffer(input << 20)`
  const { workflows } = setup(body, { limits: { maxBridgeCalls: 2, memoryMb: 8 }, own: { maxBridgeCalls: 3 } })
  expect(await workflows.create("w", 1)).toMatchObject({ status: "completed" })
  expect(await workflows.create("w", 10)).toMatchObject(breach("memoryMb"))
})

describe.each(stores)("on %s", (_name, makeStore) => {
  it.each([
    ["maxBridgeCalls", 3],
    ["memoryMb", 8]
  ])(
    "continues under a higher %s, with the finished steps kept and the body that was cut off retried",
    async (limit, low) => {
      const body = `await call("a"); return step.do("big", async () => { await call("b"); const data = new ArrayBuffer(20 << 20); await call("c"); return data.byteLength })`
      const { start, next, store, plugins, names } = setup(body, { store: makeStore(), limits: { [limit]: low } })
      expect(await start()).toMatchObject(breach(limit))
      expect(await next()).toMatchObject(breach(limit))
      expect(await engine({ store, plugins }).continueWorkflow("i")).toMatchObject({ output: 20 << 20 })
      expect(names()).toEqual(["a", "b", "c"])
    }
  )
})

it("does not enter an atMostOnce body again after it was cut off", async () => {
  const body = `return step.do("s", async () => { await call("a"); await call("b") }, { atMostOnce: true }).catch(({ name }) => name)`
  const { start, store, plugins, names } = setup(body, { limits: { maxBridgeCalls: 2 } })
  expect(await start()).toMatchObject(breach("maxBridgeCalls"))
  expect(await engine({ store, plugins }).continueWorkflow("i")).toMatchObject({ output: "OutcomeUnknown" })
  expect(names()).toEqual(["a"])
})

describe("maxIsolates", () => {
  it("queues turns beyond it, and frees a VM when its instance waits", async () => {
    const gates = Array.from({ length: 5 }, gate)
    const functions = { hold: (n) => gates[n].promise }
    const { workflows, calls, events } = setup(`await call("hold", input); await approve("k")`, {
      functions,
      sandbox: { maxIsolates: 2 }
    })
    const outcomes = Promise.all(gates.map((_, n) => workflows.create("w", n)))
    await until(() => events.filter(({ type }) => type === "instance").length === 5)
    for (let done = 0; done < 5; done++) {
      await until(() => calls.length >= Math.min(done + 2, 5))
      expect(calls).toHaveLength(Math.min(done + 2, 5))
      gates[calls[done].payload[1]].open()
    }
    expect((await outcomes).map(({ status }) => status)).toEqual(Array(5).fill("waiting"))
  })

  it("lets trees of any depth through one VM, with each parent's memory intact", async () => {
    const body = `
      const mine = { input, random: Math.random() }
      if (input === 0) return 1
      const counts = await step.do("both", () => Promise.all([step.child("l", "w", input - 1), call("x"), step.child("r", "w", input - 1)]))
      return counts[0] + counts[2] + Number(mine.input === input)`
    const { workflows } = setup(body, { sandbox: { maxIsolates: 1 } })
    const outcomes = await Promise.all([3, 2, 1].map((depth) => workflows.create("w", depth)))
    expect(outcomes).toMatchObject([15, 7, 3].map((output) => ({ output, run: 1 })))
  })

  it("lets run trees take turns", async () => {
    const hold = gate()
    const body = `
      if (input === "parent") return Promise.all(Array.from({ length: 20 }, (_, n) => step.child("c" + n, "w", "child")))
      if (input === "small") return step.child("c", "w", "other")
      await call(input)`
    const { workflows, names, events } = setup(body, {
      functions: { child: () => hold.promise },
      sandbox: { maxIsolates: 2 }
    })
    const running = () => events.filter(({ type, status }) => type === "instance" && status === "running").length
    const large = workflows.create("w", "parent")
    await until(() => running() === 21 && names().length === 2)
    const small = workflows.create("w", "small")
    await until(() => running() === 22)
    hold.open()
    expect([(await large).status, (await small).status]).toEqual(["completed", "completed"])
    expect(names().indexOf("other")).toBeLessThan(15)
  })

  it("gives another tree the VM of a parent that only waits for its child", async () => {
    const hold = gate()
    const body = `return input === "parent" ? step.child("c", "w", "hold") : call(input)`
    const { workflows, calls } = setup(body, { functions: { hold: () => hold.promise }, sandbox: { maxIsolates: 2 } })
    const parent = workflows.create("w", "parent")
    await until(() => calls.length === 1)
    expect(await workflows.create("w", "other")).toMatchObject({ output: "other" })
    hold.open("held")
    expect(await parent).toMatchObject({ output: "held" })
  })

  it("lets a queued instance be cancelled", async () => {
    const hold = gate()
    const { start, workflows, calls } = setup(`await call("hold")`, {
      functions: { hold: () => hold.promise },
      sandbox: { maxIsolates: 1 }
    })
    const holding = workflows.create("w")
    await until(() => calls.length === 1)
    const queued = start().catch((error) => error)
    await until(() => workflows.get("i"))
    await workflows.cancel("i")
    expect(await queued).toMatchObject({ status: "cancelled" })
    hold.open()
    expect([(await holding).status, (await workflows.create("w")).status, calls.length]).toEqual([
      "completed",
      "completed",
      2
    ])
  })
})
