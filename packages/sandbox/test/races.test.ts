import { describe, expect, it } from "vitest"
import { gate, HOUR, setup, skip, stores, until } from "./support.ts"

const idsOf = ({ pending }) => pending.map(({ stepId }) => stepId)

const WAIT = `step.signal("wait" + n, "go")`
const NAP = `step.sleep("nap" + n, "1 hour")`

describe.each(stores)("on %s", (_name, makeStore) => {
  it.each([
    ["Promise.race", `await Promise.race([${WAIT}, ${NAP}])`],
    ["Promise.any", `await Promise.any([${WAIT}, ${NAP}])`],
    ["then", `await Promise.race([${WAIT}.then((x) => x).finally(() => {}), ${NAP}])`],
    ["Promise.all", `(await Promise.race([Promise.all([${WAIT}]), ${NAP}]))?.[0]`],
    ["an inner race", `await Promise.race([Promise.race([${WAIT}, new Promise(() => {})]), ${NAP}])`],
    ["a failure", `await Promise.race([${WAIT}, ${NAP}.then(() => { throw 1 })]).catch(() => {})`],
    ["step.race", `(await step.race("r" + n, { signal: async () => await ${WAIT}, nap: () => ${NAP} })).value`]
  ])("gives a signal to the wait of this round, after one lost through %s", async (_how, race) => {
    const body = `for (let n = 1; n <= 3; n++) { const payload = ${race}; if (payload) return [n, payload] }`
    const { start, next, workflows, warnings } = setup(body, { store: makeStore() })
    await start()
    skip(HOUR)
    expect((await next()).pending).toHaveLength(2)
    await workflows.signal("i", "go", "yes")
    expect(await next()).toMatchObject({ output: [2, "yes"] })
    expect(warnings()).toEqual([])
  })

  it("gives a signal to a wait that lost and is awaited again, also one that came between", async () => {
    const body = `
      const wait = step.signal("wait", "go")
      await Promise.race([wait, step.sleep("nap", "1 hour")])
      await approve("remind")
      const payload = await wait
      await approve("end")
      return [payload, await step.signal("later", "go")]`
    const { start, next, workflows, decisions } = setup(body, { store: makeStore() })
    await start()
    skip(HOUR)
    expect(idsOf(await next())).toEqual(["approve#0"])
    for (const payload of ["first", "second"]) await workflows.signal("i", "go", payload)
    await next()
    decisions.set("remind", true)
    expect(idsOf(await next())).toEqual(["approve#1"])
    decisions.set("end", true)
    expect(await next()).toMatchObject({ output: ["first", "second"] })
  })
})

it("keeps one wait open while each round races it again, and records nothing for a replay", async () => {
  const body = `
    const wait = step.signal("wait", "go")
    for (let n = 1; ; n++) if (await Promise.race([wait, ${NAP}])) return n`
  const { start, next, workflows, events } = setup(body)
  await start()
  for (const round of [2, 3]) {
    skip(HOUR)
    expect(idsOf(await next())).toEqual(["wait", `nap${round}`])
  }
  expect(events.filter(({ stepId }) => stepId === "wait")).toHaveLength(1)
  await workflows.signal("i", "go", true)
  expect((await next()).output).toBe(3)
})

it("keeps the deadline of a wait through the rounds that it loses, with steps between them", async () => {
  const body = `
    const wait = step.signal("wait", "go", { timeout: "150 minutes" })
    for (let n = 1; ; n++) {
      const result = await Promise.race([wait, ${NAP}])
      if (result) return [n, result]
      await call("remind")
    }`
  const { start, next, events } = setup(body)
  const dueAtOf = ({ pending }) => pending.find(({ operation }) => operation === "signal").dueAt
  const dueAt = dueAtOf(await start())
  for (const _ of [2, 3]) {
    skip(HOUR)
    const { pending } = await next()
    expect(dueAtOf({ pending })).toBeCloseTo(dueAt, -4)
    const steps = events.filter(({ type }) => type === "step").length
    expect((await next()).pending).toEqual(pending)
    expect(events.filter(({ type }) => type === "step")).toHaveLength(steps)
  }
  skip(HOUR)
  expect((await next()).output).toEqual([3, { timedOut: true }])
})

it("keeps a wait that lost a race while other code listens to it", async () => {
  const body = `
    let heard
    const wait = step.signal("wait", "go")
    wait.then((payload) => (heard = payload))
    await Promise.race([wait, step.sleep("nap", 0)])
    await step.signal("end", "end")
    return heard`
  const { start, next, workflows } = setup(body)
  await start()
  await workflows.signal("i", "go", "yes")
  await workflows.signal("i", "end")
  expect((await next()).output).toBe("yes")
})

