import * as fc from "effect/FastCheck"
import { setImmediate } from "node:timers/promises"
import { expect, it } from "vitest"
import { memoryStore, SuspendIsolate } from "../src/index.ts"
import { engine, HOUR, makeHost, skip, workflow } from "./support.ts"

/** A program is a function from a source of fresh labels to an expression. */
const programs = (withFailures) =>
  fc.letrec((tie) => {
    const parts = fc.array(tie("program"), { minLength: 2, maxLength: 3 })
    const each = (list, label) => list.map((part) => part(label))
    const failing = fc.constant(
      (label) => `step.do("${label()}", () => { if (Date.now() < input) throw new Error("not yet") })
        .catch(async (error) => { await ask("${label()}"); throw error })`
    )
    const leaves = [
      fc.nat(3).map((ticks) => (label) => `ask("${label()}", ${ticks * 20})`),
      fc.constant((label) => `ask("${label()}", "suspend")`),
      fc.constant((label) => `outer.then(() => ask("${label()}"))`)
    ]
    return {
      program: fc.oneof(
        { maxDepth: 4, depthSize: "large" },
        fc.oneof(...leaves, ...(withFailures ? [failing] : [])),
        parts.map((list) => (label) => `Promise.all([${each(list, label).join(", ")}])`),
        parts.map((list) => (label) => `(async () => { await ${each(list, label).join("; await ")} })()`),
        tie("program").map((body) => (label) => `step.do("${label()}", () => ${body(label)})`)
      )
    }
  }).program

const PRELUDE = `
  const ask = async (label, how) => {
    const answer = await call(label, how)
    if (answer !== label) throw new Error(label + " was given the result of " + answer)
  }
  const outer = ask("outer", 30)`

it.each([
  ["and runs it once", false],
  ["through failures and continues", true]
])("gives each call of a random program its own result, %s", async (_what, withFailures) => {
  const asked = new Map()
  const call = async ({ instanceId, payload: [label, how] }) => {
    const key = `${instanceId} ${label}`
    const isFirst = !asked.has(key)
    asked.set(key, asked.get(key) ?? 0)
    if (how === "suspend" && isFirst) throw new SuspendIsolate()
    asked.set(key, asked.get(key) + 1)
    for (let tick = 0; tick < how; tick++) await setImmediate()
    return label
  }
  const store = memoryStore()
  const workflows = engine({
    store,
    plugins: { "test:host": { ...makeHost().plugins["test:host"], handlers: { call } } }
  })

  for (const [index, program] of fc.sample(programs(withFailures), { seed: 11, numRuns: 25 }).entries()) {
    let labels = 0
    const code = `${PRELUDE}\nawait ${program(() => `n${labels++}`)}`
    await store.deploy("w", String(index), workflow(code))
    let outcome = await workflows.create("w", Date.now() + HOUR)
    for (let turn = 0; turn <= 2 * labels && outcome.status !== "completed"; turn++) {
      if (outcome.status === "failed") {
        expect(outcome.error.message, code).toBe("not yet")
        skip(HOUR)
      }
      outcome = await workflows.continueWorkflow(outcome.instanceId)
    }
    expect(outcome, code).toMatchObject({ status: "completed" })
  }
  if (!withFailures) expect(new Set(asked.values())).toEqual(new Set([1]))
})
