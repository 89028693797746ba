/** Starts an attempt's fiber, with its span and log annotations. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import type * as FiberRefs from "effect/FiberRefs"
import type { AttemptResult, BodyRequest, StepInfo } from "../runtime/Journal.ts"
import { annotated, inSpan, spanIn, startFiber } from "../runtime/Refs.ts"
import { openSpan } from "./Spans.ts"

/** `turn` are the refs of the turn's own fiber, whose span is the parent unless the request names one. */
export const launch = (
  turn: FiberRefs.FiberRefs,
  workflow: string,
  request: BodyRequest,
  step: StepInfo
): Fiber.RuntimeFiber<AttemptResult> => {
  const { runId, stepId, attempt } = step
  const { refs = turn, values = [] } = request.fiber?.(step) ?? {}
  const body = Effect.suspend(() => request.run(step))
  const own = [...values, annotated(refs, { stepId, attempt })]
  const open = openSpan(refs, "runfold.step", request.span ?? spanIn(refs), { runId, workflow, stepId, attempt })
  if (open === undefined) return startFiber(refs, body, own)
  own.push(inSpan(refs, open.span))
  const fiber = startFiber(refs, body, own)
  fiber.addObserver((exit) => {
    if (exit._tag === "Failure") open.end(exit)
    else open.end(exit.value._tag === "Failed" ? Exit.fail(exit.value.error) : Exit.void)
  })
  return fiber
}
