import { MemoryStore } from "@runfold/adapter-memory"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { describe, expect, it } from "vitest"
import { clusterOf } from "../src/engine/Cluster.ts"
import { engineSuite } from "../src/engine/EngineSuite.ts"
import { workerFiresTimers } from "../src/engine/rules/Waking.ts"
import { inProcess } from "../src/engine/Subject.ts"
import { runEventStoreContractTests, runWorkflowEngineContractTests } from "../src/index.ts"
import { mutantReport, tryMutant } from "../src/Mutant.ts"
import { runRule } from "../src/Suite.ts"

const rule = (name, holds) => ({ name, check: (subject) => Effect.sync(() => assert.ok(holds(subject), name)) })
const [even, small] = [rule("even", (n) => n % 2 === 0), rule("small", (n) => n < 10)]
const suite = { name: "Numbers", rules: [even, small] }
const mutant = (value, caughtBy) => ({ name: `the number ${value}`, caughtBy, setUp: Effect.succeed(value) })

describe("a mutant", () => {
  it.each([
    ["is caught by the rules that it names", mutant(3, ["even"]), []],
    ["survives a rule that it passes", mutant(3, ["even", "small"]), ["passes: small"]],
    ["survives if it names no rule", mutant(3, []), ["names no rule"]],
    ["survives if its rule is unknown", mutant(3, ["odd"]), ["names an unknown rule: odd"]],
    ["survives if it is broken throughout", mutant(11, ["even"]), ["passes no rule at all"]],
    [
      "survives if it only crashes in set-up",
      { ...mutant(3, ["even"]), setUp: Effect.die("boom") },
      ['crashes outside "even": boom']
    ]
  ])("%s", async (_, subject, problems) => {
    expect((await Effect.runPromise(tryMutant(suite, subject))).problems).toEqual(problems)
  })
})

describe.each([
  ["dies", () => Layer.die("boom"), "boom"],
  ["fails", () => Layer.fail("boom"), "boom"],
  ["throws", () => assert.fail("boom"), "boom"],
  ["lacks a port", () => Layer.empty, "Service not found"],
  ["hangs", () => Layer.effectDiscard(Effect.never), "still being built"]
])("an engine that %s as it is built", (_, broken, why) => {
  // Only with a worker, so that it passes other rules.
  const subject = {
    store: MemoryStore.layer(),
    engine: (settings) => (settings.worker ? broken() : inProcess(settings))
  }
  const { name } = workerFiresTimers

  it("is not a caught mutant", async () => {
    const tried = tryMutant(engineSuite, { name: "broken", caughtBy: [name], setUp: clusterOf(subject) })
    expect((await Effect.runPromise(tried)).problems).toEqual([expect.stringMatching(`^crashes outside .*${why}`)])
  })

  it("fails the rule's test with its own error", async () => {
    const tests = new Map()
    runWorkflowEngineContractTests(() => subject, {
      runner: { describe: (_, body) => body(), it: (title, body) => tests.set(title, body) }
    })
    expect(await tests.get(name)().catch(String)).toContain(why)
  })
})

describe("the report", () => {
  const reportOn = (...mutants) => Effect.runPromise(mutantReport(suite, mutants))

  it("passes when all are caught and every rule has one", async () => {
    const { passed, text } = await reportOn(mutant(3, ["even"]), mutant(12, ["small"]))
    expect(passed).toBe(true)
    expect(text.split("\n")).toEqual([
      "Numbers: 2 of 2 mutants caught, by 2 rules",
      "",
      "  caught    the number 3   even",
      "  caught    the number 12  small"
    ])
  })

  it("fails on a survivor", async () => {
    const { passed, text } = await reportOn(mutant(3, ["even"]), mutant(4, ["small"]))
    expect([passed, text]).toEqual([false, expect.stringContaining("SURVIVED  the number 4  passes: small")])
  })

  it("fails on a rule with no mutant", async () => {
    const { passed, text } = await reportOn(mutant(3, ["even"]))
    expect([passed, text]).toEqual([false, expect.stringMatching(/NO MUTANT +small/)])
  })
})

it("a rule that hangs is inconclusive", async () => {
  const verdict = await Effect.runPromise(runRule({ name: "hangs", check: () => Effect.never }, Effect.void, 5))
  expect(verdict).toMatchObject({ _tag: "Inconclusive", error: { message: "The rule did not end in 5 ms" } })
})

describe("runEventStoreContractTests", () => {
  const firstTest = (makeStore) => {
    const tests = []
    runEventStoreContractTests(makeStore, {
      runner: { describe: (_, body) => body(), it: (_, body) => tests.push(body) }
    })
    return tests[0]()
  }
  const methods = { append: async () => 7, read() {}, list() {}, claim() {}, remove() {} }

  it("uses the given runner", () => expect(firstTest(async () => MemoryStore.layer())).resolves.toBeUndefined())

  it("fails a test with the rule's assertion, and closes the store", async () => {
    let closed = 0
    await expect(firstTest(() => ({ ...methods, close: () => closed++ }))).rejects.toMatchObject({
      actual: 7,
      expected: 3
    })
    expect(closed).toBe(1)
  })

  it.each([
    ["a wrong answer", methods.append, /append\(\{ streamId: .*_tag: 'New'.*\)\n +answered 7$/],
    ["an error", () => Promise.reject(new Error("boom")), /append\(\{ streamId: .*\)\n +failed with .*boom$/]
  ])("names the request that met %s", (_, append, request) =>
    expect(firstTest(() => ({ ...methods, append }))).rejects.toThrow(request)
  )

  it("names what a store lacks", () =>
    expect(firstTest(() => ({ ...methods, claim: undefined }))).rejects.toThrow(/lacks: claim$/))

  it("asks for a function in place of one object", () => {
    expect(() => firstTest(methods)).toThrow("pass a function")
  })

  it("runs under node:test", async () => {
    const script = `
      import { MemoryStore } from "@runfold/adapter-memory"
      import { runEventStoreContractTests } from "./src/index.ts"
      runEventStoreContractTests(MemoryStore.layer())`
    const flags = ["--conditions=runfold-source", "--import=tsx", "--test-reporter=tap", "--input-type=module"]
    const cwd = fileURLToPath(new URL("..", import.meta.url))
    const { stdout } = await promisify(execFile)(process.execPath, [...flags, "-e", script], { cwd })
    expect(stdout).toMatch(/# pass [1-9]\d+\n# fail 0/)
  })
})
