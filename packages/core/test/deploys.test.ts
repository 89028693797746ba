import { describe, expect, it } from "@effect/vitest"
import { Signal, State, Step, Workflow } from "@runfold/core"
import { Effect, Fiber, Logger, Schema, TestClock } from "effect"
import { eventually, makeFleet } from "./support.ts"

const Go = Signal.make("go")
const wait = (name) => Step.signal(name, Go)
const quiet = Effect.provide(Logger.remove(Logger.defaultLogger))

/** Each deploy is an engine of its own, with other code for the same version. */
const makeDeploys = Effect.map(
  makeFleet,
  (fleet) =>
    (run, { worker, ...options } = {}) =>
      Effect.map(
        fleet.engine({ workflows: [Workflow.make({ name: "w", version: "1", run })], ...options }, worker),
        (node) => ({
          ...node,
          store: fleet.store,
          start: (runId = "r") => node.engine.submit("w", undefined, { runId }),
          wake: (runId = "r") => Effect.zipRight(node.control.signal(runId, Go), node.engine.resume(runId))
        })
      )
)

describe.each([0, 1000])("Step.patched, with warmRuns: %i", (warmRuns) => {
  it.scoped("is false where a run has passed, true where it has not, and can be deleted", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      const code = (extra) => () =>
        Effect.map(Effect.all([wait("a"), extra, wait("b"), wait("c")]), ([, result]) => result)
      const added = Step.run("added", Effect.succeed("new"))
      const before = yield* deploy(code(Effect.succeed("old")))
      for (const runId of ["passed", "early", "later"]) yield* before.start(runId)
      yield* before.wake("passed")
      const patch = yield* deploy(
        code(Effect.if(Step.patched("p"), { onTrue: () => added, onFalse: () => Effect.succeed("old") })),
        { warmRuns }
      )
      expect((yield* Effect.replicateEffect(patch.wake("passed"), 2))[1].output).toBe("old")
      expect((yield* Effect.replicateEffect(patch.wake("early"), 3))[2].output).toBe("new")
      for (const runId of ["passed", "early"]) expect((yield* patch.replay.replay(runId)).divergence).toBeUndefined()
      yield* patch.wake("later")
      const after = yield* deploy(code(added))
      expect((yield* Effect.replicateEffect(after.wake("later"), 2))[1].output).toBe("new")
    })
  )

  it.scoped("turns true in a loop at its next live round, and again from the top after a restart", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      const loop = (ask) => () => Effect.forEach([0, 1, 2, 3, 4], (n) => Effect.zipLeft(ask, wait(`w${n}`)))
      const before = yield* deploy(loop(Effect.void))
      yield* Effect.zipRight(before.start(), before.wake())
      const patch = yield* deploy(loop(Step.patched("p")), { warmRuns })
      expect((yield* Effect.replicateEffect(patch.wake(), 4))[3].output).toEqual([false, false, true, true, true])
      expect((yield* patch.history("r")).filter((line) => line === "PatchApplied")).toHaveLength(1)
      expect((yield* patch.replay.replay("r")).divergence).toBeUndefined()
      yield* patch.control.restart("r")
      expect((yield* Effect.replicateEffect(patch.wake(), 5))[4].output).toEqual([true, true, true, true, true])
    })
  )
})

it.scoped("Step.patched is true for a run that has only known the patch, wherever it loses its owner", () =>
  Effect.gen(function* () {
    const code = () =>
      Effect.all([Effect.zipRight(wait("a"), Step.patched("p")), Step.run("b", Effect.void)], { concurrency: 2 })
    const node = yield* (yield* makeDeploys)(code)
    yield* node.engine.submit("w", undefined, { runId: "r", detach: true })
    yield* node.wake()
    const { length } = yield* node.history("r")
    for (let at = 2; at < length; at++) {
      const { runId } = yield* node.control.fork("r", { at })
      expect((yield* node.engine.resume(runId)).output[0], `at ${at}`).toBe(true)
    }
  })
)

it.scoped("Step.patched is refused inside a body", () =>
  Effect.gen(function* () {
    const node = yield* (yield* makeDeploys)(() => Step.run("body", Step.patched("p")))
    expect((yield* node.start()).error).toMatch(/Step.patched was called inside a step/)
  })
)

