import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"

export const turns = Metric.counter("runfold_turns", { description: "Turns started" })
export const takeovers = Metric.counter("runfold_takeovers", { description: "Turns that replaced an owner" })
export const endings = Metric.frequency("runfold_run_endings", { description: "Runs ended here, by status" })
export const attempts = Metric.frequency("runfold_step_attempts", { description: "Attempts of steps, by outcome" })
export const attemptDuration = Metric.histogram(
  "runfold_step_duration_ms",
  MetricBoundaries.exponential({ start: 1, factor: 4, count: 12 }),
  "Time in a step's body"
)
