import { describe, expect, it } from "@effect/vitest"
import { Signal, Step, Workflow } from "@runfold/core"
import { Clock, Context, Effect, Layer, Logger, Option, Random, Schema, TestClock, Tracer } from "effect"
import { engineLayer, eventually, ports, transcript } from "./support.ts"

class Declined extends Schema.TaggedError()("Declined", { why: Schema.String }) {}
const Go = Signal.make("go", Schema.Number)
const make = (run, more = {}) => Workflow.make({ name: "w", version: "1", run, ...more })
const test = (name, body) =>
  it.effect(name, () => Effect.flatMap(ports, (all) => Effect.gen(() => body(all))).pipe(Effect.provide(engineLayer())))

describe("an Effect workflow", () => {
  test("goes through a step, a signal, a timer and a child", function* ({ engine, control }) {
    const Child = make((n) => Step.run("double", Effect.succeed(n * 2)), { name: "child" })
    const Order = make(() =>
      Effect.gen(function* () {
        const a = yield* Step.run("a", Effect.succeed(1))
        const b = yield* Step.signal("b", Go)
        yield* Step.sleep("c", "2 days")
        return yield* Step.child("d", Child, a + b)
      })
    )
    expect((yield* engine.submit(Order, undefined, { runId: "r" })).pending).toEqual([
      { stepId: "b", kind: "signal", signal: "go" }
    ])
    yield* control.signal("r", Go, 20)
    expect((yield* engine.resume("r")).pending).toEqual([{ stepId: "c", kind: "sleep", dueAt: 2 * 86_400_000 }])
    yield* TestClock.adjust("2 days")
    expect(yield* engine.resume("r")).toEqual({ success: true, workflowRunId: "r", output: 42 })
    expect(yield* transcript("r")).toEqual([
      "RunCreated",
      "TurnStarted",
      "StepStarted a",
      "StepCompleted a",
      "StepWaiting b",
      "RunPaused",
      "SignalReceived",
      "TurnStarted",
      "StepCompleted b",
      "StepWaiting c",
      "RunPaused",
      "TurnStarted",
      "StepCompleted c",
      "ChildStarted d",
      "ChildEnded",
      "StepCompleted d",
      "RunCompleted"
    ])
  })

  test("pauses on waits nested under Effect.all and race, and enters the body again", function* ({ engine, control }) {
    let entered = 0
    const body = Effect.suspend(() => {
      entered++
      const race = Effect.race(Step.signal("y", Go, { key: "y" }), Step.sleep("z", "1 hour"))
      return Effect.all([Step.signal("x", Go), race], { concurrency: 2 })
    })
    const first = yield* engine.submit(
      make(() => Step.run("outer", body)),
      undefined,
      { runId: "r" }
    )
    expect(first.pending.map(({ stepId }) => stepId).sort()).toEqual(["outer/x", "outer/y", "outer/z"])
    yield* control.signal("r", Go, 1)
    yield* control.signal("r", Go, 2, { key: "y" })
    expect((yield* engine.resume("r")).output).toEqual([1, 2])
    expect(entered).toBe(2)
  })

  test("does not pause while a body also waits for something else", function* ({ engine }) {
    const real = Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 30, "real")))
    const result = yield* engine.submit(
      make(() => Step.run("outer", Effect.race(Step.signal("x", Go), real))),
      undefined
    )
    expect(result.output).toBe("real")
  })

  test("compensates in reverse on a typed error", function* ({ engine }) {
    const undone = []
    const step = (name) =>
      Step.run(name, Effect.succeed(name), { compensate: (result) => Effect.sync(() => undone.push(result)) })
    const fail = Step.run("c", Effect.fail(new Declined({ why: "no" })), { error: Declined })
    const result = yield* engine.submit(
      make(() => Effect.all([step("a"), step("b"), fail]), { error: Declined }),
      undefined
    )
    expect(result.failure).toBeInstanceOf(Declined)
    expect(undone).toEqual([Option.some("b"), Option.some("a")])
  })

  test("retries on resume the step whose error was mapped to the run's", function* ({ engine }) {
    let calls = 0
    const flaky = Effect.suspend(() => (++calls < 2 ? Effect.fail("down") : Effect.succeed("up")))
    const run = () => Effect.mapError(Step.run("a", flaky, { error: Schema.String }), (why) => new Declined({ why }))
    expect((yield* engine.submit(make(run, { error: Declined }), undefined, { runId: "r" })).status).toBe("failed")
    expect((yield* engine.resume("r")).output).toBe("up")
  })

  for (const [what, wait, advice] of [
    ["Effect.sleep", Effect.sleep("1 second"), "Step.sleep"],
    ["Effect.timeout", Effect.timeout(Step.signal("s", Go), "1 second"), "Step.sleep"],
    ["a promise", Effect.promise(async () => 1), "Step.run"],
    [
      "a promise beside a step",
      Effect.race(
        Effect.promise(async () => 1),
        Step.run("s", Effect.never)
      ),
      "Step.run"
    ],
    ["nothing at all", Effect.never, "Step.run"]
  ]) {
    test(`fails with NonDurableWait when it waits for ${what}`, function* ({ engine }) {
      const { cause } = yield* engine.submit(
        make(() => wait),
        undefined
      )
      expect(cause).toMatchObject({ name: "NonDurableWait", message: expect.stringContaining(advice) })
    })
  }

  test("reads the same time and chance on every turn, while bodies get the real ones", function* ({ engine }) {
    const seen = []
    const run = () =>
      Effect.gen(function* () {
        seen.push([yield* Clock.currentTimeMillis, yield* Random.next])
        yield* Step.sleep("nap", "1 hour")
        return yield* Step.run("now", Clock.currentTimeMillis)
      })
    yield* engine.submit(make(run), undefined, { runId: "r" })
    yield* TestClock.adjust("3 hours")
    expect((yield* engine.resume("r")).output).toBe(3 * 3_600_000)
    expect(seen).toEqual([seen[0], seen[0]])
  })

  test("draws numbers over their whole range, and shuffles into every order", function* ({ engine }) {
    const many = (draw) => Effect.replicateEffect(draw, 600)
    const run = () =>
      Effect.all({
        dice: many(Random.nextIntBetween(-2, 4)),
        ranges: many(Random.nextRange(5, 6)),
        ints: many(Random.nextInt),
        coins: many(Random.nextBoolean),
        orders: many(Effect.map(Random.shuffle("abc"), (order) => [...order].join("")))
      })
    const { dice, ranges, ints, coins, orders } = (yield* engine.submit(make(run), undefined)).output
    expect(new Set(dice)).toEqual(new Set([-2, -1, 0, 1, 2, 3]))
    expect(new Set(ranges.map((n) => Math.floor(n * 4)))).toEqual(new Set([20, 21, 22, 23]))
    expect(new Set(ints.filter(Number.isSafeInteger)).size).toBe(600)
    expect([new Set(coins).size, new Set(orders).size]).toEqual([2, 6])
  })

  test("gives each body the refs of its own call", function* ({ engine }) {
    const Name = Context.GenericTag("Name")
    const run = () => Effect.forEach(["a", "b"], (name) => Effect.provideService(Step.run(name, Name), Name, name))
    expect((yield* engine.submit(make(run), undefined)).output).toEqual(["a", "b"])
  })

  test("gives a body the services provided where it was called", function* ({ engine }) {
    const Name = Context.GenericTag("Name")
    const run = () => Effect.provideService(Step.run("a", Name), Name, "here")
    expect((yield* engine.submit(make(run), undefined)).output).toBe("here")
  })

  it.effect("logs once and with annotations, and has a span for each turn and step", () => {
    const logs = []
    const spans = []
    const logger = Logger.make(({ message, annotations }) => logs.push([...message, Object.fromEntries(annotations)]))
    const run = () =>
      Effect.all([Effect.log("before"), Step.run("a", Effect.log("inside")), Step.sleep("nap", 5), Effect.log("after")])
    return Effect.gen(function* () {
      const native = yield* Effect.tracer
      const tracer = Tracer.make({
        context: native.context,
        span: (...args) => spans[spans.push(native.span(...args)) - 1]
      })
      const layer = Layer.provide(engineLayer(), [
        Logger.replace(Logger.defaultLogger, logger),
        Layer.setTracer(tracer)
      ])
      yield* Effect.gen(function* () {
        const { engine } = yield* ports
        yield* engine.submit(make(run), undefined, { runId: "r" })
        yield* TestClock.adjust(5)
        yield* engine.resume("r")
      }).pipe(Effect.provide(layer), Effect.withSpan("caller"))
      const ofRun = { runId: "r", workflow: "w" }
      expect(logs).toEqual([
        ["before", ofRun],
        ["inside", { ...ofRun, stepId: "a", attempt: 1 }],
        ["after", ofRun]
      ])
      expect(spans.map((span) => [span.name, span.parent.value.name])).toEqual([
        ["runfold.turn w", "caller"],
        ["runfold.step a", "runfold.turn w"],
        ["runfold.turn w", "caller"]
      ])
    })
  })
})

