import { describe, expect, it } from "@effect/vitest"
import { EventStore, Host, RunQuery, Worker, Workflow } from "@runfold/core"
import { Effect, Exit, Layer, Logger, Schema, Scope, TestClock } from "effect"
import { engineLayer, eventually, ports } from "./support.ts"

const Report = Workflow.make({ name: "report", version: "1", run: () => Effect.void })
const at = (time) => Date.parse(`${time}Z`)

/** Workers on one store, whose clock and polls the test moves. Each worker has the schedule `s`. */
const test = (name, body) =>
  it.scoped(name, () => {
    const warnings = []
    const logger = Logger.make(({ message }) => warnings.push([message].flat().join(" ")))
    const POLL_MS = 7
    const polls = new Set()
    const real = Host.defaultValue()
    const after = (ms, callback) => {
      if (ms !== POLL_MS) return real.after(ms, callback)
      polls.add(callback)
      return () => polls.delete(callback)
    }
    let workers = 0
    // At rest, each worker waits to poll for runs and to poll its schedule.
    const settled = eventually(Effect.sync(() => polls.size === 2 * workers))
    const poll = Effect.suspend(() => {
      const waiting = [...polls]
      polls.clear()
      for (const callback of waiting) callback()
      return settled
    })
    const setTime = (time) => Effect.zipRight(TestClock.setTime(at(time)), poll)
    const start = (schedule) =>
      Effect.gen(function* () {
        const scope = yield* Effect.acquireRelease(Scope.make(), (made) => Scope.close(made, Exit.void))
        const schedules = [{ name: "s", workflow: Report, ...schedule }]
        yield* Layer.buildWithScope(Worker.layer({ pollInterval: POLL_MS, schedules }), scope)
        workers++
        yield* settled
        return Effect.map(Scope.close(scope, Exit.void), () => workers--)
      })
    /** Starts a worker at `time`, and stops it once it has looked at the schedule. */
    const visit = (time, schedule) => Effect.zipRight(setTime(time), Effect.flatten(start(schedule)))
    const ticks = Effect.map(
      Effect.flatMap(RunQuery, (query) => query.list({ limit: 1000 })),
      ({ runs }) => runs.map(({ runId }) => runId.slice(2, 18)).sort()
    )
    return Effect.gen(() => body({ start, visit, setTime, poll, ticks, warnings })).pipe(
      Effect.scoped,
      Effect.provide(engineLayer({ workflows: [Report], pollInterval: 50 })),
      Effect.provide(Logger.replace(Logger.defaultLogger, logger)),
      Effect.provideService(Host, { ...real, after })
    )
  })

const AT_TWO = { cron: "0 2 * * *" }
const AT_FIVE = { cron: "0 5 * * *" }

describe("a changed schedule", () => {
  for (const [what, changed, next] of [
    ["expression", AT_FIVE, "2027-01-03T05:00"],
    ["time zone", { ...AT_TWO, timeZone: "America/New_York" }, "2027-01-03T07:00"]
  ]) {
    test(`starts from now with a new ${what}`, function* ({ visit, ticks }) {
      yield* visit("2027-01-01T12:00", AT_TWO)
      yield* visit("2027-01-02T02:00", AT_TWO)
      yield* visit("2027-01-02T12:00", changed)
      yield* visit("2027-01-03T12:00", changed)
      expect(yield* ticks).toEqual(["2027-01-02T02:00", next])
    })
  }

  test("starts from now when it is changed back", function* ({ visit, ticks }) {
    yield* visit("2027-01-01T12:00", { ...AT_TWO, missed: "all" })
    yield* visit("2027-01-01T13:00", { cron: "0 0 1 1 *" })
    yield* visit("2027-02-01T12:00", { ...AT_TWO, missed: "all" })
    expect(yield* ticks).toEqual([])
  })

  test("keeps its missed ticks when only the spelling changes", function* ({ visit, ticks }) {
    yield* visit("2027-01-01T12:00", { cron: "0 0 * * *" })
    yield* visit("2027-01-02T12:00", { cron: "@daily", timeZone: "UTC" })
    expect(yield* ticks).toEqual(["2027-01-02T00:00"])
  })

  test("follows both expressions while both are deployed, and then the new one", function* (world) {
    const { start, visit, setTime, ticks, warnings } = world
    const [before, after] = ["*/20 * * * *", "*/30 * * * *"].map((cron) => ({ cron, missed: "all" }))
    yield* setTime("2027-01-01T00:05")
    const stopOld = yield* start(before)
    yield* setTime("2027-01-01T00:35")
    const stopNew = yield* start(after)
    for (const time of ["00:40", "01:00", "01:20", "01:30", "01:40"]) yield* setTime(`2027-01-01T${time}`)
    yield* Effect.all([stopOld, stopNew])
    yield* visit("2027-01-01T02:45", after)
    const times = ["00:20", "00:40", "01:00", "01:20", "01:30", "01:40", "02:00", "02:30"]
    expect(yield* ticks).toEqual(times.map((time) => `2027-01-01T${time}`))
    expect(warnings).toEqual([expect.stringMatching(/"s".*\*\/30.*\*\/20/)])
  })

  test("goes on under the old workers when the new ones are withdrawn", function* ({ start, visit, setTime, ticks }) {
    const old = { ...AT_TWO, missed: "all" }
    yield* setTime("2027-01-01T03:00")
    const stop = yield* start(old)
    yield* visit("2027-01-01T04:00", AT_FIVE)
    yield* setTime("2027-01-02T02:00")
    yield* stop
    yield* visit("2027-01-03T12:00", old)
    expect(yield* ticks).toEqual(["2027-01-02T02:00", "2027-01-03T02:00"])
  })
})

