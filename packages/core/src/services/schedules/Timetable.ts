/**
 * The instants at which a cron expression ticks in a time zone. Effect's `Cron` only matches wall-clock times here, in
 * UTC: with a zone of its own it loses ticks, or answers with past ones, around a change of the clocks.
 */
import * as Cron from "effect/Cron"
import * as DateTime from "effect/DateTime"
import * as Either from "effect/Either"
import * as Option from "effect/Option"

export interface Timetable {
  /** As they were given. */
  readonly cron: string
  readonly timeZone: string
  readonly wallClock: Cron.Cron
  readonly zone: DateTime.TimeZone
  /** Whether a time that the clocks show twice ticks twice. */
  readonly ticksTwice: boolean
  /** Whether a time that the clocks skip ticks after the jump instead. */
  readonly ticksLate: boolean
}

const NICKNAMES = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"]
])

const DAY_MS = 86_400_000

/** The error says what is wrong. */
export const parseTimetable = (cron: string, timeZone: string): Either.Either<Timetable, string> =>
  Either.gen(function* () {
    if (typeof cron !== "string") return yield* Either.left('`cron` must be a text, such as "0 2 * * *"')
    const quoted = JSON.stringify(cron)
    const fields = NICKNAMES.get(cron.trim().toLowerCase()) ?? cron.trim()
    if (fields.startsWith("@")) yield* Either.left(`${quoted} is none of ${[...NICKNAMES.keys()].join(", ")}`)
    const zone = yield* Either.fromOption(
      typeof timeZone === "string" ? DateTime.zoneFromString(timeZone) : Option.none(),
      () => `${JSON.stringify(timeZone)} is not a time zone, such as "Europe/Berlin"`
    )
    const wallClock = yield* Either.mapLeft(Cron.parse(fields, "UTC"), ({ message }) => `${message} in ${quoted}`)
    yield* Either.try({ try: () => Cron.next(wallClock, 0), catch: () => `${quoted} never comes` })
    // `Cron` keeps a plain `*` as an empty set.
    const isEveryHour = wallClock.hours.size === 0 || wallClock.hours.size === 24
    const hasWildcardHour = fields.split(/\s+/).at(-4)?.startsWith("*") === true
    return { cron, timeZone, wallClock, zone, ticksTwice: isEveryHour || hasWildcardHour, ticksLate: !isEveryHour }
  })

/** Whatever their spelling. */
export const isSameTimetable = (a: Timetable, b: Timetable): boolean =>
  Cron.equals(a.wallClock, b.wallClock) && DateTime.zoneToString(a.zone) === DateTime.zoneToString(b.zone)

/** The first instant from `low` to `high` for which `holds` is true, given that it stays true from there on. */
const bisect = (low: number, high: number, holds: (time: number) => boolean): number => {
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    if (holds(middle)) high = middle
    else low = middle + 1
  }
  return low
}

/** The zone's offsets a day before and a day after `time`, and when the one gives way to the other. */
const offsetsAround = (timeZone: DateTime.TimeZone, time: number) => {
  const offsetAt = (instant: number) => DateTime.zonedOffset(DateTime.unsafeMakeZoned(instant, { timeZone }))
  const [from, to] = [time - DAY_MS, time + DAY_MS]
  const [before, after] = [offsetAt(from), offsetAt(to)]
  return { before, after, change: before === after ? from : bisect(from, to, (at) => offsetAt(at) !== before) }
}

/** The first tick after `time`. */
export const tickAfter = (timetable: Timetable, time: number): number => {
  const { wallClock, zone, ticksTwice, ticksLate } = timetable
  const matchAfter = (instant: number, offset: number) => +Cron.next(wallClock, instant + offset) - offset
  const { before, after, change } = offsetsAround(zone, time)
  const oldOffsetEnds = change + (ticksLate ? Math.max(0, after - before) : 0)
  const newOffsetBegins = change + (ticksTwice ? 0 : Math.max(0, before - after))
  const byOldOffset = matchAfter(time, before)
  const byNewOffset = matchAfter(Math.max(time, newOffsetBegins - 1), after)
  const tick = Math.min(byOldOffset < oldOffsetEnds ? byOldOffset : Infinity, byNewOffset)
  // Further off, the offset may be another, though by less than a day. So look again from a day before.
  return tick <= time + DAY_MS ? tick : tickAfter(timetable, Math.max(time + DAY_MS, tick - DAY_MS))
}

/** The last tick at or before `time`, given the tick `earlier`, which is one of those. */
export const lastTickBy = (timetable: Timetable, earlier: number, time: number): number =>
  bisect(earlier, time, (instant) => tickAfter(timetable, instant) > time)

export const isTick = (timetable: Timetable, time: number): boolean => tickAfter(timetable, time - 1) === time
