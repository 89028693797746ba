import {
  EventStore,
  InProcessWorkflowEngine,
  Quota,
  RunControl,
  RunQuery,
  RunQueue,
  Signal,
  Step,
  Worker,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Option from "effect/Option"

const stores = {
  memory: async () => (await import("@runfold/adapter-memory")).MemoryStore.layer(),
  sqlite: async ({ path }) => (await import("@runfold/adapter-sqlite")).SqliteStore.layer({ filename: path }),
  fs: async ({ path }) => (await import("@runfold/adapter-fs")).FsStore.layer({ directory: path }),
  postgres: async ({ url }) => (await import("@runfold/adapter-postgres")).PostgresStore.layer({ url })
}

// Imported before any clock starts, as the peers' drivers are.
const { store: given } = JSON.parse(process.argv[2])
const storeLayer = await stores[given.kind](given)

const runnerOf = (workflow, extra) => {
  const layer = Layer.provideMerge(InProcessWorkflowEngine.layer({ workflows: [workflow] }), storeLayer)
  return ManagedRuntime.make(Layer.provideMerge(extra, layer)).runPromise
}

const start = async (last, extra = Layer.empty) => {
  const workflow = Workflow.make({
    name: "steps",
    version: "1",
    run: ({ steps, end }) =>
      Effect.gen(function* () {
        for (let n = 0; n < steps; n++)
          yield* Step.run(
            `step-${n}`,
            Effect.sync(() => ({ n }))
          )
        if (end === "hold")
          yield* Step.run(
            "last",
            Effect.promise((signal) => last(signal))
          )
        if (end === "pause") yield* Step.signal("go", Signal.make("go"), { timeout: "365 days" })
      })
  })
  const runPromise = runnerOf(workflow, extra)
  const engine = await runPromise(WorkflowEngine)
  const submit = async (runId, steps, end) => {
    const result = await runPromise(engine.submit(workflow, { steps, end }, { runId }))
    if (!result.success) throw new Error(result.error)
  }
  return { runPromise, engine, submit }
}

export const open = async (_store, last) => {
  const { runPromise, engine, submit } = await start(last)
  return {
    run: (id, steps) => submit(id, steps),
    hold: (id, steps) => submit(id, steps, "hold").catch(() => {}),
    recover: (id) => runPromise(engine.resume(id)),
    cancel: (id) => runPromise(engine.cancel(id))
  }
}

export const client = open

export const listen = async (_store, onStep) => {
  const Go = Signal.make("go")
  const workflow = Workflow.make({
    name: "signals",
    version: "1",
    run: (waits) =>
      Effect.gen(function* () {
        for (let n = 0; n < waits; n++) {
          yield* Step.signal(`wait-${n}`, Go)
          yield* Step.run(`step-${n}`, Effect.sync(onStep))
        }
      })
  })
  const runPromise = runnerOf(workflow, Worker.layer())
  const [engine, control] = await runPromise(Effect.all([WorkflowEngine, RunControl]))
  return {
    start: (runId, waits) => runPromise(engine.submit(workflow, waits, { runId })),
    signal: (runId) => runPromise(control.signal(runId, Go, null))
  }
}

export const queue = async (_store, concurrency, onStep) => {
  const run = (id) =>
    Step.run(
      "step",
      Effect.promise(async () => void (await onStep(id)))
    )
  const workflow = Workflow.make({ name: "queued", version: "1", run })
  const runPromise = runnerOf(workflow, Worker.layer())
  const engine = await runPromise(WorkflowEngine)
  const quota = Quota.make("queue", { concurrency })
  return {
    enqueue: (runId, tenant) =>
      runPromise(engine.submit(workflow, runId, { runId, detach: true, quota: tenant ? quota.for(tenant) : quota }))
  }
}

const timed = async (task) => {
  const from = performance.now()
  await task()
  return performance.now() - from
}

/** Microseconds a step, live and then replayed. */
export const long = async ({ steps }) => {
  const [{ submit }, other] = [await start(), await start()]
  // The engine that has taken the steps has the run in memory, and would replay nothing.
  const replay = (runId) => other.runPromise(other.engine.resume(runId))
  await submit("warm", 3000, "pause")
  await replay("warm")
  const live = await timed(() => submit("long", steps, "pause"))
  const replayed = await timed(() => replay("long"))
  return { live: (live * 1000) / steps, replayed: (replayed * 1000) / steps }
}

/** Copies one really paused run, through the store's own port. */
export const fill = async ({ runs }) => {
  const { runPromise, submit } = await start()
  await submit("model", 0, "pause")
  const store = await runPromise(EventStore)
  const { header, records } = Option.getOrThrow(await runPromise(store.read("run/model", { after: 0, limit: 100 })))
  const copy = (n) => {
    const runId = `paused-${String(n).padStart(7, "0")}`
    const streamId = `run/${runId}`
    const expect = {
      _tag: "New",
      header: { ...header, root: streamId, createdAt: header.createdAt - runs + n, dueAt: header.dueAt + n }
    }
    const own = records.map((record) => record.replace('"model"', `"${runId}"`))
    return store.append({ streamId, incarnation: header.incarnation, expect, records: own, now: header.updatedAt })
  }
  for (let from = 1; from < runs; from += 1000) {
    const batch = Array.from({ length: Math.min(1000, runs - from) }, (_, n) => copy(from + n))
    await runPromise(Effect.all(batch, { concurrency: "unbounded", discard: true }))
  }
  return {}
}

const IDLE_MS = 5000

export const idle = async () => {
  const { runPromise } = await start(undefined, Worker.layer())
  const [queue, query] = await runPromise(Effect.all([RunQueue, RunQuery]))
  const each = async (effect) => {
    await runPromise(Effect.repeatN(effect, 199))
    return (await timed(() => runPromise(Effect.repeatN(effect, 499)))) / 500
  }
  const claimMs = await each(queue.claim({ limit: 10, priorities: [1, 2, 3, 4, 5] }))
  const listMs = await each(query.list({ status: "paused", limit: 50 }))
  await new Promise((resolve) => setTimeout(resolve, 1000))
  const before = process.cpuUsage()
  await new Promise((resolve) => setTimeout(resolve, IDLE_MS))
  const { user, system } = process.cpuUsage(before)
  return {
    claimMs,
    listMs,
    cpuPercent: (user + system) / (IDLE_MS * 10),
    memoryMb: process.memoryUsage().rss / 2 ** 20
  }
}
