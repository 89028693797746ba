import { Either } from "effect"
import { describe, expect, it } from "vitest"
import { ticksToStart } from "../src/services/schedules/Ticks.ts"
import { parseTimetable, tickAfter } from "../src/services/schedules/Timetable.ts"

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const parse = (cron, zone = "UTC") => Either.getOrThrow(parseTimetable(cron, zone))
const at = (time) => Date.parse(`${time}Z`)
const shown = (times) => times.map((time) => new Date(time).toISOString().slice(0, 16))

const between = (timetable, from, to) => {
  const ticks = []
  for (let tick = tickAfter(timetable, from); tick <= to; tick = tickAfter(timetable, tick)) ticks.push(tick)
  return ticks
}

const CHANGES = [
  ["Europe/Berlin", "2026-03-29T01:00", "2026-10-25T01:00"],
  ["America/New_York", "2026-03-08T07:00", "2026-11-01T06:00"],
  // By half an hour, at midnight, at a quarter to the hour, and by two hours.
  ["Australia/Lord_Howe", "2025-10-04T15:30", "2025-04-05T15:00"],
  ["America/Santiago", "2024-09-08T04:00", "2024-04-07T03:00"],
  ["Pacific/Chatham", "2025-09-27T14:00", "2025-04-05T14:00"],
  ["Antarctica/Troll", "2025-03-30T01:00", "2025-10-26T01:00"]
].flatMap(([zone, forward, back]) => [
  [zone, "forward", at(forward)],
  [zone, "back", at(back)]
])

describe.each(CHANGES)("as the clocks of %s go %s", (timeZone, direction, change) => {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" })
  const wallClock = (time) => at(format.format(time).replace(" ", "T"))
  const [from, to] = [change - 5 * HOUR, change + 5 * HOUR]
  const instants = Array.from({ length: (to - from) / (5 * MINUTE) }, (_, n) => from + (n + 1) * 5 * MINUTE)

  it("a wildcard hour ticks whenever the clocks show a matching minute", () => {
    expect(Math.sign(wallClock(to) - wallClock(from) - (to - from))).toBe(direction === "forward" ? 1 : -1)
    for (const [cron, minutes] of [
      ["*/30 * * * *", [0, 30]],
      ["@hourly", [0]],
      ["0 10,50 0-23 * * *", [10, 50]]
    ]) {
      const expected = instants.filter((time) => minutes.includes(new Date(wallClock(time)).getUTCMinutes()))
      expect(shown(between(parse(cron, timeZone), from, to))).toEqual(shown(expected))
    }
  })

  it("a fixed time ticks once a day: on its first pass, or as much later as the clocks skipped", () => {
    const offsetBefore = wallClock(from) - from
    for (let wall = from + offsetBefore + 3 * HOUR; wall < to + offsetBefore - 2 * HOUR; wall += 15 * MINUTE) {
      const timetable = parse(`${new Date(wall).getUTCMinutes()} ${new Date(wall).getUTCHours()} * * *`, timeZone)
      const expected = instants.find((time) => wallClock(time) === wall) ?? wall - offsetBefore
      for (const start of [expected - 20 * HOUR, expected - 1]) expect(tickAfter(timetable, start)).toBe(expected)
      for (const start of [expected, expected + 25 * MINUTE])
        expect(wallClock(tickAfter(timetable, start))).toBe(wall + DAY)
    }
  })
})

it("keeps every other hour no more than two hours apart", () => {
  const timetable = parse("0 */2 * * *", "Europe/Berlin")
  const hours = (day) =>
    between(timetable, at(`${day}T00:00`) - 3 * HOUR, at(`${day}T03:00`)).map((tick) => new Date(tick).getUTCHours())
  expect(hours("2026-03-29")).toEqual([23, 1, 2])
  expect(hours("2026-10-25")).toEqual([22, 0, 1, 3])
})

it.each([
  ["30 2 29 3 *", "2025-07-01T00:00", "2026-03-29T01:30"],
  ["30 2 25 10 *", "2026-01-01T00:00", "2026-10-25T00:30"],
  ["0 12 1 7 *", "2026-01-01T00:00", "2026-07-01T10:00"],
  ["0 0 29 2 *", "2026-07-01T00:00", "2028-02-28T23:00"]
])("finds the tick of %s from months before", (cron, from, tick) => {
  expect(tickAfter(parse(cron, "Europe/Berlin"), at(from))).toBe(at(tick))
})

it.each([
  ["@hourly", "2027-03-10T13:00"],
  ["@daily", "2027-03-11T00:00"],
  [" @Midnight ", "2027-03-11T00:00"],
  ["@weekly", "2027-03-14T00:00"],
  ["@monthly", "2027-04-01T00:00"],
  ["@yearly", "2028-01-01T00:00"],
  ["@annually", "2028-01-01T00:00"]
])("takes %s", (cron, tick) => expect(tickAfter(parse(cron), at("2027-03-10T12:00"))).toBe(at(tick)))

describe("after downtime", () => {
  it.each([
    [undefined, [3]],
    ["all", [1, 2, 3]],
    ["none", []]
  ])("missed: %s starts the ticks %j", (missed, hours) => {
    expect(ticksToStart(parse("0 * * * *"), missed, 0, 3.5 * HOUR)).toEqual(hours.map((hour) => hour * HOUR))
  })

  it.each([
    ["30 2 * * *", "2026-03-08T15:00", "2026-03-08T07:30"],
    ["30 1 * * *", "2026-11-01T06:40", "2026-11-01T05:30"],
    ["*/30 * * * *", "2026-11-01T06:10", "2026-11-01T06:00"]
  ])("the latest tick of %s is found across a change of the clocks", (cron, now, tick) => {
    const timetable = parse(cron, "America/New_York")
    expect(shown(ticksToStart(timetable, "latest", at("2025-01-01T07:30"), at(now)))).toEqual([tick])
  })
})
