/**
 * The progress of a schedule that workers were given, and what a worker makes of it. A mark holds only for the timetable
 * that it names. It belongs to the timetable of the worker that started last, so workers that are about to be replaced leave it alone.
 */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { recordDecoder } from "../../kernel/log/Record.ts"
import type { EventStoreService } from "../../store/EventStore.ts"
import { type SideEvent, SideLog, tagged } from "../../store/SideLog.ts"
import type { ScheduleTick } from "../ports/Schedules.ts"
import { isInFuture, isNews, ON_TIME_MS, runningAfter, TickSchema } from "./Ticks.ts"
import { isSameTimetable, isTick, parseTimetable, tickAfter, type Timetable } from "./Timetable.ts"

const ScheduleAdvanced = tagged("ScheduleAdvanced", {
  /** The ticks up to this time have been dealt with. */
  upTo: Schema.Number,
  /** The first release recorded neither. */
  cron: Schema.optional(Schema.String),
  timeZone: Schema.optional(Schema.String),
  /**
   * A later `upTo` that a worker took back, since by its clock that time had not come. Either clock may have been the
   * wrong one, so it holds again for a worker whose clock has reached it.
   */
  takenBack: Schema.optional(Schema.Number),
  /** The schedule's runs that may still be open. */
  running: Schema.optional(Schema.Array(Schema.String)),
  /** The time of a tick that is to start a run, and may not have yet. */
  starting: Schema.optional(Schema.Number),
  /** Present on the mark that a tick made. */
  tick: Schema.optional(TickSchema)
})

export type NewMark = typeof ScheduleAdvanced.Type
export type Mark = SideEvent<NewMark>

export const SCHEDULE_KIND = "schedule"

export const decodeMark = recordDecoder<Mark>([ScheduleAdvanced])

export const scheduleLog = (store: EventStoreService) =>
  new SideLog<NewMark, Mark | undefined>(
    store,
    SCHEDULE_KIND,
    [ScheduleAdvanced],
    undefined,
    (_, mark) => mark,
    "latest"
  )

const timetableOf = ({ cron, timeZone }: Mark): Timetable | undefined =>
  cron === undefined || timeZone === undefined ? undefined : Either.getOrUndefined(parseTimetable(cron, timeZone))

/** Every mark but a schedule's first is one of its ticks, which gives away most changes even if it names no timetable. */
export const isMarkOf = (mark: Mark, timetable: Timetable): boolean => {
  const named = timetableOf(mark)
  return named ? isSameTimetable(named, timetable) : mark.position === 1 || isTick(timetable, mark.upTo)
}

/** The time up to which the mark vouches for this timetable's ticks, if it does at all. */
export const progressBy = (mark: Mark | undefined, timetable: Timetable, now: number): number | undefined => {
  if (mark === undefined || isInFuture(mark.upTo, now) || !isMarkOf(mark, timetable)) return undefined
  return mark.takenBack !== undefined && mark.takenBack <= now ? mark.takenBack : mark.upTo
}

/** The tick that the mark has as `starting`, unless that is by another timetable or a wrong clock. */
export const startingBy = (mark: Mark | undefined, timetable: Timetable, now: number): number | undefined =>
  mark?.starting === undefined || isInFuture(mark.starting, now) || progressBy(mark, timetable, now) === undefined
    ? undefined
    : mark.starting

const markAt = (last: Mark | undefined, { cron, timeZone }: Timetable, upTo: number, now: number): NewMark => {
  const later = last && isInFuture(last.upTo, now) ? last.upTo : last?.takenBack
  const takenBack = later !== undefined && later > upTo ? later : undefined
  return { _tag: "ScheduleAdvanced", upTo, cron, timeZone, takenBack, running: last?.running }
}

/** What a worker records as it starts. A timetable that the mark does not vouch for begins now. */
export const markOnStart = (last: Mark | undefined, timetable: Timetable, now: number): NewMark | undefined => {
  const progress = progressBy(last, timetable, now)
  return progress !== undefined && last?.cron !== undefined ? undefined : markAt(last, timetable, progress ?? now, now)
}

/** Another timetable keeps the mark for as long as some worker starts its ticks. */
const isKeptByAnother = (mark: Mark, now: number): boolean => {
  const named = timetableOf(mark)
  return named !== undefined && !isInFuture(mark.upTo, now) && tickAfter(named, mark.upTo) >= now - ON_TIME_MS
}

/** Whether a worker that has seen the runs `ended` end may start a tick's run, and what it records first. */
export const reservation = (
  last: Mark | undefined,
  timetable: Timetable,
  { at, ended }: { readonly at: number; readonly ended: ReadonlyArray<string> },
  now: number
): { readonly mayStart: boolean; readonly mark?: NewMark } => {
  const [progress, starting] = [progressBy(last, timetable, now), startingBy(last, timetable, now)]
  if (progress === undefined || starting === at) return { mayStart: true }
  const hasMovedOn = progress >= at || starting !== undefined || last?.running?.some((runId) => !ended.includes(runId))
  if (hasMovedOn) return { mayStart: false }
  return { mayStart: true, mark: { ...markAt(last, timetable, progress, now), starting: at } }
}

/** What a worker records once it has taken a tick. */
export const markOnTick = (
  last: Mark | undefined,
  timetable: Timetable,
  tick: ScheduleTick,
  now: number
): NewMark | undefined => {
  const progress = progressBy(last, timetable, now)
  const stays =
    progress === undefined
      ? last !== undefined && isKeptByAnother(last, now)
      : !isNews(tick, progress, startingBy(last, timetable, now))
  const running = runningAfter(tick, last?.running ?? [])
  return stays ? undefined : { ...markAt(last, timetable, tick.at, now), running, tick }
}
