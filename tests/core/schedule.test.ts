import { describe, expect, it } from "@effect/vitest"
import { Cron, Effect } from "effect"
import { startTicks } from "../../packages/core/src/worker/Schedule.ts"

/** One look at a schedule in New York, whose last tick was at `after`. */
const look = (cron, missed, after, now) => {
  const started = []
  const engine = { submit: (_workflow, _input, { runId }) => Effect.sync(() => started.push(runId.slice(2, 18))) }
  const queue = { scheduledUpTo: () => Effect.succeed(Date.parse(`${after}Z`)), advanceSchedule: () => Effect.void }
  const parsed = Cron.unsafeParse(cron, "America/New_York")
  const schedule = { name: "s", cron, missed, workflow: "w" }
  const next = Effect.runSync(startTicks(engine, queue, schedule, parsed, Date.parse(`${now}Z`)))
  return { started, next: new Date(next).toISOString().slice(0, 16) }
}

describe.each(["latest", "all", "none"])("when the clocks change, a schedule with missed: %s", (missed) => {
  it("neither starts a tick again nor spins in the hour that repeats", () => {
    expect(look("30 1 * * *", missed, "2026-11-01T05:30", "2026-11-01T06:10")).toEqual({
      started: [],
      next: "2026-11-02T06:30"
    })
  })

  it("starts a tick of the hour that is skipped an hour later, and not before", () => {
    const at = (now) => look("30 2 * * *", missed, "2026-03-07T07:30", now)
    expect(at("2026-03-08T07:10")).toEqual({ started: [], next: "2026-03-08T07:30" })
    expect(at("2026-03-08T07:30")).toEqual({ started: ["2026-03-08T07:30"], next: "2026-03-09T06:30" })
  })
})

it("finds the latest missed tick across a change of the clocks", () => {
  expect(look("30 2 * * *", "latest", "2025-01-01T07:30", "2026-03-08T15:00")).toEqual({
    started: ["2026-03-08T07:30"],
    next: "2026-03-09T06:30"
  })
  expect(look("*/30 * * * *", "latest", "2026-10-01T00:00", "2026-11-01T06:10")).toEqual({
    started: ["2026-11-01T05:30"],
    next: "2026-11-01T07:00"
  })
})
