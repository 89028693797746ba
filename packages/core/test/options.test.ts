import { describe, expect, it } from "@effect/vitest"
import { Signal, Step, Workflow } from "@runfold/core"
import { Effect, Logger, Schema, TestClock } from "effect"
import { engineLayer, historyOf, ports } from "./support.ts"

class Declined extends Schema.TaggedError()("Declined", { retryable: Schema.Boolean }) {}
const Go = Signal.make("go", Schema.Number)
const make = (run) => Workflow.make({ name: "w", version: "1", error: Declined, run })
const test = (name, body) =>
  it.effect(name, () =>
    Effect.flatMap(ports, (all) => Effect.gen(() => body(all))).pipe(
      Effect.provide(engineLayer()),
      Effect.provide(Logger.remove(Logger.defaultLogger))
    )
  )

/** Runs a workflow through its backoffs. Yields its result, and the time at which each backoff ended. */
const throughBackoffs = (engine, workflow) =>
  Effect.gen(function* () {
    const dueAts = []
    let result = yield* engine.submit(workflow, undefined, { runId: "r" })
    while (result.paused) {
      dueAts.push(result.pending[0].dueAt)
      yield* TestClock.setTime(dueAts.at(-1))
      result = yield* engine.resume("r")
    }
    return { result, dueAts }
  })

describe("retry.while", () => {
  test("stops the retries at the first typed error that it turns down", function* ({ engine }) {
    const attempts = []
    const charge = ({ attempt }) => {
      attempts.push(attempt)
      return new Declined({ retryable: attempt < 2 })
    }
    const retry = { attempts: 5, delay: 10, while: (error) => error.retryable }
    const { result, dueAts } = yield* throughBackoffs(
      engine,
      make(() => Step.run("charge", charge, { error: Declined, retry }))
    )
    expect([attempts, dueAts]).toEqual([[1, 2], [10]])
    expect(result).toMatchObject({ status: "failed", failure: { _tag: "Declined", retryable: false } })
  })
})

describe("compensateRetry", () => {
  /** Fails after two steps. Undoing the second fails `failures` times. */
  const saga = (undone, failures, compensateRetry) => {
    const refund = () => {
      undone.push("charge")
      return undone.length > failures ? Effect.void : Effect.fail(new Error("The bank is closed"))
    }
    return make(() =>
      Effect.all([
        Step.run("reserve", Effect.void, { compensate: () => Effect.sync(() => undone.push("reserve")) }),
        Step.run("charge", Effect.void, { compensate: refund, compensateRetry }),
        Effect.fail(new Declined({ retryable: false }))
      ])
    )
  }

  test("retries a compensation with its backoff, before the next one runs", function* ({ engine }) {
    const undone = []
    const { result, dueAts } = yield* throughBackoffs(engine, saga(undone, 2, { attempts: 4, delay: 10, factor: 3 }))
    expect(undone).toEqual(["charge", "charge", "charge", "reserve"])
    expect(dueAts).toEqual([10, 40])
    expect(result).toMatchObject({ status: "failed", error: result.cause.message })
  })

  for (const [attempts, option] of [
    [2, { attempts: 2 }],
    [5, undefined]
  ]) {
    const when = option ? "its last attempt" : "five attempts by default"
    test(`names in the result one that still fails after ${when}, and runs the rest`, function* ({ engine }) {
      const undone = []
      const { result } = yield* throughBackoffs(engine, saga(undone, Infinity, option))
      expect(undone).toEqual([...Array(attempts).fill("charge"), "reserve"])
      expect(result).toMatchObject({ status: "failed", failure: { _tag: "Declined" } })
      expect(result.error).toBe(`${result.cause.message}; "charge#compensate" failed too: The bank is closed`)
      expect((yield* historyOf("r")).filter(({ _tag }) => _tag === "StepFailed")).toMatchObject([
        { kind: "compensation", nodeId: "charge", attempt: attempts }
      ])
    })
  }
})

describe("output", () => {
  test("gives the same value live and replayed, through a schema that transforms it", function* ({ engine, control }) {
    class Price {
      constructor(readonly euros) {}
    }
    // It rounds, so the body's own value would differ from the replayed one.
    const output = Schema.transform(Schema.Int, Schema.instanceOf(Price), {
      decode: (cents) => new Price(cents / 100),
      encode: ({ euros }) => Math.round(euros * 100)
    })
    const seen = []
    let bodies = 0
    const quote = Effect.sync(() => new Price(++bodies + 0.234))
    const Quote = make(() =>
      Effect.gen(function* () {
        seen.push(yield* Step.run("quote", quote, { output }))
        yield* Step.signal("wait", Go)
      })
    )
    yield* engine.submit(Quote, undefined, { runId: "r" })
    yield* control.signal("r", Go, 1)
    yield* engine.resume("r")
    expect([bodies, seen]).toStrictEqual([1, [new Price(1.23), new Price(1.23)]])
    expect((yield* historyOf("r")).find(({ _tag }) => _tag === "StepCompleted").output).toBe(123)
  })
})
