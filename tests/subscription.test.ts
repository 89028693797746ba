import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, Replay, RunControl, RunQuery, Step, Worker, WorkflowEngine } from "@runfold/core"
import { DateTime, Effect, Layer, Logger, LogLevel } from "effect"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { Billing } from "../examples/subscription/Billing.ts"
import { CardUpdated, Unsubscribed } from "../examples/subscription/Months.ts"
import { Launch, WithNotice, WithReceipts } from "../examples/subscription/Releases.ts"
import { VirtualClock } from "../packages/contract-tests/src/rig/VirtualClock.ts"

const SINCE = { ada: "2030-01-31", bob: "2030-06-15", cy: "2030-09-01", dee: "2030-10-10" }
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index)
const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10)

/** A step before all that any run has recorded, with no patch and no new version. */
const Broken = {
  ...WithNotice,
  run: (input) => Effect.zipRight(Step.run("audit", Effect.void), WithNotice.run(input))
}

it("bills every month of ten years once, through a patch, an upgrade, a bad deploy and its rollback", async () => {
  const folder = mkdtempSync(join(tmpdir(), "runfold-subscription-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const clock = new VirtualClock(Date.parse("2030-01-01"))
  const badCards = new Set()
  const [payments, mails] = [[], []]
  const billing = Layer.succeed(Billing, {
    charge: (invoice) =>
      Effect.sync(() => {
        if (badCards.has(invoice.customer)) return "declined"
        payments.push({ ...invoice, day: dayOf(clock.now) })
        return "paid"
      }),
    mail: (invoice, mail) => Effect.sync(() => void mails.push({ ...invoice, mail }))
  })
  const store = SqliteStore.layer({ filename: join(folder, "runs.db") })

  /** One process, from its deploy until the next. */
  const deploy = (code, story) =>
    Effect.gen(function* () {
      const [engine, control, query] = yield* Effect.all([WorkflowEngine, RunControl, RunQuery])
      const views = new Map()
      const latestOf = ({ runId, position }) =>
        views.get(runId)?.position === position
          ? Effect.succeed(views.get(runId))
          : Effect.tap(query.get(runId), (view) => void views.set(runId, view))
      /** Moves the clock from timer to timer. It gives each due run its turn at once, and so waits for no poll. */
      const liveUntil = (day) =>
        Effect.gen(function* () {
          for (;;) {
            const open = yield* Effect.forEach((yield* query.list()).runs, latestOf)
            const dueAt = (run) => (run.blocked || run.endedAt ? Infinity : run.status === "paused" ? run.dueAt : 0)
            const [next] = open.sort((a, b) => dueAt(a) - dueAt(b))
            if (next === undefined || dueAt(next) > Date.parse(day)) return clock.moveTo(Date.parse(day))
            clock.moveTo(dueAt(next))
            yield* engine.resume(next.runId, { ifDue: true })
            if (next.status === "running") yield* Effect.promise(() => new Promise(setImmediate))
          }
        })
      return yield* Effect.gen(() => story({ engine, control, query, liveUntil }))
    }).pipe(
      Effect.provide(
        Worker.layer().pipe(Layer.provideMerge(InProcessWorkflowEngine.layer(code)), Layer.provide([store, billing]))
      ),
      Effect.withClock(clock),
      Logger.withMinimumLogLevel(LogLevel.None),
      (effect): Promise<unknown> => Effect.runPromise(effect)
    )

  await deploy({ workflows: [Launch] }, function* ({ engine, control, liveUntil }) {
    for (const [customer, day] of Object.entries(SINCE)) {
      yield* liveUntil(day)
      yield* engine.submit(
        Launch,
        { customer, cents: 900, since: DateTime.unsafeMake(day), year: 0 },
        { runId: customer }
      )
    }
    yield* liveUntil("2031-03-01")
    badCards.add("bob").add("dee")
    yield* liveUntil("2031-03-20")
    badCards.delete("bob")
    yield* control.signal("bob", CardUpdated, undefined)
    yield* liveUntil("2032-04-20")
  })

  await deploy({ workflows: [WithReceipts] }, function* ({ liveUntil }) {
    yield* liveUntil("2034-05-20")
  })

  await deploy({ workflows: [WithNotice], previous: [WithReceipts] }, function* ({ control, liveUntil }) {
    const upgrade = control.upgrade({ workflow: "subscription" }, { version: "2" })
    expect(yield* upgrade).toMatchObject({ upgraded: ["ada", "cy"], refused: [{ runId: "bob", reason: "diverges" }] })
    yield* liveUntil("2034-06-20")
    expect(yield* upgrade).toEqual({ upgraded: ["ada", "bob", "cy"], refused: [] })
  })

  await deploy({ workflows: [WithNotice] }, function* ({ liveUntil }) {
    yield* liveUntil("2037-02-10")
  })

  await deploy({ workflows: [Broken] }, function* ({ control, query, liveUntil }) {
    const paid = payments.length
    yield* liveUntil("2037-03-22")
    yield* control.signal("cy", Unsubscribed, undefined)
    expect([(yield* query.list({ blocked: true })).runs.length, payments.length]).toEqual([3, paid])
  })

  await deploy({ workflows: [WithNotice] }, function* ({ query, liveUntil }) {
    while ((yield* query.list({ blocked: true })).runs.length > 0)
      yield* Effect.promise(() => new Promise(setImmediate))
    yield* liveUntil("2040-01-30")
    expect(yield* Effect.forEach(Object.keys(SINCE), (runId) => query.get(runId))).toMatchObject([
      { status: "paused", version: "2", generation: 10 },
      { status: "paused", version: "2", generation: 10 },
      { output: "unsubscribed" },
      { output: "unpaid", version: "1" }
    ])
    expect((yield* (yield* Replay).verify()).problems).toEqual([])
  })

  const monthsOf = (list, customer) => list.filter((one) => one.customer === customer).map(({ month }) => month)
  const mailed = (kind, customer) =>
    monthsOf(
      mails.filter(({ mail }) => mail === kind),
      customer
    )
  // Cy's month of March 2037 had begun, and its timer was due, when Cy unsubscribed from the blocked run.
  expect(monthsOf(payments, "ada")).toEqual(range(0, 120))
  expect(monthsOf(payments, "bob")).toEqual(range(0, 116))
  expect(monthsOf(payments, "cy")).toEqual(range(0, 79))
  expect(monthsOf(payments, "dee")).toEqual(range(0, 5))
  const late = payments.filter(
    ({ customer, month, day }) =>
      day !== dayOf(DateTime.add(DateTime.unsafeMake(SINCE[customer]), { months: month }).epochMillis)
  )
  expect(late.map(({ customer, day }) => `${customer} ${day}`).sort()).toEqual([
    "ada 2037-03-22",
    "bob 2031-03-20",
    "bob 2037-03-22",
    "bob 2037-03-22",
    "cy 2037-03-22"
  ])
  expect([mailed("payment failed", "bob"), mailed("payment failed", "dee"), mailed("suspended", "dee")]).toEqual([
    [9, 9],
    [5, 5, 5],
    [5]
  ])
  expect(mailed("receipt", "ada")).toEqual(range(27, 120))
  expect(mailed("renewal notice", "bob")).toEqual([59, 71, 83, 95, 107])
})