it("does not let a failure decide Promise.any", async () => {
  const { start, next, workflows } = setup(`return Promise.any([step.signal("wait", "go"), Promise.reject(1)])`)
  await start()
  await workflows.signal("i", "go", "yes")
  expect((await next()).output).toBe("yes")
})

const RACE_IN_BODY = `step.do("body", () => Promise.race([wait, step.sleep("nap", "1 hour")]))`

it.each([
  ["", RACE_IN_BODY],
  [".then((x) => x)", RACE_IN_BODY],
  [".then((x) => x).finally(() => {})", `step.do("outer", () => ${RACE_IN_BODY})`],
  ["", `step.race("r", { signal: async () => await wait, nap: () => step.sleep("nap", "1 hour") })`],
  [".then((x) => x)", `step.race("r", { a: () => step.do("a", () => wait), b: () => step.sleep("nap", "1 hour") })`],
  [
    ".then((x) => x)",
    `step.do("body", async () => [await wait, await step.sleep("z", 0)], { timeout: 50 }).catch(() => {})`
  ]
])("remembers that a wait%s lost inside a body that replay skips: %s", async (chain, race) => {
  const body = `
    const wait = step.signal("wait", "go")${chain}
    await ${race}
    const other = await step.signal("other", "go")
    const again = await wait
    await approve("k")
    return [other, again]`
  const { start, next, workflows, decisions } = setup(body)
  await start()
  skip(HOUR)
  await next()
  for (const payload of [1, 2]) {
    await workflows.signal("i", "go", payload)
    await next()
  }
  decisions.set("k", true)
  expect((await next()).output).toEqual([1, 2])
})

it("still wants a wait that the run's failure abandoned, once the run is continued", async () => {
  const body = `
    const work = async () => { await step.do("a", () => 1); await step.do("b", check) }
    const check = () => { if (Date.now() < input) throw new Error("early") }
    return (await Promise.all([step.signal("wait", "go").then((x) => x), work()]))[0]`
  const { start, next, workflows } = setup(body)
  expect((await start(Date.now() + HOUR)).status).toBe("failed")
  skip(2 * HOUR)
  expect((await next()).status).toBe("waiting")
  await workflows.signal("i", "go", "yes")
  expect((await next()).output).toBe("yes")
})

it("fails code that can only wait for ever, beside a wait that lost", async () => {
  const { start } = setup(`await Promise.race([step.signal("wait", "go"), call("x")]); await new Promise(() => {})`)
  expect((await start()).error.name).toBe("NonDurableWait")
})

describe("step.race", () => {
  it("names its winner, gives each branch its own ids, and stops the losers", async () => {
    const body = `
      const ask = async (who) => { await step.do("ask", () => call(who)); await call(who + " asked"); return who }
      const winner = await step.race("r", { slow: () => ask("slow"), "a/b": () => ask("fast") })
      await approve("k", winner)`
    const signals = []
    const functions = {
      slow() {
        signals.push(this.signal)
        return gate().promise
      }
    }
    const { start, next, calls, warnings } = setup(body, { functions })
    const { pending } = await start()
    expect(pending).toMatchObject([{ payload: { name: "a/b", value: "fast" } }])
    expect((await next()).pending).toEqual(pending)
    expect(calls.map(({ stepId }) => stepId)).toEqual(["r/slow/ask/call#0", "r/a%2Fb/ask/call#0", "r/a%2Fb/call#0"])
    expect([signals[0].aborted, warnings()]).toEqual([true, []])
  })

  it("leaves a signal for later when a timer came first, however late the turn is", async () => {
    const body = `
      const { name } = await step.race("r", { signal: () => step.signal("s", "go"), nap: () => step.sleep("nap", "1 hour") })
      return [name, await step.signal("later", "go")]`
    const { start, next, workflows } = setup(body)
    await start()
    skip(2 * HOUR)
    await workflows.signal("i", "go", "kept")
    expect((await next()).output).toEqual(["nap", "kept"])
  })

  it("cancels a losing child, and throws the error of a branch that fails first", async () => {
    const body = `
      if (input) return approve("k")
      return step.race("r", {
        child: () => step.child("c", "w", true),
        fails: async () => { await step.signal("s", "go"); throw new Error("no") }
      }).catch(({ message }) => message)`
    const { start, next, workflows } = setup(body)
    const { childInstanceId } = (await start()).pending.find(({ operation }) => operation === "child")
    await workflows.signal("i", "go")
    expect((await next()).output).toBe("no")
    await until(async () => (await (await workflows.get(childInstanceId)).status()) === "cancelled")
  })

  it.each([`{}`, `[() => 1]`, `{ a: Promise.resolve() }`, `{ "": () => 1 }`, `undefined`])(
    "refuses the branches %s",
    async (branches) => {
      expect((await setup(`await step.race("r", ${branches})`).start()).error.message).toContain("named functions")
    }
  )
})