test("runs a step in the finalizer of a race's loser", function* ({ engine }) {
  const tidy = Step.run("tidy", Effect.zipRight(Effect.yieldNow(), Effect.succeed("tidied")))
  const loser = Effect.onInterrupt(Step.signal("never", Go), () => tidy)
  const run = () => Effect.race(loser, Step.run("winner", Effect.succeed(1)))
  expect((yield* engine.submit(make(run), undefined, { runId: "r" })).output).toBe(1)
  expect(yield* transcript("r")).toContain("StepCompleted tidy")
})

test("keeps a nested step wherever its caller yields", function* ({ engine }) {
  for (let ops = 0; ops < 32; ops++) {
    const after = (left) =>
      left === 0 ? Step.run("inner", Effect.succeed(ops)) : Effect.suspend(() => after(left - 1))
    const body = Effect.withMaxOpsBeforeYield(after(ops), 32)
    const workflow = make(() => Step.run("outer", body))
    expect((yield* engine.submit(workflow, undefined)).output).toBe(ops)
  }
})

it.effect("follows the layer's settings for spans, and takes no stand-in for a parent", () =>
  Effect.gen(function* () {
    const layer = Layer.provide(engineLayer(), Layer.setTracerTiming(false))
    let span
    const workflow = make(() =>
      Step.run(
        "a",
        Effect.map(Effect.orDie(Effect.currentSpan), (current) => void (span = current))
      )
    )
    yield* TestClock.adjust(5)
    yield* Effect.flatMap(ports, ({ engine }) =>
      Effect.withTracerEnabled(Effect.withSpan(engine.submit(workflow, undefined), "unrecorded"), false)
    ).pipe(Effect.provide(layer), Effect.withSpan("caller"))
    const turn = span.parent.value
    expect([span.name, turn.name, turn.parent.value.name]).toEqual(["runfold.step a", "runfold.turn w", "caller"])
    expect(turn.status).toMatchObject({ _tag: "Ended", startTime: 0n, endTime: 0n })
    expect(turn.attributes.get("status")).toBe("completed")
  })
)

