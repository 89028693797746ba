import { Quota, Signal, Step, Workflow } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { crashTest, CrashTestFailure } from "../../src/index.ts"

const workflow = (run, name = "w") => Workflow.make({ name, version: "1", run })
const step = (name: string, value: unknown = name) => Step.run(name, Effect.succeed(value))
const failureOf = (test: Promise<unknown>) =>
  test.then(
    () => expect.unreachable("The crash test passed"),
    (error) => error
  )

const Approval = Signal.make("approval", Schema.Boolean)

describe("a sound workflow", () => {
  it("is crashed before and after every commit, and the bodies that ran twice are listed", async () => {
    let turns = 0
    const Two = workflow(() => Effect.all([Effect.sync(() => void turns++), step("a"), step("b")]))
    const report = await crashTest(Two, undefined)
    expect(report).toMatchObject({
      outcome: { status: "completed", output: [undefined, "a", "b"] },
      ranTwice: ["a", "b"],
      varying: []
    })
    // The commits are the creation, one for each step, and the end. A slow step's start is one more.
    expect(report.crashes).toBeGreaterThanOrEqual(8)
    expect(turns).toBeGreaterThan(report.crashes)
  })

  it("passes with timers, retries, signals, children and parallel steps, reading the same times", async () => {
    const Ship = workflow(
      (to) => Effect.all([Step.sleep("transit", "3 days"), step("label", to), Step.signal("sign", Approval)]),
      "ship"
    )
    const flaky = Step.run("flaky", ({ attempt }) => (attempt < 3 ? Effect.die("busy") : Effect.succeed(attempt)), {
      retry: { attempts: 3, delay: "1 hour" }
    })
    const Order = workflow((to) =>
      Effect.all([
        Effect.all([step("a"), Step.run("outer", step("inner"))], { concurrency: 2 }),
        flaky,
        Step.signal("review", Approval, { key: "7" }),
        Step.child("ship", Ship, to),
        Clock.currentTimeMillis
      ])
    )
    const signals = [
      { signal: Approval, payload: true },
      { signal: "approval", payload: false }
    ]
    const report = await crashTest(Order, "Oslo", { signals, startAt: new Date(0) })
    expect(report.outcome.output).toEqual([["a", "inner"], 3, true, [undefined, "Oslo", false], 75 * 3_600_000])
    expect(report.ranTwice.toSorted()).toEqual(["a", "flaky", "outer", "outer/inner", "ship > label"])
    expect(report.varying).toEqual([])
  })

  it("passes when it fails with a typed error and compensates", async () => {
    class Declined extends Schema.TaggedError<Declined>()("Declined", { code: Schema.Number }) {}
    const run = () =>
      Effect.zipRight(Step.run("hold", Effect.void, { compensate: () => Effect.void }), new Declined({ code: 5 }))
    const { outcome, ranTwice } = await crashTest(
      Workflow.make({ name: "w", version: "1", error: Declined, run }),
      undefined,
      { ends: "failed" }
    )
    expect([outcome.status, outcome.failure]).toEqual(["failed", new Declined({ code: 5 })])
    expect(ranTwice).toEqual(["hold", "hold#compensate"])
  })

  it("passes when its steps and children wait for quotas", async () => {
    const quota = Quota.make("calls", { concurrency: 1, rate: { max: 1, per: "1 hour" } })
    const call = (name) => Step.run(name, Effect.succeed(name), { quota })
    const Leaf = workflow(() => call("leaf"), "leaf")
    const child = Step.child("child", Leaf, undefined, { quota: Quota.make("leaves", { concurrency: 1 }) })
    const { outcome } = await crashTest(
      workflow(() => Effect.all([call("a"), child], { concurrency: "unbounded" })),
      undefined
    )
    expect(outcome.output).toEqual(["a", "leaf"])
  })

  it("passes when it and its children draw random numbers", async () => {
    const Dice = workflow(() => Effect.tap(Random.next, step("a")), "dice")
    const { varying } = await crashTest(
      workflow(() => Effect.all([Random.next, Step.child("dice", Dice, undefined)])),
      undefined
    )
    expect(varying).toContain("output.1")
  })
})

