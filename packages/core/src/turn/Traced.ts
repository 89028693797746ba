/** An attempt's span and log annotations. They are set once for its fiber: scoping them costs more than a quick step. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import * as HashMap from "effect/HashMap"
import * as Tracer from "effect/Tracer"
import type { AttemptResult, StepInfo } from "../runner/Journal.ts"
import { withValues } from "../runner/Refs.ts"

export const traced = (
  workflow: string,
  step: StepInfo,
  parent: Tracer.AnySpan,
  run: (step: StepInfo) => Effect.Effect<AttemptResult>
): Effect.Effect<AttemptResult> => {
  const { runId, stepId, attempt } = step
  const options = { parent, attributes: { runId, workflow, stepId, attempt }, captureStackTrace: false }
  return Effect.flatMap(Effect.makeSpan("runfold.step", options), (span) =>
    Effect.withFiberRuntime((fiber) => {
      const clock = Context.get(fiber.currentDefaultServices, Clock.Clock)
      fiber.addObserver((exit) => {
        const failed = Exit.isSuccess(exit) && exit.value._tag === "Failed" ? exit.value.error : undefined
        span.end(clock.unsafeCurrentTimeNanos(), failed ? Exit.fail(failed) : Exit.asVoid(exit))
      })
      let annotations = fiber.getFiberRef(FiberRef.currentLogAnnotations)
      for (const [key, value] of Object.entries(options.attributes)) annotations = HashMap.set(annotations, key, value)
      const update = Effect.updateFiberRefs((id, refs) =>
        withValues(refs, id, [
          [FiberRef.currentContext, Context.add(fiber.currentContext, Tracer.ParentSpan, span)],
          [FiberRef.currentLogAnnotations, annotations]
        ])
      )
      return Effect.flatMap(update, () => run(step))
    })
  )
}
