/** The engine's spans and log annotations. Their names are public. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import * as Tracer from "effect/Tracer"
import type { RunState } from "../kernel/log/RunState.ts"
import type { AttemptResult } from "../kernel/turn/Requests.ts"
import { countTurn } from "./Metrics.ts"

export { countEnding } from "./Metrics.ts"

export const asTurn = <A, E>(turn: Effect.Effect<A, E>, state: RunState, isTakeover: boolean): Effect.Effect<A, E> => {
  const { runId, workflow, version } = state.created
  countTurn(workflow, isTakeover)
  return turn.pipe(
    Effect.tap(() => Effect.annotateCurrentSpan("status", state.status)),
    Effect.annotateLogs({ runId, workflow }),
    Effect.withSpan(`runfold.turn ${workflow}`, {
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
  name: string,
  attributes: Record<string, unknown>,
  parent: Tracer.AnySpan | undefined
): Effect.Effect<AttemptResult> => {
  let failed: AttemptResult | undefined
  const attempt = Effect.useSpan(`runfold.step ${name}`, { attributes, parent, captureStackTrace: false }, (span) =>
    FiberRef.update(FiberRef.currentContext, Context.add(Tracer.ParentSpan, span)).pipe(
      Effect.flatMap(body),
      Effect.flatMap((result) => (result._tag === "Failed" ? Exit.fail((failed = result).error) : Exit.succeed(result)))
    )
  )
  return Effect.catchAll(attempt, () => Effect.succeed(failed as AttemptResult))
}
