import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished, vi } from "vitest"
import { durableWorkflows, memoryStore, SuspendIsolate, workflowStore } from "../src/index.ts"

export const scratch = () => {
  const directory = mkdtempSync(join(tmpdir(), "runfold-sandbox-"))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  return directory
}

export const sqliteStore = (filename = join(scratch(), "runs.db")) => workflowStore(SqliteStore.layer({ filename }))

export const stores = [
  ["memory", memoryStore],
  ["SQLite", sqliteStore]
] as const

/** The body's first line is line 2. */
export const workflow = (body: string) =>
  `import { defineWorkflow, step } from "durable-workflows:workflow"; import { approve, call } from "test:host"; export default defineWorkflow({ async run({ input }) {
${body}
} })`

const shim = `import { operation } from "durable-workflows:internal"
export const approve = (...args) => operation("approve", ...args)
export const call = (...args) => operation("call", ...args)`

/**
 * A plugin for tests. `call(name, ...args)` runs `functions[name]`, whose `this` is the handler's second argument, or
 * else answers with the name. `approve(key)` waits until `decisions` has the key.
 */
export const makeHost = (functions = {}) => {
  const calls = []
  const asked = []
  const decisions = new Map()
  const handlers = {
    call: (input, context) => {
      const [name, ...args] = input.payload
      calls.push(input)
      return Object.hasOwn(functions, name) ? functions[name].apply(context, args) : name
    },
    approve: (input) => {
      const [key, detail] = input.payload
      asked.push(input)
      if (!decisions.has(key)) throw new SuspendIsolate(detail ?? key)
      return decisions.get(key)
    }
  }
  const names = () => calls.map(({ payload }) => payload[0])
  return { calls, asked, decisions, names, plugins: { "test:host": { id: "host", shim, handlers } } }
}

export const engine = (options) => {
  const workflows = durableWorkflows(options)
  onTestFinished(() => workflows.dispose())
  return workflows
}

/** Deploys `body` as workflow `w`. `start` creates its instance `i`, and `next` continues that. */
export const setup = (body: string, { store = memoryStore(), functions = {}, own, ...options } = {}) => {
  const host = makeHost(functions)
  const events = []
  const workflows = engine({ store, plugins: host.plugins, onEvent: (event) => events.push(event), ...options })
  void store.deploy("w", "1", workflow(body), own)
  return {
    ...host,
    store,
    events,
    workflows,
    warnings: () => events.filter(({ level }) => level === "warn").map(({ message }) => message),
    start: (input?: unknown) => workflows.create("w", input, { instanceId: "i" }),
    next: () => workflows.continueWorkflow("i")
  }
}

export const historyOf = async (store, runId = "i") =>
  Effect.flatMap(RunQuery, (query) => Stream.runCollect(query.history(runId))).pipe(
    Effect.map((events) => [...events]),
    Effect.provide(Layer.provide(InProcessWorkflowEngine.layer({}), store.layer)),
    Effect.runPromise
  )

export const gate = () => {
  let open
  const promise = new Promise((resolve) => (open = resolve))
  return { promise, open }
}

export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 100_000, interval: 10 })

export const HOUR = 3_600_000

/** Moves the host's clock forward, and lets it go on ticking. */
export const skip = (ms: number) => {
  const now = Date.now
  Date.now = () => now() + ms
  onTestFinished(() => void (Date.now = now))
}

/** Throws the first `times` times that it is called. */
export const flaky =
  (times, fields = {}) =>
  () => {
    if (times-- > 0) throw Object.assign(new Error("upstream"), fields)
    return "ok"
  }
