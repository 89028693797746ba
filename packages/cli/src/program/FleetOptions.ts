/** The flags that select runs, and those that a new run takes. */
import type { Labels, Priority, RunCriteria, RunStatus } from "@runfold/core"
import { type Command, InvalidArgumentError, Option } from "commander"
import { parseDuration } from "../terminal/Time.ts"
import { duration, STATUSES, wholeNumber, word } from "./Options.ts"

const label = (text: string, earlier: Labels = {}): Labels => {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? []
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Give KEY=VALUE, such as customer=acme.")
  if (Object.hasOwn(earlier, key) && earlier[key] !== value)
    throw new InvalidArgumentError("A run has one value for each key.")
  return { ...earlier, [key]: value }
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i

/** A time with no offset is in UTC, as every time that the command prints is. */
const parseTime = (text: string): number => {
  const [, day = "", time = "00:00", offset = "Z"] = ISO_TIME.exec(text) ?? []
  // `Date` would take 30 February for a day in March.
  return new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${time}${offset.toUpperCase()}`) : NaN
}

/** A duration stands for that long ago, or that long from now. */
const time = (direction: "ago" | "from now") => (text: string) => {
  const ms = parseDuration(text.trim())
  const at = ms === undefined ? parseTime(text.trim()) : Date.now() + (direction === "ago" ? -ms : ms)
  if (!Number.isNaN(at)) return at
  throw new InvalidArgumentError(
    `Give a time such as 2027-03-01 or 2027-03-01T09:30Z, or how long ${direction}, such as 2h.`
  )
}

export interface FilterFlags {
  readonly status?: ReadonlyArray<RunStatus>
  readonly workflow?: string
  readonly label?: Labels
  readonly createdAfter?: number
  readonly createdBefore?: number
  readonly blocked?: boolean
  readonly idPrefix?: string
  readonly children?: boolean
}

export const withFilterFlags = (command: Command): Command =>
  command
    .addOption(new Option("--status <status...>", "only runs with one of these").choices(STATUSES))
    .option("--workflow <name>", "only runs of this workflow", word)
    .option("--label <key=value>", "only runs with this label, sub-runs too; may be repeated", label)
    .option("--created-after <time>", "only runs from this time on, such as 2027-03-01 or 2h (ago)", time("ago"))
    .option("--created-before <time>", "only runs from before this time", time("ago"))
    .option("--blocked", "only runs whose code does not fit their history, sub-runs too")
    .option("--id-prefix <text>", "only runs whose id starts so", word)
    .option("--children", "sub-runs too")

/** A sub-run has only the labels that it was given, and is blocked by itself, so whoever asks for either means it too. */
export const criteriaOf = (flags: FilterFlags): RunCriteria => {
  const { status, workflow, label: labels, createdAfter, createdBefore, blocked, idPrefix, children } = flags
  const parentRunId = children || labels || blocked ? undefined : null
  return { status, workflow, labels, createdAfter, createdBefore, blocked, idPrefix, parentRunId }
}

export const selectsRuns = (flags: FilterFlags): boolean =>
  Object.values(criteriaOf(flags)).some((value) => value !== undefined && value !== null)

export interface BulkFlags extends FilterFlags {
  readonly yes?: boolean
  readonly dryRun?: boolean
  readonly reason?: string
}

export const withBulkFlags = (command: Command): Command =>
  withFilterFlags(command.optionsGroup("With no id, for many runs at once:"))
    .option("--dry-run", "only show which runs it would change")
    .option("-y, --yes", "do not ask first")

export interface StartFlags {
  readonly label?: Labels
  readonly timeout?: number
  readonly priority?: Priority
}

export const withStartFlags = (command: Command): Command =>
  command
    .option("--label <key=value>", "a label to find the run by; may be repeated", label)
    .option("--timeout <duration>", "cancel the run if it is still open after this long, such as 2h", duration)
    .option(
      "--priority <n>",
      "which due runs workers take first: 1 to 5, from first to last (default: 3)",
      wholeNumber(1, 5)
    )

export const startOptionsOf = ({ label: labels, timeout, priority }: StartFlags) => ({ labels, timeout, priority })

export const startAtFlag = (): Option =>
  new Option("--start-at <time>", "only queue the run, for this time, such as 2027-03-01T09:30Z or 2h (from now)")
    .argParser(time("from now"))
    .implies({ detach: true })
