/** A run is the same run however often it is paused and replayed. */
import { Step } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Random from "effect/Random"
import assert from "node:assert/strict"
import { type Cluster, type Node, rule, START } from "../Cluster.ts"
import { Calls, Gate, Go, loggingTo, outputOf, range, Refused, stopOf, waitsOf, workflow } from "../Fixtures.ts"

const goOn = ({ control, engine }: Node) => Effect.zipRight(control.signal("r", Go, 1), engine.resume("r"))

/** Gives what the code saw in its live turn, and in a replay by another engine a day later. */
const seenTwice = <A>(cluster: Cluster, look: Effect.Effect<A, Refused>) =>
  Effect.gen(function* () {
    const seen: Array<A> = []
    const Looking = workflow("looking", () =>
      Effect.tap(look, (value) => seen.push(value)).pipe(Effect.zipRight(Step.signal("wait", Go)))
    )
    const first = yield* cluster.start({ workflows: [Looking] })
    assert.deepEqual(waitsOf(yield* first.engine.submit(Looking, null, { runId: "r" })), ["wait"])
    yield* cluster.skip("1 day")
    outputOf(yield* goOn(yield* cluster.start({ workflows: [Looking] })))
    return [seen[0], seen.at(-1)] as const
  })

export const recordedStaysDone = rule(
  "resuming a run that still waits runs no recorded step again",
  function* (cluster) {
    const calls = new Calls()
    const Approval = workflow("approval", () => Effect.all([calls.step("a"), Step.signal("ok", Go), calls.step("b")]))
    const node = yield* cluster.start({ workflows: [Approval] })
    yield* node.engine.submit(Approval, null, { runId: "r" })
    for (const _ of range(3)) assert.deepEqual(waitsOf(yield* node.engine.resume("r")), ["ok"])
    assert.deepEqual(outputOf(yield* goOn(node)), ["a", 1, "b"])
    assert.deepEqual(outputOf(yield* node.engine.resume("r")), ["a", 1, "b"])
    assert.deepEqual(calls.log, ["a", "b"])
  }
)

export const raceKeepsWinner = rule(
  "a race keeps its winner and its time, and the loser does not start again",
  function* (cluster) {
    const slow = new Gate()
    const quick = slow.entered.pipe(Effect.zipRight(cluster.skip(5)), Effect.as("quick"))
    const race = Effect.race(Step.run("slow", Effect.as(slow.pass, "slow")), Step.run("quick", quick))
    const seen = yield* seenTwice(cluster, Effect.all([race, Clock.currentTimeMillis]))
    assert.deepEqual(seen, [
      ["quick", START + 5],
      ["quick", START + 5]
    ])
    assert.deepEqual([slow.entries, slow.interruptions], [1, 1])
  }
)

export const orderSurvivesTracing = rule(
  "parallel steps come back in the same order, also once tracing is on",
  function* (cluster) {
    const [gates, orders] = [range(3).map(() => new Gate()), [] as Array<Array<number>>]
    const version = (traced: boolean) =>
      workflow("parallel", () =>
        Effect.gen(function* () {
          const order: Array<number> = []
          const branch = (gate: Gate, index: number) => {
            const step = Step.run(`s${index}`, gate.pass)
            const spans = range(traced ? 700 * (3 - index) : 0)
            return Effect.forEach(spans, () => Effect.withSpan(Effect.void, "busy")).pipe(
              Effect.zipRight(traced ? Effect.withSpan(step, "branch") : step),
              Effect.map(() => order.push(index))
            )
          }
          yield* Effect.forEach(gates, branch, { concurrency: "unbounded" })
          orders.push(order)
          return yield* Step.signal("wait", Go)
        }).pipe(Effect.withTracerEnabled(traced))
      )
    const node = yield* cluster.start({ workflows: [version(false)] })
    const caller = yield* Effect.fork(node.engine.submit("parallel", null, { runId: "r" }))
    for (const index of [2, 0, 1]) {
      yield* Effect.all([gates[index]!.entered, gates[index]!.open])
      yield* cluster.until(`step ${index}`, node.query.get("r"), ({ steps }) =>
        steps.some(({ stepId, status }) => stepId === `s${index}` && status === "completed")
      )
    }
    yield* Fiber.join(caller)
    outputOf(yield* goOn(yield* cluster.start({ workflows: [version(true)] })))
    assert.deepEqual(
      [orders[0], orders.at(-1)],
      [
        [2, 0, 1],
        [2, 0, 1]
      ]
    )
    assert.deepEqual(
      (yield* node.query.get("r")).steps.map(({ stepId }) => stepId),
      ["s0", "s1", "s2", "wait"]
    )
  }
)

export const valuesSurvive = rule("values and tagged errors are the same live and replayed", function* (cluster) {
  const values = () => [
    [new Date(7), 1n, undefined, -0, NaN, -Infinity, null, { $: "Date", v: 1 }],
    [new Map([[1n, new Set([undefined])]]), new Uint8Array([0, 255]), JSON.parse('{"__proto__":{"admin":true}}')]
  ]
  const refused = Step.run("refuse", Effect.fail(new Refused({ why: "because" })), { error: Refused })
  const look = Effect.all([
    Step.run("values", Effect.sync(values)),
    Effect.catchTag(refused, "Refused", (error) => Effect.succeed([error instanceof Refused, error.why]))
  ])
  for (const seen of yield* seenTwice(cluster, look)) assert.deepEqual(seen, [values(), [true, "because"]])
})

