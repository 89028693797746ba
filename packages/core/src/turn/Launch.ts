/** Starts an attempt's fiber, with its span and log annotations. Scoping them by Effect's means costs more than a quick step. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberRef from "effect/FiberRef"
import * as FiberRefs from "effect/FiberRefs"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Tracer from "effect/Tracer"
import type { AttemptResult, BodyRequest, StepInfo } from "../runner/Journal.ts"
import { startFiber } from "../runner/Refs.ts"

const { getOrDefault } = FiberRefs
const NO_CONTEXT = Context.empty()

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
  const annotations = HashMap.set(getOrDefault(refs, FiberRef.currentLogAnnotations), "stepId", stepId)
  const annotated = [...values, [FiberRef.currentLogAnnotations, HashMap.set(annotations, "attempt", attempt)] as const]
  if (!getOrDefault(refs, FiberRef.currentTracerEnabled)) return startFiber(refs, body, annotated)

  const context = getOrDefault(refs, FiberRef.currentContext)
  const services = getOrDefault(refs, DefaultServices.currentServices)
  const clock = Context.unsafeGet(services, Clock.Clock)
  const parent = request.span ? Option.some(request.span) : Context.getOption(context, Tracer.ParentSpan)
  const tracer = Context.unsafeGet(services, Tracer.Tracer)
  const span = tracer.span("runfold.step", parent, NO_CONTEXT, [], clock.unsafeCurrentTimeNanos(), "internal")
  HashMap.forEach(getOrDefault(refs, FiberRef.currentTracerSpanAnnotations), (value, key) => span.attribute(key, value))
  span.attribute("runId", runId)
  span.attribute("workflow", workflow)
  span.attribute("stepId", stepId)
  span.attribute("attempt", attempt)
  annotated.push([FiberRef.currentContext, Context.add(context, Tracer.ParentSpan, span)])
  const fiber = startFiber(refs, body, annotated)
  fiber.addObserver((exit) => {
    const failed = Exit.isSuccess(exit) && exit.value._tag === "Failed" ? exit.value.error : undefined
    span.end(clock.unsafeCurrentTimeNanos(), failed ? Exit.fail(failed) : Exit.asVoid(exit))
  })
  return fiber
}
