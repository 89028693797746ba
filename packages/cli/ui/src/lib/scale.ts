/** Maps times to the width of the waterfall. */
import type { Axis, Interval } from "../../../src/inspector/Protocol.ts"
import { duration, timeOfDay } from "./format.ts"

export interface Scale {
  /** From 0 to 1. */
  readonly x: (time: number) => number
  /** The idle stretches in view, which are not drawn to scale. */
  readonly folds: ReadonlyArray<Interval & { readonly label: string }>
  readonly ticks: ReadonlyArray<{ readonly x: number; readonly label: string }>
}

const STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000)
)
const DAY_MS = 86_400_000

const clamp = (value: number, min: number, max: number): number => Math.min(max, Math.max(min, value))

/** `room` is the share of the width that a tick's label needs. */
export const makeScale = (axis: Axis, view: Interval, room: number): Scale => {
  const folded = (time: number): number =>
    axis.idle.reduce(
      (left, { from, to }) => left - (clamp(time, from, to) - from) * (1 - axis.idleMs / (to - from)),
      time
    )
  const start = folded(view.from)
  const width = Math.max(1, folded(view.to) - start)
  const x = (time: number): number => clamp((folded(time) - start) / width, 0, 1)

  const idle = axis.idle.filter(({ from, to }) => to > view.from && from < view.to)
  const step = STEPS_MS.find((step) => step >= width * room) ?? Math.ceil((width * room) / DAY_MS) * DAY_MS
  const ticks: Array<Scale["ticks"][number]> = []
  // Each stretch counts from its own start: after a long wait, the time since the run's would read the same throughout.
  for (const [index, from] of [view.from, ...idle.map(({ to }) => to)].entries()) {
    const end = idle[index]?.from ?? view.to
    for (let time = from; time < end && x(end) - x(time) >= room * 0.85; time += step) {
      ticks.push({ x: x(time), label: time === from ? timeOfDay(time) : `+${duration(time - from)}` })
    }
  }
  return { x, ticks, folds: idle.map(({ from, to }) => ({ from: x(from), to: x(to), label: duration(to - from) })) }
}
