/** Cron schedules. A tick's run id follows from the schedule and the time, so any number of workers start one run. */
import * as Cron from "effect/Cron"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Declaration } from "../authoring/Workflow.ts"
import { InvalidInput } from "../Errors.ts"
import { checkName, defaultLimits } from "../Limits.ts"
import type { WorkflowEngineService } from "../ports/WorkflowEngine.ts"
import type { RunQueueService } from "./RunQueue.ts"

export interface Schedule {
  /** The schedule's identity in the store. Its runs have the id `NAME@TIME`, with the time in ISO 8601. */
  readonly name: string
  /** Five fields, or six with seconds first. */
  readonly cron: string
  /** An IANA name. Default UTC, so that workers on different machines agree. */
  readonly timeZone?: string | undefined
  readonly workflow: Omit<Declaration<any, unknown, unknown>, "output" | "error"> | string
  readonly input?: ((tick: Date) => unknown) | undefined
  /** Of the ticks that no worker was up for: start the `latest` (the default), `all` of them, or `none`. */
  readonly missed?: "latest" | "all" | "none" | undefined
}

/** A tick that is no later than this was not missed. */
const ON_TIME_MS = 60_000
/** Bounds one pass over a long downtime. The next pass goes on from there. */
const MAX_TICKS = 100

export const parseSchedule = (schedule: Schedule): Either.Either<Cron.Cron, InvalidInput> => {
  const { name, cron, timeZone = "UTC", missed = "latest" } = schedule
  const invalid = ({ message }: { readonly message: string }) =>
    new InvalidInput({ message: `Schedule ${JSON.stringify(name)}: ${message}` })
  return Either.gen(function* () {
    yield* Either.mapLeft(checkName("its name", name, defaultLimits), invalid)
    if (!["latest", "all", "none"].includes(missed)) {
      yield* Either.left(invalid({ message: `\`missed\` is "latest", "all" or "none", not ${JSON.stringify(missed)}` }))
    }
    const parsed = yield* Either.mapLeft(Cron.parse(cron, timeZone), ({ message }) =>
      invalid({ message: `${message} in ${JSON.stringify(cron)} (${timeZone})` })
    )
    yield* Either.try({
      try: () => Cron.next(parsed, 0),
      catch: () => invalid({ message: `${JSON.stringify(cron)} never comes` })
    })
    return parsed
  })
}

/** In the hour that repeats when clocks go back, `Cron.next` answers with a time of its first pass, which is over. */
const tickAfter = (cron: Cron.Cron, time: number): number => {
  let tick = +Cron.next(cron, time)
  while (tick <= time) tick = +Cron.next(cron, tick)
  return tick
}

/** By bisection, since `Cron.prev` throws, or answers with a later time, around the hour that clocks skip. */
const latestTick = (cron: Cron.Cron, first: number, now: number): number => {
  let latest = first
  for (let end = now; latest < end;) {
    const middle = Math.floor((latest + end) / 2)
    const tick = tickAfter(cron, middle)
    if (tick <= now) latest = tick
    else end = middle
  }
  return latest
}

/** The ticks in `(after, now]` that are to start a run. */
export const ticksToStart = (
  cron: Cron.Cron,
  missed: Schedule["missed"],
  after: number,
  now: number
): Array<number> => {
  const first = tickAfter(cron, after)
  // A tick of the hour that clocks skip is found only from before that hour, so `first` is kept when it is on time.
  let tick = missed === "all" || first > now - ON_TIME_MS ? first : tickAfter(cron, now - ON_TIME_MS)
  const ticks: Array<number> = []
  for (; tick <= now && ticks.length < MAX_TICKS; tick = tickAfter(cron, tick)) ticks.push(tick)
  return ticks.length > 0 || first > now || missed === "none" ? ticks : [latestTick(cron, first, now)]
}

/** Starts what is due, and yields when to look again. A new schedule begins now. */
export const startTicks = (
  engine: WorkflowEngineService,
  queue: RunQueueService,
  schedule: Schedule,
  cron: Cron.Cron,
  now: number
) =>
  Effect.gen(function* () {
    const { name, workflow, input, missed } = schedule
    const after = yield* queue.scheduledUpTo(name)
    if (after === undefined) yield* queue.advanceSchedule(name, now)
    const ticks = ticksToStart(cron, missed, after ?? now, now)
    for (const tick of ticks) {
      const date = new Date(tick)
      const options = { runId: `${name}@${date.toISOString()}`, detach: true }
      // Recorded after the start: a crash in between repeats a submit, which starts nothing new.
      yield* typeof workflow === "string"
        ? engine.submit(workflow, input?.(date), options)
        : engine.submit(workflow, input?.(date), options)
      yield* queue.advanceSchedule(name, tick)
    }
    const next = tickAfter(cron, ticks.at(-1) ?? after ?? now)
    return next > now || missed === "all" ? next : tickAfter(cron, now)
  })