describe("a mark that names no expression", () => {
  const writeMarks = (times) =>
    Effect.flatMap(EventStore, (store) => {
      const index = { status: "open", open: true, held: false, dueAt: null, leaseUntil: null, owner: null }
      const identity = { kind: "schedule", name: "s", parent: null, root: "schedule/s", createdAt: 0 }
      return store.append({
        streamId: "schedule/s",
        incarnation: "1",
        expect: { _tag: "New", header: { ...identity, ...index, route: "schedule" } },
        records: times.map((time) => JSON.stringify({ _tag: "ScheduleAdvanced", upTo: at(time), at: at(time), v: 1 })),
        now: 0
      })
    })

  for (const [what, marks, schedule, expected] of [
    ["holds when it is a tick", ["2027-01-01T12:00", "2027-01-02T02:00"], AT_TWO, ["2027-01-03T02:00"]],
    ["holds when no tick has come yet", ["2027-01-02T12:00"], AT_TWO, ["2027-01-03T02:00"]],
    ["shows a change when it is no tick", ["2027-01-01T12:00", "2027-01-03T02:00"], AT_FIVE, []]
  ]) {
    test(what, function* ({ visit, ticks }) {
      yield* writeMarks(marks)
      yield* visit("2027-01-03T12:00", schedule)
      expect(yield* ticks).toEqual(expected)
    })
  }

  test("gains one at the first look", function* ({ visit, ticks }) {
    yield* writeMarks(["2027-01-01T12:00", "2027-01-02T02:00"])
    yield* visit("2027-01-02T03:00", AT_TWO)
    yield* visit("2027-01-02T12:00", { cron: "0 2,5 * * *" })
    expect(yield* ticks).toEqual([])
  })
})

describe("a wrong clock", () => {
  test("that was ahead is reported, and the schedule goes on", function* ({ visit, ticks, warnings }) {
    yield* visit("2027-01-01T12:00", AT_TWO)
    yield* visit("2028-01-01T12:00", AT_TWO)
    yield* visit("2027-01-01T13:00", AT_TWO)
    yield* visit("2027-01-02T12:00", AT_TWO)
    expect(yield* ticks).toEqual(["2027-01-02T02:00", "2028-01-01T02:00"])
    expect(warnings).toEqual([expect.stringMatching(/"s".*2028-01-01T02:00.*clock/)])
  })

  test("that is put right under a worker does not silence it", function* ({ start, setTime, ticks }) {
    yield* setTime("2028-01-01T12:00")
    yield* start(AT_TWO)
    yield* setTime("2027-01-01T12:00")
    yield* setTime("2027-01-02T02:00")
    expect(yield* ticks).toEqual(["2027-01-02T02:00"])
  })

  test("that was behind makes nobody repeat the ticks since", function* ({ visit, ticks }) {
    const schedule = { ...AT_TWO, missed: "all" }
    yield* visit("2027-01-01T12:00", schedule)
    yield* visit("2026-12-01T12:00", schedule)
    yield* visit("2027-01-03T12:00", schedule)
    expect(yield* ticks).toEqual(["2027-01-02T02:00", "2027-01-03T02:00"])
  })

  test("that queued a tick's run early leaves it to run at the tick", function* ({ start, visit, setTime, poll }) {
    const { engine, query } = yield* ports
    const runId = "s@2027-01-02T02:00:00.000Z"
    yield* visit("2027-01-01T12:00", AT_TWO)
    yield* setTime("2028-01-01T12:00")
    yield* engine.submit(Report, undefined, { runId, detach: true })
    yield* setTime("2027-01-02T02:00")
    yield* start(AT_TWO)
    yield* poll
    yield* eventually(Effect.map(query.get(runId), ({ status }) => status === "completed"))
  })
})

test("a tick whose run has ended with another type of output holds up no later one", function* ({ visit, ticks }) {
  const { engine } = yield* ports
  const workflow = Workflow.declare({ name: "report", version: "2", output: Schema.Date })
  const schedule = { ...AT_TWO, workflow, missed: "all" }
  yield* visit("2027-01-01T12:00", schedule)
  yield* engine.submit(Report, undefined, { runId: "s@2027-01-02T02:00:00.000Z" })
  yield* visit("2027-01-03T12:00", schedule)
  expect(yield* ticks).toEqual(["2027-01-02T02:00", "2027-01-03T02:00"])
})

test("a schedule with a wildcard hour has no gap as the clocks go back", function* ({ visit, ticks }) {
  const schedule = { cron: "*/30 * * * *", timeZone: "Europe/Berlin", missed: "all" }
  yield* visit("2026-10-25T00:10", schedule)
  yield* visit("2026-10-25T02:10", schedule)
  expect(yield* ticks).toEqual(["00:30", "01:00", "01:30", "02:00"].map((time) => `2026-10-25T${time}`))
})
