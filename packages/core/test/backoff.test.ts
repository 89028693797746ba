import { expect, it } from "@effect/vitest"
import { EventStore, Signal, Step, Worker, Workflow } from "@runfold/core"
import { Effect, Layer, Logger, TestClock } from "effect"
import { engineLayer, eventually, ports } from "./support.ts"

const Waiting = Workflow.make({ name: "w", version: "1", run: () => Step.signal("wait", Signal.make("go")) })

/** Starts a worker, and yields the lines that it logs. */
const startWorker = Effect.suspend(() => {
  const lines = []
  const logger = Logger.make(({ message }) => lines.push([message].flat().join(": ")))
  return Layer.build(Worker.layer({ pollInterval: 1 })).pipe(
    Effect.provide(Logger.replace(Logger.defaultLogger, logger)),
    Effect.as(lines)
  )
})

/** Once this run is through, the worker has looked at all that was due before. */
const workerRound = Effect.gen(function* () {
  const { engine, query } = yield* ports
  const quick = Workflow.make({ name: "quick", version: "1", run: () => Effect.void })
  yield* query.result(yield* engine.submit(quick, undefined, { detach: true }))
})

it.effect("a worker backs off from a damaged run, for longer each time, and serves the others", () =>
  Effect.gen(function* () {
    const [{ engine }, store] = yield* Effect.all([ports, EventStore])
    yield* engine.submit(Waiting, undefined, { runId: "r", detach: true })
    const header = Effect.map(store.list({ kind: "run", name: "w", limit: 1 }), ([first]) => first)
    const { streamId, incarnation } = yield* header
    yield* store.append({ streamId, incarnation, expect: { _tag: "Open" }, records: ["{}"], now: 0 })
    const lines = yield* startWorker
    for (const [index, dueAt] of [1000, 3000, 7000].entries()) {
      yield* eventually(Effect.map(header, (found) => found.dueAt === dueAt))
      yield* workerRound
      expect(lines).toHaveLength(index + 1)
      expect(lines[index]).toMatch(new RegExp(`"r".*again in ${2 ** index} s.*Record 2.*damaged`))
      yield* TestClock.setTime(dueAt)
    }
  }).pipe(Effect.scoped, Effect.provide(engineLayer()))
)

it.effect("a worker says once that it lacks a version, and leaves its runs untouched", () =>
  Effect.gen(function* () {
    const { engine, query } = yield* ports
    const old = Workflow.declare({ name: "w", version: "0" })
    for (const runId of ["a", "b"]) yield* engine.submit(old, undefined, { runId, detach: true })
    const lines = yield* startWorker
    yield* eventually(Effect.sync(() => lines.length))
    yield* workerRound
    expect(lines).toEqual([expect.stringMatching(/is left to a worker that has its code \(2:workflow:w@0\)/)])
    expect(yield* query.get("a")).toMatchObject({ status: "pending", position: 1 })
  }).pipe(Effect.scoped, Effect.provide(engineLayer({ workflows: [Waiting] })))
)