describe("reading outside a step", () => {
  const stamped = (read) => workflow(() => Effect.tap(read, step("a")).pipe(Effect.map((at) => ({ at, total: 3 }))))
  const now = Effect.sync(() => Date.now())

  it("the clock is caught, with the crash point", async () => {
    const failure = await failureOf(crashTest(stamped(now), undefined))
    expect(failure).toBeInstanceOf(CrashTestFailure)
    expect(failure.point).toMatchObject({ moment: "before", commit: 2 })
    expect(failure.message).toMatch(/^After a crash before commit 2 \(Step\w+ "a"\), the code does not replay/)
    expect(failure.message).toContain("read outside a step")
  })

  it("the clock passes once it is read in a step, or from Effect's Clock", async () => {
    expect((await crashTest(stamped(Step.run("now", now)), undefined)).varying).toEqual(["output.at"])
    expect((await crashTest(stamped(Clock.currentTimeMillis), undefined)).varying).toEqual([])
  })

  let counter = 0
  const count = Effect.sync(() => ++counter)
  const numbered = (read) => workflow(() => Effect.flatMap(read, (number) => step(`invoice-${number}`, "sent")))

  it("a counter is caught, although the output is the same", async () => {
    const { message } = await failureOf(crashTest(numbered(count), undefined))
    expect(message).toMatch(/the log holds step "invoice-\d+", but the code reached step "invoice-\d+"/)
  })

  it("a counter passes once it is read in a step", async () => {
    expect((await crashTest(numbered(Step.run("number", count)), undefined)).outcome.output).toBe("sent")
  })

  it("state that a step leaves in memory is caught", async () => {
    const Leaky = workflow(() => {
      let total = 0
      return Effect.map(
        Step.run(
          "add",
          Effect.sync(() => void (total += 5))
        ),
        () => total
      )
    })
    await expect(crashTest(Leaky, undefined)).rejects.toThrow(
      /the log holds the output 5, but the code completed with 0/
    )
  })
})

describe("side effects", () => {
  const Bank = Context.GenericTag<Map<unknown, number>>("Bank")
  const observe = Effect.map(Bank, (charges) => charges.size)
  const layer = Layer.sync(Bank, () => new Map())
  const charging = (keyOf, options = {}) =>
    workflow(() => Step.run("charge", (info) => Effect.map(Bank, (bank) => void bank.set(keyOf(info), 10)), options))

  it("a step that is not idempotent is caught by what `observe` sees", async () => {
    const failure = await failureOf(
      crashTest(
        charging(() => ({})),
        undefined,
        { layer, observe }
      )
    )
    expect(failure).toMatchObject({ clean: { observed: 1 }, crashed: { observed: 2 }, ranTwice: ["charge"] })
    expect(failure.message).toMatch(/the outcome differs at observed\n[^]*ran twice: charge$/)
  })

  it("passes once it uses its idempotency key", async () => {
    const report = await crashTest(
      charging(({ idempotencyKey }) => idempotencyKey),
      undefined,
      { layer, observe }
    )
    expect([report.outcome.observed, report.ranTwice]).toEqual([1, ["charge"]])
  })

  it("a step whose second run changes the output is caught", async () => {
    const Counting = workflow(() => Effect.zipRight(charging(() => ({})).run(), Step.run("total", observe)))
    await expect(crashTest(Counting, undefined, { layer })).rejects.toThrow("the outcome differs at output")
  })

  it("state that outlives a run is named as the cause", async () => {
    const shared = Layer.succeed(Bank, new Map())
    await expect(
      crashTest(
        charging(() => ({})),
        undefined,
        { layer: shared, observe }
      )
    ).rejects.toThrow("make all state afresh in `layer`")
  })

  it("an atMostOnce step changes the outcome, which `accept` may allow", async () => {
    const Once = charging(() => ({}), { atMostOnce: true })
    await expect(crashTest(Once, undefined, { layer })).rejects.toThrow(
      /differs at status[^]*may or may not have taken effect/
    )
    const report = await crashTest(Once, undefined, { layer, observe, accept: ({ observed }) => observed <= 1 })
    expect(report.ranTwice).toEqual([])
    await expect(
      crashTest(Once, undefined, { layer, observe, accept: ({ observed }) => observed === 1 })
    ).rejects.toThrow("not accepted")
  })
})

