/** New code under open runs: patches, upgrades, and deploys that do not fit. */
import { Step, type StepError, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schema from "effect/Schema"
import assert from "node:assert/strict"
import { LEASE_MS, type Node, rule } from "../Cluster.ts"
import { Calls, countOf, event, Gate, Go, outputOf, refuses, stopOf, waitsOf, workflow } from "../Fixtures.ts"

type Part = Effect.Effect<unknown, StepError>

/** A version of workflow `w` that takes these steps in order, and answers with its name. */
const version = (name: string, ...parts: ReadonlyArray<Part>) =>
  workflow("w", () => Effect.as(Effect.all(parts), name), name)

const wait = (name: string) => Step.signal(name, Go)

const advance = ({ engine, control }: Node, runId: string) =>
  Effect.zipRight(control.signal(runId, Go, 1), engine.resume(runId))

export const patchesSplitHistories = rule(
  "a patch applies where a run gets to it live, stays so, and can be deleted later",
  function* (cluster) {
    const calls = new Calls()
    const deploy = (...middle: ReadonlyArray<Part>) =>
      cluster.start({ workflows: [version("1", wait("a"), ...middle, wait("b"), wait("c"))] })
    const old = yield* deploy()
    for (const runId of ["past", "before"]) yield* old.engine.submit("w", null, { runId })
    yield* advance(old, "past")
    const patch = Effect.flatMap(Step.patched("audit"), (applies) => (applies ? calls.step("audit") : Effect.void))
    const patched = yield* deploy(patch)
    assert.deepEqual([waitsOf(yield* advance(patched, "past")), calls.log], [["c"], []])
    assert.deepEqual([waitsOf(yield* advance(patched, "before")), calls.log], [["b"], ["audit"]])
    const restarted = yield* deploy(patch)
    assert.equal(outputOf(yield* advance(restarted, "past")), "1")
    assert.deepEqual(waitsOf(yield* advance(restarted, "before")), ["c"])
    assert.equal(outputOf(yield* advance(yield* deploy(calls.step("audit")), "before")), "1")
    assert.deepEqual(calls.log, ["audit"])
  }
)

export const upgradesWhatFits = rule(
  "an upgrade moves the runs that fit to the new version's workers, and leaves the others as they were",
  function* (cluster) {
    const calls = new Calls()
    const V1 = version("1", wait("a"), wait("b"))
    const V2 = version("2", wait("a"), calls.step("new"), wait("b"))
    const old = yield* cluster.start({ workflows: [V1] })
    for (const runId of ["fits", "past"]) yield* old.engine.submit("w", null, { runId })
    yield* advance(old, "past")
    const histories = Effect.all([old.history("fits"), old.history("past")])
    const before = yield* histories
    const { control, query } = yield* cluster.start({ workflows: [V2] })
    yield* refuses(control.upgrade({ workflow: "w" }, { version: "3" }), "WorkflowNotFound", /version "3"/)
    const plan = yield* control.upgrade({ workflow: "w" }, { version: "2", dryRun: true })
    assert.deepEqual([yield* histories, calls.log], [before, []])
    const [{ runId, divergence } = {}] = plan.refused
    assert.deepEqual([plan.upgraded, runId, divergence?.stepId], [["fits"], "past", "b"])
    for (const _ of [1, 2]) assert.deepEqual(yield* control.upgrade({ workflow: "w" }, { version: "2" }), plan)
    const [moved, left] = yield* histories
    assert.deepEqual([countOf(moved, "RunUpgraded"), left, (yield* query.get("fits")).version], [1, before[1], "2"])
    const { reaches } = yield* cluster.start({ workflows: [V2], worker: true })
    yield* Effect.all([control.signal("fits", Go, 1), control.signal("fits", Go, 2)])
    assert.equal((yield* reaches("fits", "completed")).output, "2")
  }
)

export const upgradesNothingUnchecked = rule(
  "a run that moves on while it is being upgraded is checked again",
  function* (cluster) {
    const old = yield* cluster.start({ workflows: [version("1", wait("a"), wait("b"))] })
    yield* old.engine.submit("w", null, { runId: "r" })
    const { control, link } = yield* cluster.start({ workflows: [version("2", wait("a"), wait("other"))] })
    const stalled = link.stallAt("before", event("RunUpgraded"))
    const upgrade = yield* Effect.fork(control.upgrade("r", { version: "2" }))
    yield* Effect.all([stalled, advance(old, "r"), Effect.sync(() => link.release())])
    const { upgraded, refused } = yield* Fiber.join(upgrade)
    assert.deepEqual([upgraded, refused.map(({ reason }) => reason)], [[], ["diverges"]])
    assert.equal(outputOf(yield* advance(old, "r")), "1")
  }
)

export const upgradeFencesTheOldCode = rule(
  "an owner that has stalled takes no further step of the old version once its run is upgraded",
  function* (cluster) {
    const [calls, gate] = [new Calls(), new Gate()]
    const slow = Step.run("slow", gate.pass)
    const old = yield* cluster.start({ workflows: [version("1", wait("a"), slow, calls.step("old"))] })
    yield* old.engine.submit("w", null, { runId: "r" })
    const turn = yield* Effect.fork(Effect.ignore(advance(old, "r")))
    yield* Effect.all([gate.entered, cluster.settled, Effect.sync(() => old.link.stall()), cluster.skip(2 * LEASE_MS)])
    const { control, engine } = yield* cluster.start({ workflows: [version("2", wait("a"), slow, calls.step("new"))] })
    assert.deepEqual(yield* control.upgrade("r", { version: "2" }), { upgraded: ["r"], refused: [] })
    yield* Effect.all([gate.open, Effect.sync(() => old.link.release()), Fiber.await(turn)])
    assert.deepEqual([outputOf(yield* engine.resume("r")), calls.log], ["2", ["new"]])
  }
)

export const upgradeKeepsDebts = rule(
  "an upgrade is refused if the new code could not read the run's input or undo its steps",
  function* (cluster) {
    const calls = new Calls()
    const V1 = version("1", calls.undoable("book"), wait("a"))
    const Strict = Workflow.make({ name: "w", version: "strict", input: Schema.Number, run: V1.run as () => Part })
    const previous = [Strict, version("careless", calls.step("book"), wait("a"))]
    const { engine, control, query } = yield* cluster.start({ workflows: [V1], previous })
    yield* engine.submit("w", "text", { runId: "r" })
    const reports = yield* Effect.forEach(previous, ({ version }) => control.upgrade("r", { version }))
    const reasons = reports.flatMap(({ refused }) => refused.map(({ reason }) => reason))
    assert.deepEqual([reasons, (yield* query.get("r")).version], [["input", "compensation"], "1"])
  }
)

export const forkTakesItsVersion = rule(
  "a fork goes on with the version that it was given, or else with the one that its original had come to",
  function* (cluster) {
    const [V1, V2, V3] = [version("1", wait("a")), version("2", wait("a")), version("3", wait("a"))]
    const node = yield* cluster.start({ workflows: [V1], previous: [V2, V3] })
    const { engine, control, query } = node
    yield* Effect.all([engine.submit("w", null, { runId: "r" }), control.upgrade("r", { version: "2" })])
    const { position: at } = yield* query.get("r")
    yield* Effect.all([
      control.fork("r", { at, runId: "same" }),
      control.fork("r", { at, runId: "told", version: "3" })
    ])
    assert.deepEqual([outputOf(yield* advance(node, "same")), outputOf(yield* advance(node, "told"))], ["2", "3"])
  }
)

export const badDeployBlocks = rule(
  "code that does not fit blocks a run, which takes signals, does not grow, and goes on after a rollback",
  function* (cluster) {
    const calls = new Calls()
    const Good = version("1", calls.step("first"), wait("a"), wait("b"))
    yield* (yield* cluster.start({ workflows: [Good] })).engine.submit("w", null, { runId: "r" })
    const Bad = version("1", calls.step("renamed"), wait("a"), wait("b"))
    const { control, query, history, stop } = yield* cluster.start({ workflows: [Bad], worker: true })
    yield* control.signal("r", Go, 1)
    const { status, blocked } = yield* cluster.until("the run to be blocked", query.get("r"), (run) => !!run.blocked)
    assert.deepEqual([status, (yield* query.list({ blocked: true })).runs.length], ["paused", 1])
    assert.match(blocked?.message ?? "", /"first".*"renamed"/)
    const { length } = yield* history("r")
    yield* Effect.all([control.signal("r", Go, 2), cluster.skip("1 hour"), cluster.settled])
    assert.equal((yield* history("r")).length, length + 1)
    yield* stop
    yield* (yield* cluster.start({ workflows: [Good], worker: true })).reaches("r", "completed")
    assert.deepEqual(calls.log, ["first"])
  }
)

export const cancelWaitsForCode = rule(
  "a cancelled run stays blocked until code reaches its compensations, which an upgrade can bring",
  function* (cluster) {
    const calls = new Calls()
    const good = [calls.undoable("book"), wait("a")]
    yield* (yield* cluster.start({ workflows: [version("1", ...good)] })).engine.submit("w", null, { runId: "r" })
    const bad = yield* cluster.start({ workflows: [version("1", calls.step("other"))] })
    yield* bad.engine.cancel("r")
    yield* cluster.until("the run to be blocked", bad.query.get("r"), (run) => !!run.blocked)
    const { control, reaches } = yield* cluster.start({ workflows: [version("2", ...good)], worker: true })
    assert.deepEqual(yield* control.upgrade({ workflow: "w", blocked: true }, { version: "2" }), {
      upgraded: ["r"],
      refused: []
    })
    yield* reaches("r", "cancelled")
    assert.deepEqual(calls.log, ["book", "undo book"])
  }
)

export const compensatesOnRequest = rule(
  "a run that failed without undoing its steps undoes them on request, once, also a child and past its limits",
  function* (cluster) {
    const calls = new Calls()
    let isBroken = true
    const bug = Effect.suspend(() => (isBroken ? Effect.dieMessage("a bug") : Effect.void))
    const W = version("1", calls.undoable("a"), calls.undoable("b"), bug)
    const Parent = workflow("parent", () => Step.child("child", W, null))
    const Long = workflow("long", () => Effect.forEach("cdefghijklmnop", (name) => calls.undoable(name)))
    const { engine, control, query } = yield* cluster.start({ workflows: [W, Parent] })
    stopOf(yield* engine.submit(Parent, null, { runId: "top" }), "failed")
    const [child = ""] = (yield* query.get("top")).children
    yield* refuses(control.compensate("top"), "RunRefused", new RegExp(`nothing to undo.*${child}`))
    assert.match(stopOf(yield* control.compensate(child), "failed").error, /a bug/)
    yield* refuses(control.compensate(child), "RunRefused", /compensated/)
    assert.deepEqual(calls.log.splice(0), ["a", "b", "undo b", "undo a"])
    isBroken = false
    assert.equal(outputOf(yield* engine.resume("top")), "1")
    yield* refuses(control.compensate("top"), "RunRefused", /completed/)
    assert.deepEqual(calls.log.splice(0), ["a", "b"])
    const limited = yield* cluster.start({ workflows: [Long], limits: { maxEvents: 20 } })
    assert.match(stopOf(yield* limited.engine.submit(Long, null, { runId: "long" }), "failed").error, /maxEvents/)
    const done = calls.log.splice(0)
    stopOf(yield* limited.control.compensate("long"), "failed")
    assert.deepEqual(calls.log, done.map((name) => `undo ${name}`).reverse())
  }
)