describe("a bad deploy", () => {
  const charge = (options) => Step.run("charge", Effect.succeed(5), options)
  const good = () => Effect.all([charge(), wait("a"), wait("b")])

  it.scoped.each([
    ["adds a step", () => Effect.all([Step.run("new", Effect.die("ran")), good()]), /reached step "new"/],
    ["ends early", () => charge(), /signal "a", but the code never reached it/],
    ["cannot decode a result", () => Effect.all([charge({ output: Schema.String }), wait("a")]), /cannot decode it/],
    ["throws", () => Effect.map(charge(), (cents) => cents.amount.total), /failed before it got there \(TypeError/],
    ["fails", () => Effect.fail("typed"), /failed before it got there/],
    ["publishes first", () => Effect.zipRight(Step.publish(State.make("s"), 1), Effect.die("bug")), /step "charge"/]
  ])("that %s blocks the run, and its rollback heals it", ([, bad, reason]) =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      const before = yield* deploy(good)
      yield* before.start()
      const [known, broken] = [(yield* before.history("r")).length, yield* deploy(bad)]
      const answer = yield* broken.wake()
      expect(answer).toMatchObject({ success: true, paused: true, blocked: { message: expect.stringMatching(reason) } })
      expect(yield* broken.query.get("r")).toMatchObject({ status: "paused", blocked: answer.blocked })
      expect((yield* broken.query.list({ blocked: true })).runs).toMatchObject([{ runId: "r", status: "paused" }])
      const result = yield* Effect.fork(before.query.result("r"))
      yield* Effect.zipRight(broken.wake(), broken.engine.resume("r"))
      expect((yield* before.history("r")).slice(known)).toEqual([
        "SignalReceived",
        "TurnStarted",
        "RunBlocked",
        "SignalReceived"
      ])
      expect((yield* broken.replay.verify()).problems).toEqual([])
      yield* deploy(good, { worker: {} })
      expect(yield* Fiber.join(result)).toEqual([5, undefined, undefined])
      expect((yield* before.query.get("r")).blocked).toBeUndefined()
    }).pipe(quiet)
  )

  it.scoped("is tried again less and less often, with nothing appended", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      yield* (yield* deploy(good)).start()
      const broken = yield* deploy(() => Effect.die("bug"))
      yield* broken.wake()
      const header = Effect.map(broken.store.read("run/r", { after: 0, limit: 0 }), ({ value }) => value.header)
      const [{ version }, times] = [yield* header, []]
      for (let tries = 0; tries < 9; tries++) {
        times.push((yield* header).dueAt / 1000)
        yield* TestClock.setTime(times.at(-1) * 1000)
        yield* broken.engine.resume("r", { ifDue: true })
      }
      expect(times).toEqual([5, 10, 20, 40, 80, 160, 320, 620, 920])
      expect((yield* header).version).toBe(version)
    }).pipe(quiet)
  )

  it.scoped("gives way to the reason of a later one that gets further", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      yield* (yield* deploy(good)).start()
      const first = yield* deploy(() => Effect.die("first"))
      yield* first.wake()
      yield* (yield* deploy(() => Effect.zipRight(charge(), Effect.die("second")))).engine.resume("r")
      expect((yield* first.engine.resume("r")).blocked.message).toMatch(/second/)
    }).pipe(quiet)
  )

  it.scoped("still fails a run by a defect past the end of its history", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      yield* (yield* deploy(good)).start()
      const broken = yield* deploy(() => Effect.all([charge(), wait("a"), Effect.die("bug")]))
      expect(yield* broken.wake()).toMatchObject({ status: "failed", error: "bug" })
    })
  )

  it.scoped("does not keep a cancel from a run with nothing to undo", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      yield* (yield* deploy(good)).start()
      const broken = yield* deploy(() => Effect.die("bug"))
      yield* broken.wake()
      expect(yield* broken.engine.cancel("r")).toEqual({ cancelled: true })
      expect((yield* broken.query.get("r")).status).toBe("cancelled")
    }).pipe(quiet)
  )

  it.scoped.each([
    ["throws before it", () => Effect.die("bug")],
    ["has lost it", good]
  ])("keeps a cancelled run blocked while the code %s, and one that reaches the compensation ends it", ([, bad]) =>
    Effect.gen(function* () {
      const [deploy, refunds] = [yield* makeDeploys, []]
      const undoable = charge({ compensate: (cents) => Effect.sync(() => refunds.push(cents.value)) })
      yield* (yield* deploy(() => Effect.all([undoable, wait("a")]))).start()
      const broken = yield* deploy(bad)
      yield* broken.engine.cancel("r")
      expect(yield* eventually(Effect.map(broken.query.get("r"), (run) => run.blocked && run))).toMatchObject({
        status: "paused",
        cancelRequested: {}
      })
      const partly = yield* deploy(() => Effect.zipRight(undoable, Effect.die("bug")))
      expect(yield* partly.engine.resume("r")).toMatchObject({ status: "cancelled" })
      expect(refunds).toEqual([5])
    }).pipe(quiet)
  )

  it.scoped("blocks a run whose nested result no longer decodes", () =>
    Effect.gen(function* () {
      const deploy = yield* makeDeploys
      const code = (output) => () => Step.run("outer", Effect.all([charge({ output }), wait("a")]))
      yield* (yield* deploy(code())).start()
      expect((yield* (yield* deploy(code(Schema.String))).wake()).blocked.message).toMatch(/outer\/charge/)
      expect(yield* (yield* deploy(code())).engine.resume("r")).toMatchObject({ output: [5, undefined] })
    }).pipe(quiet)
  )
})