export const textSurvives = rule("NUL and lone surrogates come back in inputs, values and errors", function* (cluster) {
  const text = "a\0b \ud800 \udfff \u2028\r\n \\u0000 \u{1f600}"
  const Failing = workflow("failing", (input) =>
    Effect.flatMap(Step.run("echo", Effect.succeed({ [text]: input })), () => Effect.die(new Error(text)))
  )
  const writer = yield* cluster.start({ workflows: [Failing] })
  yield* writer.engine.submit(Failing, text, { runId: "r" })
  const run = yield* (yield* cluster.start()).query.get("r")
  assert.deepEqual([run.input, run.steps[0]?.output, run.error?.message], [text, { [text]: text }, text])
})

export const timeAndChance = rule(
  "the clock and random numbers of workflow code are the same on replay",
  function* (cluster) {
    const look = Effect.all([
      Clock.currentTimeMillis,
      Random.next,
      Step.run("a", cluster.skip(9)),
      Clock.currentTimeMillis,
      Random.next
    ])
    const [live, replayed] = yield* seenTwice(cluster, look)
    assert.deepEqual(replayed, live)
    assert.deepEqual([live?.[0], live?.[3]], [START, START + 9])
    assert.notEqual(live?.[1], live?.[4])
  }
)

export const pauseIsNoExit = rule("a pause does not run the steps of a finalizer", function* (cluster) {
  const calls = new Calls()
  const Guarded = workflow("guarded", () =>
    Effect.ensuring(Step.signal("wait", Go), Effect.all([calls.step("close"), Step.sleep("linger", "1 hour")]))
  )
  const node = yield* cluster.start({ workflows: [Guarded] })
  const first = yield* node.engine.submit(Guarded, null, { runId: "r" })
  const second = yield* node.engine.resume("r")
  assert.deepEqual([calls.log, waitsOf(first), waitsOf(second)], [[], ["wait"], ["wait"]])
  assert.deepEqual(waitsOf(yield* goOn(node)), ["linger"])
  yield* cluster.skip("1 hour")
  assert.equal(outputOf(yield* node.engine.resume("r")), 1)
  assert.deepEqual(calls.log, ["close"])
})

export const nonDurableWait = rule(
  "a wait that the log cannot replay fails the run, and says what to use",
  function* (cluster) {
    const Sleepy = workflow("sleepy", () => Effect.sleep(1))
    const { engine } = yield* cluster.start({ workflows: [Sleepy] })
    const { cause } = stopOf(yield* engine.submit(Sleepy, null), "failed")
    assert.equal(cause.name, "NonDurableWait")
    assert.match(cause.message, /Step\.sleep/)
  }
)

export const badDeploy = rule(
  "a divergence blocks the run and a later defect fails it, neither compensates, and it can be resumed",
  function* (cluster) {
    const calls = new Calls()
    const deploy = (before: Effect.Effect<unknown>, after: Effect.Effect<unknown>) =>
      cluster.start({
        workflows: [
          workflow("w", () => Effect.as(Effect.all([before, calls.undoable("pay"), Step.signal("s", Go), after]), 1))
        ]
      })
    const good = yield* deploy(Effect.void, Effect.void)
    yield* good.engine.submit("w", null, { runId: "r" })
    const diverged = yield* goOn(yield* deploy(calls.step("new"), Effect.void))
    assert.match(("paused" in diverged && diverged.blocked?.message) || "not blocked", /"pay".*"new"/)
    const buggy = yield* deploy(Effect.void, Effect.die(new Error("a bug")))
    assert.match(stopOf(yield* buggy.engine.resume("r"), "failed").error, /a bug/)
    assert.equal(outputOf(yield* good.engine.resume("r")), 1)
    assert.deepEqual(calls.log, ["pay"])
  }
)

export const linearCost = rule(
  "a turn reads the log once, and paused and ended runs are not read at all",
  function* (cluster) {
    const { activity } = cluster
    const Long = workflow("long", () =>
      Effect.forEach(range(60), (index) =>
        index === 30 ? Step.signal("s", Go) : Step.run(`s${index}`, Effect.succeed(1))
      )
    )
    const node = yield* cluster.start({ workflows: [Long] })
    yield* node.engine.submit(Long, null, { runId: "paused" })
    yield* node.engine.submit(Long, null, { runId: "r" })
    outputOf(yield* goOn(node))
    const read = activity.recordsRead
    const { position } = yield* node.query.get("r")
    assert.ok(read <= 3 * position, `${read} records were read for a log of ${position}`)
    yield* cluster.start({ workflows: [Long], worker: true })
    yield* cluster.settled
    activity.reads.length = 0
    yield* cluster.skip("1 day")
    yield* cluster.settled
    assert.deepEqual(activity.reads, [])
  }
)

export const logsOnce = rule("what workflow code logs is not logged again on replay", function* (cluster) {
  const lines: Array<string> = []
  const Chatty = workflow("chatty", () =>
    Effect.all([
      Effect.log("said-first"),
      Step.run("a", Effect.void),
      Effect.log("said-next"),
      Step.signal("s", Go),
      Effect.log("said-last")
    ])
  )
  const node = yield* cluster.start({ workflows: [Chatty], provide: loggingTo(lines) })
  yield* Effect.all([node.engine.submit(Chatty, null, { runId: "r" }), node.engine.resume("r"), goOn(node)])
  assert.deepEqual(lines.join().match(/said-\w+/g), ["said-first", "said-next", "said-last"])
})
