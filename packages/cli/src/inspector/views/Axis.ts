/** The waterfall's time axis. Drawn to scale, a wait of two days would leave no room for steps of a few milliseconds. */
import type { RunEvent } from "@runfold/core"
import type { Axis, Interval } from "../Protocol.ts"

const MAX_FOLDS = 24
/** The most that one idle stretch, and all of them, take up beside the time in which the run had an owner. */
const ONE_SHARE = 0.3
const ALL_SHARE = 0.9
const MIN_IDLE_MS = 10

const ENDINGS: ReadonlyArray<RunEvent["_tag"]> = ["RunCompleted", "RunFailed", "RunCancelled", "RunTerminated"]
const LEAVES_NO_OWNER = new Set([
  ...ENDINGS,
  "RunCreated",
  "TurnReleased",
  "RunPaused",
  "RunBlocked",
  "RunContinued",
  "RunForked",
  "RunImported"
])

const length = ({ from, to }: Interval): number => to - from

/** The stretches with no owner, and those before a takeover, in which the owner was gone. */
const idleStretches = (events: ReadonlyArray<RunEvent>, end: number): Array<Interval> => {
  const stretches: Array<Interval> = []
  let since: number | undefined
  // Writers' clocks differ, and the axis must not run backwards.
  let clock = -Infinity
  for (const event of events) {
    const before = clock
    clock = Math.max(clock, event.at)
    if (event._tag === "TurnStarted") {
      stretches.push({ from: since ?? before, to: clock })
      since = undefined
    } else if (LEAVES_NO_OWNER.has(event._tag)) since ??= clock
  }
  return since === undefined ? stretches : [...stretches, { from: since, to: end }]
}

const hasEnded = (events: ReadonlyArray<RunEvent>): boolean => {
  const last = events.findLast(({ _tag }) => _tag === "RunReopened" || ENDINGS.includes(_tag))
  return last !== undefined && last._tag !== "RunReopened"
}

/** The axis of an open run reaches to `now`. */
export const axisOf = (events: ReadonlyArray<RunEvent>, now: number): Axis => {
  const from = events[0]?.at ?? 0
  const to = events.reduce(
    (latest, event) => Math.max(latest, event.at),
    Math.max(from + 1, hasEnded(events) ? from : now)
  )
  const stretches = idleStretches(events, to).sort((a, b) => length(b) - length(a))
  const busy = stretches.reduce((left, stretch) => left - length(stretch), to - from)
  const long = stretches.filter((stretch) => length(stretch) > busy * ONE_SHARE).length
  const unfolded = stretches[MAX_FOLDS]
  const idleMs = Math.max(MIN_IDLE_MS, busy * Math.min(ONE_SHARE, ALL_SHARE / long), unfolded ? length(unfolded) : 0)
  const idle = stretches.filter((stretch) => length(stretch) > 2 * idleMs).sort((a, b) => a.from - b.from)
  return { from, to, idle, idleMs }
}