describe("the script", () => {
  const Asking = workflow(() =>
    Effect.map(
      Step.signal("ask", Approval, { timeout: "1 day" }),
      Option.getOrElse(() => "expired")
    )
  )

  it.each([
    ["23 hours", true],
    ["25 hours", "expired"]
  ])("sends a signal after %s", async (after, output) => {
    const { outcome } = await crashTest(Asking, undefined, { signals: [{ signal: Approval, payload: true, after }] })
    expect(outcome.output).toBe(output)
  })

  it("gives a signal with a key only to the wait with that key", async () => {
    const Both = workflow(() =>
      Effect.forEach(["a", "b"], (key) => Step.signal(key, Approval, { key }), { concurrency: 2 })
    )
    const signals = [
      { signal: Approval, payload: true, key: "b" },
      { signal: Approval, payload: false }
    ]
    expect((await crashTest(Both, undefined, { signals })).outcome.output).toEqual([false, true])
  })

  it("lets a body sleep and time out in real time", async () => {
    const Slow = workflow(() => Effect.isFailure(Step.run("slow", Effect.sleep("1 hour"), { timeout: 5 })))
    expect((await crashTest(Slow, undefined)).outcome.output).toBe(true)
  })
})

describe("a test that cannot be run says why", () => {
  const Typed = Workflow.make({
    name: "typed",
    version: "1",
    input: Schema.Struct({ n: Schema.Int }),
    run: () => Effect.void
  })
  const Declared = Workflow.declare({ name: "elsewhere", version: "1" })

  it.each([
    [
      "a missing signal",
      workflow(() => Step.signal("ask", Approval)),
      {},
      /step "ask" waits for signal "approval". Add to `signals`/
    ],
    ["a bad input", Typed, {}, /The input of workflow "typed"/],
    ["a child with no code", workflow(() => Step.child("c", Declared, undefined)), {}, /no workflow "elsewhere"/],
    [
      "a definition with no runner",
      { name: "g", version: "1", runner: "graph", code: "" },
      {},
      /no runner of kind "graph"/
    ],
    ["a step that never ends", workflow(() => Step.run("a", Effect.never)), { timeout: 50 }, /did not end in 50ms/],
    ["a defect", workflow(() => Effect.die(new Error("a bug"))), {}, /ended as failed, not completed: a bug/]
  ])("%s", async (_, code, options, message) => {
    await expect(crashTest(code, undefined, options)).rejects.toThrow(message)
  })
})

describe("a workflow that continues as new", () => {
  const looping = (first) => {
    const Loop = workflow((left) =>
      left > 0 ? Effect.zipRight(first(), Workflow.continueAsNew(Loop, left - 1)) : Effect.succeed("done")
    )
    return Loop
  }

  it("is crashed around each continuation, and takes each signal once", async () => {
    const signals = [true, false].map((payload) => ({ signal: Approval, payload }))
    const Loop = looping(() => Step.signal("wait", Approval))
    expect(await crashTest(Loop, 2, { signals })).toMatchObject({ outcome: { output: "done" }, ranTwice: [] })
  })

  it("fails if a generation does not replay, though the last does", async () => {
    let drawn = 0
    const Loop = looping(() => step(`step-${drawn++}`))
    expect((await failureOf(crashTest(Loop, 1))).message).toMatch(/commit 2.*does not replay/)
  })

  it("fails with the reason if even the clean run is blocked", async () => {
    let drawn = 0
    const Loop = looping(() => Step.sleep(`sleep-${drawn++}`, "1 day"))
    expect((await failureOf(crashTest(Loop, 1))).message).toMatch(/ended as blocked.*"sleep-0".*"sleep-1"/)
  })
})