test("undoes nothing for a defect in a body, and goes on from there when resumed", function* ({ engine }) {
  const done = []
  const compensate = () => Effect.sync(() => done.push("refund"))
  const ship = Effect.promise(async () => (done.push("ship") === 2 ? Promise.reject(new Error("No carrier")) : "sent"))
  const charge = Step.run(
    "charge",
    Effect.sync(() => done.push("charge")),
    { compensate }
  )
  const workflow = make(() => Effect.zipRight(charge, Step.run("ship", ship)))
  expect(yield* engine.submit(workflow, undefined, { runId: "r" })).toMatchObject({ status: "failed" })
  expect(yield* engine.resume("r")).toMatchObject({ output: "sent" })
  expect(done).toEqual(["charge", "ship", "ship"])
})

it.effect("lets a body sleep for a month on the test clock, given a lease as long", () =>
  Effect.gen(function* () {
    const { engine } = yield* ports
    const run = yield* Effect.fork(
      engine.submit(
        make(() => Step.run("a", Effect.sleep("30 days"))),
        undefined
      )
    )
    yield* eventually(Effect.map(TestClock.sleeps(), (sleeps) => [...sleeps].includes(30 * 86_400_000)))
    yield* TestClock.adjust("30 days")
    expect(yield* run).toMatchObject({ success: true })
  }).pipe(Effect.provide(engineLayer({ leaseDuration: "30 days" })))
)
