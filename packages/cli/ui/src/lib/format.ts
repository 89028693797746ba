/** Times, counts and users' text as the page writes them. */

export { block as visible } from "../../../src/terminal/Text.ts"
export { duration } from "../../../src/terminal/Time.ts"

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000]
] as const
const relativeFormat = new Intl.RelativeTimeFormat("en", { style: "short" })

export const ago = (time: number): string => {
  const ms = Date.now() - time
  const unit = UNITS.find(([, size]) => ms >= size)
  return unit ? relativeFormat.format(-Math.floor(ms / unit[1]), unit[0]) : "just now"
}

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const
const clockFormat = new Intl.DateTimeFormat(undefined, { ...CLOCK, fractionalSecondDigits: 3 })
const timeFormat = new Intl.DateTimeFormat(undefined, CLOCK)
const dateFormat = new Intl.DateTimeFormat(undefined, { year: "numeric", month: "short", day: "numeric", ...CLOCK })

export const clock = (time: number): string => clockFormat.format(time)
export const timeOfDay = (time: number): string => timeFormat.format(time)
export const dateTime = (time: number): string => dateFormat.format(time)
export const number = (value: number): string => value.toLocaleString("en")
export const percent = (fraction: number): string => `${(fraction * 100).toFixed(3)}%`
