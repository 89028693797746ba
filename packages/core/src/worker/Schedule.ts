/** The schedules that a worker was given. Their input is code, so each worker that has one follows it by its own clock. */
import * as Effect from "effect/Effect"
import type { ScheduleOptions } from "../services/ports/Schedules.ts"
import type { InputOf, Startable, WorkflowEngineService } from "../services/ports/WorkflowEngine.ts"
import {
  isMarkOf,
  type Mark,
  markOnStart,
  markOnTick,
  progressBy,
  reservation,
  startingBy
} from "../services/schedules/ScheduleMark.ts"
import { isInFuture, MAX_TICKS, runningAfter, ticksToStart, withStarting } from "../services/schedules/Ticks.ts"
import { tickAfter, type Timetable } from "../services/schedules/Timetable.ts"
import type { RunQueueService } from "./RunQueue.ts"

export type Schedule<I = any> = ScheduleOptions & { readonly workflow: Startable<I> | string } & NoInfer<
    InputOf<I, (tick: Date) => I>
  >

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
  schedule: Schedule,
  timetable: Timetable
) => {
  const { name, workflow, input, missed, ...options } = schedule
  /** This worker's own progress, which it goes by while the mark is another timetable's or another clock's. */
  let dealtWith: number | undefined
  /** The same for the runs that it has started. */
  let running: ReadonlyArray<string> = []

  let lastWarning: string | undefined

  const reserve = (at: number) =>
    Effect.suspend(() => {
      let decided: ReturnType<typeof reservation> = { mayStart: false }
      const move = queue.moveMark(
        name,
        (last, now) => (decided = reservation(last, timetable, { at, ended: running }, now)).mark
      )
      return Effect.map(move, () => decided.mayStart)
    })

  /** Yields `false` if the mark has to be read again. */
  const take = (at: number, starting: number | undefined) =>
    Effect.gen(function* () {
      const start = (runId: string) =>
        engine.submit(workflow as string, input?.(new Date(at)), { ...options, runId, detach: true, ifExists: "join" })
      const tick = yield* queue.takeTick({ schedule, at, running, starting, reserve: reserve(at), start })
      if (tick === undefined) return false
      running = runningAfter(tick, running)
      yield* queue.moveMark(name, (last, now) => markOnTick(last, timetable, tick, now))
      dealtWith = Math.max(dealtWith ?? at, at)
      return true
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
      running = [...new Set([...running.slice(0, 1), ...(mark?.running ?? [])])]
      const starting = startingBy(mark, timetable, now)
      for (const at of withStarting(starting, ticks)) if (!(yield* take(at, starting))) return now
      return tickAfter(timetable, ticks.length === MAX_TICKS ? dealtWith : Math.max(after, now))
    })
}
