import { Step, Workflow } from "@runfold/core"
import { SandboxRunner } from "@runfold/sandbox"
import { Effect } from "effect"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { createRunfold, defineWorkflow } from "../src/index.ts"
import { Hourly, programs } from "./Programs.ts"
import { all, skip } from "./support.ts"

let calls = []
const call = (name) => {
  calls.push(name)
  if (name.startsWith("flaky") && calls.filter((one) => one === name).length < 3) throw new Error(`${name} failed`)
  return name
}

const plugins = {
  "test:world": {
    id: "world",
    shim: `import { operation } from "durable-workflows:internal"; export const call = (name) => operation("call", name)`,
    handlers: { call: ({ payload: [name] }) => call(name) }
  }
}

const sandboxed = (name, promises) => ({
  name,
  version: "1",
  runner: "javascript",
  code: `import { defineWorkflow, step } from "durable-workflows:workflow"; import { call } from "test:world"
    export default defineWorkflow({ run: ({ input, workflow: tenant }) =>
      (${promises})({ input, step, call, tenant, quota: (key) => ({ name: "hourly", key }) }) })`
})

const asAsync =
  (keepWarm) =>
  (_runfold, name, { promises }) =>
    defineWorkflow({
      name,
      version: "1",
      keepWarm,
      run: (context) => promises({ ...context, call, tenant: name, quota: Hourly.for })
    })

const ways = {
  Effect: (_runfold, name, { effect }) => {
    const effectCall = (name) => Effect.try({ try: () => call(name), catch: ({ message }) => ({ message }) })
    const self = Workflow.make({
      name,
      version: "1",
      run: (input) => effect({ input, self, tenant: name, call: effectCall })
    })
    return self
  },
  "async code": asAsync(true),
  "async code that replays at each wake": asAsync(false),
  "the sandbox": (runfold, name, { promises }) => runfold.deployments.deploy(sandboxed(name, promises)).then(() => name)
}

const Double = Workflow.make({ name: "double", version: "1", run: (n) => Step.run("twice", Effect.succeed(2 * n)) })

let runfold
beforeAll(async () => {
  runfold = await createRunfold({
    store: "memory",
    workflows: [Double],
    layers: [SandboxRunner.layer({ plugins, quotas: [Hourly] })]
  })
})
afterAll(() => runfold.close())

describe.each(Object.entries(programs))("%s", (title, program) => {
  it.each(Object.entries(ways))("in %s", async (way, define) => {
    calls = []
    const others = async () => (await runfold.list({ workflow: "double" })).runs.map(({ runId }) => runId)
    const before = new Set(await others())
    let answer = await runfold.submit(await define(runfold, `${title} in ${way}`, program))
    const { runId } = answer
    for (const move of program.script) {
      expect(answer).toEqual({ runId, status: "waiting", pending: expect.any(Array) })
      if (typeof move === "number") skip(move + 1000)
      else if (typeof move === "string") await runfold.cancel(runId, "no longer needed")
      else await runfold.signal(runId, ...move)
      answer = await runfold.resume(runId)
    }
    if (program.error)
      expect(answer).toMatchObject({
        status: program.script.includes("cancel") ? "cancelled" : "failed",
        error: { message: expect.stringContaining(program.error) }
      })
    else expect(answer).toEqual({ runId, status: "completed", output: program.output })
    expect(calls).toEqual(program.calls ?? [])
    expect(await runfold.get(runId)).toMatchObject(program.view ?? {})
    const started = (await others()).filter((id) => !before.has(id))
    const labels = await Promise.all(started.map(async (id) => (await runfold.get(id)).labels))
    expect(labels.toSorted((a, b) => a.by.localeCompare(b.by))).toEqual(program.started ?? [])
    const items = await all(runfold.feed(runId, "words"))
    const kept = items.slice(items.findLastIndex(({ _tag }) => _tag === "Reset") + 1)
    expect(kept.map(({ chunk }) => chunk)).toEqual(program.words ?? [])
    const history = await all(runfold.history(runId))
    for (const [tag, count] of Object.entries(program.events ?? {})) {
      expect(history.filter(({ _tag }) => _tag === tag)).toHaveLength(count)
    }
    expect((await runfold.replay(runId)).divergence).toBeUndefined()
  })
})

describe.each(["async code", "the sandbox"])("a patch that is deployed over an open run, in %s", (way) => {
  it("is false where the history has passed, and true from the next live round", async () => {
    const before = async ({ step }) => {
      for (const round of [1, 2, 3]) await step.signal(`wait-${round}`, "go")
    }
    const after = async ({ step }) => {
      const answers = []
      for (const round of [1, 2, 3]) {
        answers.push(await step.patched("new"))
        if (answers.at(-1)) await step.do(`added-${round}`, () => 1)
        await step.signal(`wait-${round}`, "go")
      }
      return answers
    }
    const name = `patched in ${way}`
    const { runId } = await runfold.submit(await ways[way](runfold, name, { promises: before }))
    await runfold.signal(runId, "go")
    await runfold.resume(runId)
    if (way === "the sandbox") await runfold.deployments.deploy({ ...sandboxed(name, after), version: "2" })
    else await runfold.submit(defineWorkflow({ name, version: "2", run: after }))
    expect(await runfold.upgrade(runId, { version: "2" })).toEqual({ upgraded: [runId], refused: [] })
    let answer
    for (const _round of [2, 3]) {
      await runfold.signal(runId, "go")
      answer = await runfold.resume(runId)
    }
    expect(answer.output).toEqual([false, false, true])
  })
})

it.each([
  ["the sandbox", `{ name: "other" }`, "is not among the host's `quotas`"],
  ["the sandbox", `{ name: "hourly", concurrency: 99 }`, "has the host's limits"],
  ["the sandbox", `{ name: "hourly", key: undefined }`, "Bad step option quota.0.key"],
  ["async code", { name: "other" }, "it needs `concurrency`, `rate` or both"],
  ["async code", Hourly.for(undefined), "Bad step option quota.0.key"]
])("refuses, in %s, the quota %s", async (way, quota, message) => {
  const promises =
    way === "the sandbox"
      ? `({ step }) => step.do("a", () => 1, { quota: ${quota} })`
      : ({ step }) => step.do("a", () => 1, { quota })
  const { error } = await runfold.submit(await ways[way](runfold, `${way}: ${message}`, { promises }))
  expect(error.message).toContain(message)
})
