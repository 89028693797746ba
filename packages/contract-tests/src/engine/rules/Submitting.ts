/** What `submit` starts and answers. */
import { type EventStoreService, Step, Workflow } from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import assert from "node:assert/strict"
import { rule, START } from "../Cluster.ts"
import {
  Calls,
  countOf,
  Gate,
  Go,
  outputOf,
  pendingOf,
  range,
  Refused,
  refuses,
  stopOf,
  workflow
} from "../Fixtures.ts"

const Later = Workflow.declare({ name: "later", version: "1", input: Schema.Date, output: Schema.Date, error: Refused })
const LaterCode = Workflow.implement(Later, (date) => Step.run("add", Effect.succeed(new Date(date.getTime() + 1))))

export const answersOutput = rule("submit answers with the decoded output, and so do the queries", function* (cluster) {
  const { engine, query } = yield* cluster.start({ workflows: [LaterCode] })
  const result = yield* engine.submit(LaterCode, new Date(1), { runId: "r" })
  assert.deepEqual(result, { success: true, workflowRunId: "r", output: new Date(2) })
  assert.deepEqual(yield* query.result({ workflow: Later, runId: "r" }), new Date(2))
  const run = yield* query.get("r")
  assert.deepEqual([run.workflow, run.version, run.status], ["later", "1", "completed"])
  assert.deepEqual(
    run.steps.map(({ stepId, status, output }) => [stepId, status, output]),
    [["add", "completed", new Date(2)]]
  )
})

export const answersFailure = rule(
  "a typed error comes back as a failed result, not as a failed call",
  function* (cluster) {
    const error = new Refused({ why: "no stock" })
    const Failing = workflow("failing", () => Step.run("take", Effect.fail(error), { error: Refused }))
    const { engine, query } = yield* cluster.start({ workflows: [Failing] })
    const result = yield* engine.submit(Failing, null)
    const { failure, cause } = stopOf(result, "failed")
    assert.ok(failure instanceof Refused)
    assert.deepEqual([failure.why, cause.name], ["no stock", "Refused"])
    assert.ok((yield* Effect.flip(query.result(result))) instanceof Refused)
  }
)

export const answersPause = rule(
  "a run that must wait is answered as paused, with what would end each wait",
  function* (cluster) {
    const Waiting = workflow("waiting", () =>
      Effect.all([Step.sleep("nap", "1 hour"), Step.signal("ask", Go, { key: "k" })], { concurrency: 2 })
    )
    const node = yield* cluster.start({ workflows: [Waiting] })
    const pending = pendingOf(yield* node.engine.submit(Waiting, null, { runId: "r" }))
    assert.deepEqual(
      pending.map(({ stepId, kind, dueAt, signal, key }) => [stepId, kind, dueAt, signal, key]),
      [
        ["nap", "sleep", START + 3_600_000, undefined, undefined],
        ["ask", "signal", undefined, "go", "k"]
      ]
    )
    assert.equal(yield* node.status("r"), "paused")
  }
)

export const detachQueues = rule(
  "detach only queues the run, and a declaration is enough to queue and await it",
  function* (cluster) {
    const full = yield* cluster.start({ workflows: [LaterCode] })
    assert.deepEqual(pendingOf(yield* full.engine.submit(LaterCode, new Date(5), { runId: "a", detach: true })), [])
    const web = yield* cluster.start()
    const queued = yield* web.engine.submit(Later, new Date(1), { runId: "b", detach: true })
    yield* cluster.settled
    assert.deepEqual([yield* web.status("a"), yield* web.status("b")], ["pending", "pending"])
    yield* cluster.start({ workflows: [LaterCode], worker: true })
    assert.deepEqual(yield* web.query.result(queued), new Date(2))
    yield* web.reaches("a", "completed")
  }
)

export const knownIdStartsNothing = rule(
  "a known run id starts nothing new, even from two engines at once",
  function* (cluster) {
    const calls = new Calls()
    const Once = workflow("once", (input) => Effect.as(calls.step("a"), input))
    const Other = workflow("other", () => calls.step("other"))
    const a = yield* cluster.start({ workflows: [Once, Other] })
    const b = yield* cluster.start({ workflows: [Once] })
    const submit = (index: number) => (index % 2 ? a : b).engine.submit(Once, index, { runId: "r", ifExists: "join" })
    const results = [...(yield* Effect.forEach(range(6), submit, { concurrency: "unbounded" })), yield* submit(7)]
    assert.equal(new Set(results.map(outputOf)).size, 1)
    yield* refuses(a.engine.submit(Other, null, { runId: "r" }), "RunIdConflict", /once/)
    assert.deepEqual(calls.log, ["a"])
    assert.equal(countOf(yield* a.history("r"), "RunCreated", "RunCompleted"), 2)
  }
)

