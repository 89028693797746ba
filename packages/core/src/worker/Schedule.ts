/** Cron schedules. A tick's run id follows from the schedule and the time, so any number of workers start one run. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Declaration } from "../authoring/Workflow.ts"
import { InvalidInput } from "../kernel/Errors.ts"
import { checkName, defaultLimits } from "../kernel/Limits.ts"
import type { WorkflowEngineService } from "../services/ports/WorkflowEngine.ts"
import type { RunQueueService } from "./RunQueue.ts"
import { isInFuture, isMarkOf, type Mark, markOnStart, markOnTick, ON_TIME_MS, progressBy } from "./ScheduleMark.ts"
import { lastTickBy, parseTimetable, tickAfter, type Timetable } from "./Timetable.ts"

export interface Schedule {
  /** The schedule's identity in the store. Its runs have the id `NAME@TIME`, with the time in ISO 8601. */
  readonly name: string
  /** Five fields, six with seconds first, or a name such as `@daily`. */
  readonly cron: string
  /** An IANA name. Default UTC, so that workers on different machines agree. */
  readonly timeZone?: string | undefined
  readonly workflow: Omit<Declaration<any, unknown, unknown>, "output" | "error"> | string
  readonly input?: ((tick: Date) => unknown) | undefined
  /** Of the ticks that no worker was up for: start the `latest` (the default), `all` of them, or `none`. */
  readonly missed?: "latest" | "all" | "none" | undefined
}

/** Bounds one pass over a long downtime. The next pass goes on from there. */
const MAX_TICKS = 100

export const parseSchedule = (schedule: Schedule): Either.Either<Timetable, InvalidInput> => {
  const { name, cron, timeZone = "UTC", missed = "latest" } = schedule
  return Either.gen(function* () {
    yield* Either.mapLeft(checkName("its name", name, defaultLimits), ({ message }) => message)
    if (!["latest", "all", "none"].includes(missed)) {
      yield* Either.left(`\`missed\` is "latest", "all" or "none", not ${JSON.stringify(missed)}`)
    }
    return yield* parseTimetable(cron, timeZone)
  }).pipe(Either.mapLeft((why) => new InvalidInput({ message: `Schedule ${JSON.stringify(name)}: ${why}` })))
}

/** The ticks in `(after, now]` that are to start a run. */
export const ticksToStart = (
  timetable: Timetable,
  missed: Schedule["missed"],
  after: number,
  now: number
): Array<number> => {
  const ticks: Array<number> = []
  let tick = tickAfter(timetable, missed === "all" ? after : Math.max(after, now - ON_TIME_MS))
  for (; tick <= now && ticks.length < MAX_TICKS; tick = tickAfter(timetable, tick)) ticks.push(tick)
  if (ticks.length > 0 || missed === "none") return ticks
  const first = tickAfter(timetable, after)
  return first > now ? [] : [lastTickBy(timetable, first, now)]
}

/** What an operator should know of a mark. Another timetable's is no news to a worker that starts: that is a deploy. */
const warningFor = (mark: Mark | undefined, timetable: Timetable, now: number, isStarting: boolean) => {
  if (mark && isInFuture(mark.upTo, now)) {
    const upTo = new Date(mark.upTo).toISOString()
    return `is marked as done up to ${upTo}, which has not come: some worker's clock is or was wrong. It goes on by this one's`
  }
  if (isStarting || mark?.cron === undefined || isMarkOf(mark, timetable)) return undefined
  const [theirs, ours] = [mark, timetable].map(({ cron, timeZone }) => `${JSON.stringify(cron)} (${timeZone})`)
  return `is ${theirs} on another worker and ${ours} on this one. Each starts its own ticks while it is up`
}

/** One worker's hold on a schedule. Each call starts what is due, and yields when to call again. */
export const followSchedule = (
  engine: WorkflowEngineService,
  queue: RunQueueService,
  { name, workflow, input, missed }: Schedule,
  timetable: Timetable
) => {
  /** This worker's own progress, which it goes by while the mark is another timetable's or another clock's. */
  let dealtWith: number | undefined
  let lastWarning: string | undefined

  const start = (tick: number, now: number) =>
    Effect.gen(function* () {
      const date = new Date(tick)
      const options = { runId: `${name}@${date.toISOString()}`, detach: true, ifExists: "join" } as const
      // A submit would fail for a run whose result this worker cannot read, and hold up the ticks after it.
      if (!(yield* queue.bringForward(options.runId))) {
        yield* typeof workflow === "string"
          ? engine.submit(workflow, input?.(date), options)
          : engine.submit(workflow, input?.(date), options)
      }
      // Recorded after the start: a crash in between repeats the tick, which starts nothing new.
      yield* queue.moveMark(name, (last) => markOnTick(last, timetable, tick, now))
      dealtWith = tick
    })

  return (now: number) =>
    Effect.gen(function* () {
      const mark = yield* queue.markOf(name)
      const own = dealtWith !== undefined && !isInFuture(dealtWith, now) ? dealtWith : undefined
      const warning = warningFor(mark, timetable, now, own === undefined)
      if (warning && warning !== lastWarning) yield* Effect.logWarning(`Schedule ${JSON.stringify(name)} ${warning}`)
      lastWarning = warning
      if (own === undefined) yield* queue.moveMark(name, (last) => markOnStart(last, timetable, now))
      const known = [progressBy(mark, timetable, now), own].filter((time) => time !== undefined)
      const after = (dealtWith = known.length > 0 ? Math.max(...known) : now)
      const ticks = ticksToStart(timetable, missed, after, now)
      for (const tick of ticks) yield* start(tick, now)
      return tickAfter(timetable, ticks.length === MAX_TICKS ? dealtWith : Math.max(after, now))
    })
}
