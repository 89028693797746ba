/** Runs that came from elsewhere: from another store, or from a newer Runfold. */
import { MemoryStore } from "@runfold/adapter-memory"
import {
  EventStore,
  InProcessWorkflowEngine,
  Replay,
  RunControl,
  RunQuery,
  Signal,
  Step,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import { Effect, Layer, Stream } from "effect"
import { expect, it } from "vitest"

const engineOn = (store, options) => Layer.provideMerge(InProcessWorkflowEngine.layer(options), store)
const exportOf = (runId) => Effect.flatMap(Replay, (replay) => Stream.mkString(replay.export(runId)))
const Holding = Workflow.make({ name: "holding", version: "1", run: () => Step.signal("go", Signal.make("go")) })

it("leaves a run with a value of a newer type untouched, and can still terminate and purge it", () =>
  Effect.gen(function* () {
    const [engine, control, query, store] = yield* Effect.all([WorkflowEngine, RunControl, RunQuery, EventStore])
    yield* engine.submit(Holding, null, { runId: "r" })
    const { header } = (yield* store.read("run/r", { after: 0, limit: 0 })).value
    const signal = { _tag: "SignalReceived", id: "1", signal: "go", payload: { $: "unknown" }, at: 1, turn: 1, v: 1 }
    const version = yield* store.append({
      ...header,
      expect: { _tag: "Open" },
      records: [JSON.stringify(signal)],
      now: 1
    })
    for (const call of [engine.resume("r"), query.get("r")])
      expect((yield* Effect.flip(call))._tag).toBe("UnsupportedFormat")
    expect((yield* query.list()).runs).toMatchObject([{ status: "paused", position: version }])
    yield* control.terminate("r")
    expect(yield* control.purge("r")).toEqual({ purged: ["r"] })
  }).pipe(Effect.provide(engineOn(MemoryStore.layer(), {})), Effect.runPromise))

it("undoes nothing when an import that was never resumed is cancelled, and all once it was", async () => {
  const undone = []
  const saga = (name, last) =>
    Workflow.make({
      name,
      version: "1",
      run: () =>
        Effect.zipRight(Step.run("do", Effect.void, { compensate: () => Effect.sync(() => undone.push(name)) }), last)
    })
  const Child = saga("child", Step.signal("go", Signal.make("go")))
  const Parent = saga("parent", Step.child("child", Child))
  const inNewStore = async (effect) =>
    Effect.runPromise(Effect.provide(effect, engineOn(MemoryStore.layer(), { workflows: [Parent, Child] })))
  const text = await inNewStore(
    Effect.zipRight(
      Effect.flatMap(WorkflowEngine, (engine) => engine.submit(Parent, undefined, { runId: "r" })),
      exportOf("r")
    )
  )
  const cancelImport = (isResumed) =>
    Effect.gen(function* () {
      const engine = yield* WorkflowEngine
      yield* (yield* Replay).import(text)
      if (isResumed) yield* engine.resume("r")
      yield* engine.cancel("r")
      const { status, notUndone } = yield* engine.resume("r")
      return [status, notUndone, undone.splice(0)]
    })
  expect(await inNewStore(cancelImport(false))).toEqual(["cancelled", ["do"], []])
  expect(await inNewStore(cancelImport(true))).toEqual(["cancelled", undefined, ["child", "parent"]])
})

it("undoes a step that was copied twice with the key that it ran with", () => {
  const keys = []
  const note = ({ idempotencyKey }) => Effect.sync(() => void keys.push(idempotencyKey))
  const charge = Step.run("charge", note, { compensate: (_, step) => note(step) })
  const run = () => Effect.zipRight(charge, Step.signal("go", Signal.make("go")))
  const Pay = Workflow.make({ name: "pay", version: "1", run })
  const takeOver = (from, at) =>
    Effect.gen(function* () {
      const [engine, control, query] = yield* Effect.all([WorkflowEngine, RunControl, RunQuery])
      const { runId } = yield* control.fork(from, { at, takeOver: true })
      yield* Effect.all([engine.resume(runId), engine.cancel(runId), Effect.flip(query.result(runId))])
    })
  const engine = () => Layer.fresh(engineOn(MemoryStore.layer(), { workflows: [Pay] }))
  return Effect.gen(function* () {
    yield* (yield* WorkflowEngine).submit(Pay, null, { runId: "r" })
    const { position } = yield* (yield* RunQuery).get("r")
    yield* (yield* RunControl).fork("r", { at: position, runId: "fork" })
    yield* takeOver("fork", position)
    const text = yield* exportOf("r")
    yield* Effect.gen(function* () {
      yield* (yield* Replay).import(text)
      yield* (yield* WorkflowEngine).cancel("r")
      yield* takeOver("r", position + 2)
    }).pipe(Effect.provide(engine()))
    expect(keys).toEqual([keys[0], keys[0], keys[0]])
  }).pipe(Effect.provide(engine()), Effect.runPromise)
})