export const otherInputConflicts = rule(
  "a known run id with another input is refused, and with the same input in another spelling is not",
  function* (cluster) {
    const input = Schema.Struct({ cents: Schema.NumberFromString, tags: Schema.Unknown })
    const Pay = Workflow.make({ name: "pay", version: "1", input, run: ({ cents }) => Effect.succeed(`paid ${cents}`) })
    const { engine } = yield* cluster.start({ workflows: [Pay] })
    const id = { runId: "r" }
    yield* engine.submit(Pay, { cents: 10, tags: { a: 1, b: 2 } }, id)
    yield* refuses(engine.submit(Pay, { cents: 99, tags: { a: 1, b: 2 } }, id), "RunIdConflict", /another input/)
    yield* refuses(engine.submit("pay", { cents: "10", tags: {} }, { ...id, detach: true }), "RunIdConflict")
    assert.equal(outputOf(yield* engine.submit("pay", { tags: { b: 2, a: 1 }, cents: "10.0" }, id)), "paid 10")
    assert.equal(outputOf(yield* engine.submit(Pay, { cents: 99, tags: 0 }, { ...id, ifExists: "join" })), "paid 10")
  }
)

export const codeIsNeverReplaced = rule(
  "other code under a known name and version is refused, from a caller or a parent",
  function* (cluster) {
    const answering = (answer: string) => workflow("same", () => Effect.as(Step.signal("wait", Go), answer))
    const [Known, Other] = [answering("known"), answering("other")]
    const Parent = workflow("parent", () => Step.child("child", Other, null))
    const { engine, control } = yield* cluster.start({ workflows: [Known, Parent] })
    yield* engine.submit(Known, null, { runId: "r" })
    yield* refuses(engine.submit(Other, null), "DefinitionChanged", /same/)
    assert.match(stopOf(yield* engine.submit(Parent, null), "failed").error, /already known/)
    yield* control.signal("r", Go, 1)
    assert.equal(outputOf(yield* engine.resume("r")), "known")
  }
)

export const oddIds = rule(
  "ids that a file system or a collation would confuse are distinct runs",
  function* (cluster) {
    const ids = [
      "../x",
      "a/b",
      "a%2Fb",
      "a",
      "A",
      "CON",
      "%",
      "_",
      ".",
      "..",
      "\u00e9",
      "e\u0301",
      "a ",
      "x".repeat(512)
    ]
    const Echo = workflow("echo", (input) => Step.run("echo", Effect.succeed(input)))
    const { engine, query } = yield* cluster.start({ workflows: [Echo] })
    for (const runId of ids) assert.equal(outputOf(yield* engine.submit(Echo, runId, { runId })), runId)
    for (const runId of ids) assert.equal((yield* query.get(runId)).output, runId)
    assert.deepEqual((yield* query.list()).runs.map(({ runId }) => runId).sort(), ids.toSorted())
  }
)

const letsGo = (name: string, how: "interrupt" | "stop") =>
  rule(name, function* (cluster) {
    const [calls, gate] = [new Calls(), new Gate()]
    const Slow = workflow("slow", () => Effect.all([calls.undoable("a"), Step.run("b", gate.pass), calls.step("c")]))
    const a = yield* cluster.start({ workflows: [Slow] })
    const b = yield* cluster.start({ workflows: [Slow] })
    const caller = yield* Effect.fork(a.engine.submit(Slow, null, { runId: "r" }))
    yield* gate.entered
    yield* how === "stop" ? a.stop : Fiber.interrupt(caller)
    const run = yield* b.reaches("r", "pending")
    assert.deepEqual([run.owner, run.cancelRequested, gate.interruptions], [undefined, undefined, 1])
    yield* gate.open
    outputOf(yield* b.engine.resume("r"))
    assert.deepEqual(calls.log, ["a", "c"])
  })

export const interruptReleases = letsGo("interrupting the caller of submit releases the run", "interrupt")
export const closeReleases = letsGo("closing the engine's layer releases its runs", "stop")

class Transaction extends Context.Tag("@runfold/contract-tests/Transaction")<Transaction, true>() {}

export const callerStaysOut = rule("neither steps nor the store see the caller's context", function* (cluster) {
  const leaks = new Set<string>()
  const look = (place: string) =>
    Effect.map(Effect.serviceOption(Transaction), (found) => void (Option.isSome(found) && leaks.add(place)))
  const through = (store: EventStoreService): EventStoreService => ({
    ...store,
    append: (request) => Effect.zipRight(look("append"), store.append(request)),
    read: (streamId, options) => Effect.zipRight(look("read"), store.read(streamId, options)),
    list: (filter) => Effect.zipRight(look("list"), store.list(filter))
  })
  const Looking = workflow("looking", () =>
    Effect.all([look("code"), Step.run("a", look("step")), Step.signal("s", Go)])
  )
  const { engine, control, query, history } = yield* cluster.start({ workflows: [Looking], through })
  yield* Effect.all([
    engine.submit(Looking, null, { runId: "r" }),
    control.signal("r", Go, 1),
    engine.resume("r"),
    control.restart("r"),
    engine.cancel("r"),
    query.get("r"),
    query.list(),
    history("r"),
    control.purge("r")
  ]).pipe(Effect.provideService(Transaction, true))
  assert.deepEqual([...leaks], [])
})
