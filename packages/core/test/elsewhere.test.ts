import { describe, expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, Replay, Signal, Step, Workflow } from "@runfold/core"
import { Effect, Fiber, Layer, Stream } from "effect"
import { eventually, ports } from "./support.ts"

/** The ports of an engine that has only these workflows. */
const engineOn = (store, workflows) =>
  Effect.flatMap(
    Layer.build(Layer.provide(InProcessWorkflowEngine.layer({ workflows }), Layer.succeed(EventStore, store))),
    (services) =>
      Effect.provide(
        Effect.zipWith(ports, Replay, (all, replay) => ({ ...all, replay })),
        services
      )
  )

/** Does what a worker would for the runs that are due on a route, and yields how many there were. */
const work = (store, { engine }, route) =>
  Effect.gen(function* () {
    const claimed = yield* store.claim({ now: 0, until: 1, routes: [route], limit: 10 })
    for (const { streamId } of claimed) yield* engine.resume(streamId.slice("run/".length), { ifDue: true })
    return claimed.length
  })

const Child = Workflow.declare({ name: "child", version: "1" })
const Parent = Workflow.make({ name: "parent", version: "1", run: () => Step.child("c", Child, undefined) })

describe("a child whose code is in another process", () => {
  it.scoped("is queued again when its failed parent is resumed", () =>
    Effect.gen(function* () {
      let attempts = 0
      const flaky = Effect.suspend(() => (++attempts === 1 ? Effect.die("not yet") : Effect.succeed("done")))
      const store = yield* MemoryStore.make
      const here = yield* engineOn(store, [Parent])
      const there = yield* engineOn(store, [Workflow.implement(Child, () => Step.run("flaky", flaky))])
      yield* here.engine.submit(Parent, undefined, { runId: "r" })
      yield* work(store, there, "2:workflow:child@1")
      expect(yield* here.engine.resume("r", { ifDue: true })).toMatchObject({ status: "failed" })

      yield* here.engine.resume("r")
      expect(yield* work(store, there, "2:workflow:child@1")).toBe(1)
      expect(yield* here.engine.resume("r", { ifDue: true })).toMatchObject({ output: "done" })
    })
  )

  it.scoped("is no longer held once its imported parent is resumed", () =>
    Effect.gen(function* () {
      const source = yield* engineOn(yield* MemoryStore.make, [Parent])
      yield* source.engine.submit(Parent, undefined, { runId: "r" })
      const store = yield* MemoryStore.make
      const here = yield* engineOn(store, [Parent])
      const there = yield* engineOn(store, [Workflow.implement(Child, () => Effect.succeed("done"))])
      yield* here.replay.import(yield* Stream.mkString(source.replay.export("r")))
      expect(yield* work(store, there, "2:workflow:child@1")).toBe(0)

      yield* here.engine.resume("r")
      expect((yield* here.replay.verify()).problems).toEqual([])
      expect(yield* work(store, there, "2:workflow:child@1")).toBe(1)
      expect(yield* here.engine.resume("r", { ifDue: true })).toMatchObject({ output: "done" })
    })
  )

  it.scoped("is created by an owner that lacks its pinned version, if the last one only recorded it", () =>
    Effect.gen(function* () {
      const store = yield* MemoryStore.make
      const stalled = yield* Effect.makeLatch()
      const stalling = {
        ...store,
        append: (request) =>
          request.expect.header?.name === "child" ? Effect.zipRight(stalled.open, Effect.never) : store.append(request)
      }
      const ByName = Workflow.make({ name: "parent", version: "1", run: () => Step.child("c", "child", 20) })
      const old = Workflow.implement(Child, (n) => Effect.succeed(n + 1))
      const first = yield* engineOn(stalling, [ByName, old])
      const submitting = yield* Effect.fork(first.engine.submit(ByName, undefined, { runId: "r" }))
      yield* stalled.await
      yield* Fiber.interrupt(submitting)

      const next = yield* engineOn(store, [
        ByName,
        { ...old, version: "2", run: () => Step.signal("s", Signal.make("s")) }
      ])
      yield* next.engine.resume("r")
      expect(yield* work(store, yield* engineOn(store, [old]), "2:workflow:child@1")).toBe(1)
      expect(yield* next.engine.resume("r", { ifDue: true })).toMatchObject({ output: 21 })
    })
  )

  it.scoped("never starts below a cancelled run that waits for the code of its compensation", () =>
    Effect.gen(function* () {
      const calls = []
      const note = (call) => Effect.sync(() => void calls.push(call))
      const undoable = Step.run("a", Effect.void, { compensate: () => note("undo") })
      const run = () => Effect.zipRight(undoable, Step.child("parent", Parent, undefined))
      const Saga = Workflow.make({ name: "saga", version: "1", run })
      const store = yield* MemoryStore.make
      const here = yield* engineOn(store, [Saga, Parent])
      const there = yield* engineOn(store, [Workflow.implement(Child, () => Step.run("work", note("work")))])
      yield* here.engine.submit(Saga, undefined, { runId: "r" })

      yield* there.engine.cancel("r")
      const header = Effect.map(store.read("run/r", { after: 0, limit: 0 }), (page) => page.value.header)
      yield* eventually(Effect.map(header, ({ route }) => route !== "2:any"))
      const { version, route } = yield* header
      expect(yield* there.engine.cancel("r")).toEqual({ cancelled: false })
      expect(yield* work(store, there, "2:workflow:child@1")).toBe(1)
      expect([calls, (yield* header).version]).toEqual([[], version])
      expect((yield* here.replay.verify()).problems).toEqual([])

      expect(yield* work(store, here, route)).toBe(1)
      expect([calls, (yield* here.query.get("r")).status]).toEqual([["undo"], "cancelled"])
    })
  )
})
