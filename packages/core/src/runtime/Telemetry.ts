/** The engine's spans, log annotations and metrics. Their names are public. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as Tracer from "effect/Tracer"
import type { RunState, RunStatus } from "../kernel/log/RunState.ts"
import type { AttemptResult } from "../kernel/turn/Requests.ts"

const turns = Metric.counter("runfold_turns", { description: "Turns started" })
const takeovers = Metric.counter("runfold_takeovers", { description: "Turns that replaced an owner" })
const endings = Metric.frequency("runfold_run_endings", { description: "Runs ended here, by status" })
const attempts = Metric.frequency("runfold_step_attempts", { description: "Attempts of steps, by outcome" })
const attemptDuration = Metric.histogram(
  "runfold_step_duration_ms",
  MetricBoundaries.exponential({ start: 1, factor: 4, count: 12 }),
  "Time in a step's body"
)

export const countEnding = (status: RunStatus): void => endings.unsafeUpdate(status, [])

export const countAttempt = (end: AttemptResult | "timeout", ms: number): void => {
  attempts.unsafeUpdate(end === "timeout" ? end : end._tag === "Failed" ? end.reason : end._tag.toLowerCase(), [])
  attemptDuration.unsafeUpdate(ms, [])
}

export const asTurn = <A, E>(turn: Effect.Effect<A, E>, state: RunState, isTakeover: boolean): Effect.Effect<A, E> => {
  const { runId, workflow, version } = state.created
  turns.unsafeUpdate(1, [])
  if (isTakeover) takeovers.unsafeUpdate(1, [])
  return turn.pipe(
    Effect.tap(() => Effect.annotateCurrentSpan("status", state.status)),
    Effect.annotateLogs({ runId, workflow }),
    Effect.withSpan("runfold.turn", {
      attributes: { runId, workflow, version, turn: state.turn },
      captureStackTrace: false
    })
  )
}

/**
 * For a body that has its fiber to itself, whose context therefore need not be restored as `withSpan` would. A failed
 * attempt is a value to the turn, and a failure to its span.
 */
export const inStepSpan = (
  body: () => Effect.Effect<AttemptResult>,
  attributes: Record<string, unknown>,
  parent: Tracer.AnySpan | undefined
): Effect.Effect<AttemptResult> => {
  let failed: AttemptResult | undefined
  const attempt = Effect.useSpan("runfold.step", { attributes, parent, captureStackTrace: false }, (span) =>
    FiberRef.update(FiberRef.currentContext, Context.add(Tracer.ParentSpan, span)).pipe(
      Effect.flatMap(body),
      Effect.flatMap((result) => (result._tag === "Failed" ? Exit.fail((failed = result).error) : Exit.succeed(result)))
    )
  )
  return Effect.catchAll(attempt, () => Effect.succeed(failed as AttemptResult))
}
