/** Turns a call of a step into a request to the journal, and its recorded result into what the caller sees. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as FiberRefs from "effect/FiberRefs"
import * as Option from "effect/Option"
import type * as Tracer from "effect/Tracer"
import { InvalidInput } from "../kernel/Errors.ts"
import { checkName } from "../kernel/Limits.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import * as StepId from "../kernel/log/StepId.ts"
import type { AttemptResult, Compensation, RequestBase, StepRequest } from "../runtime/Journal.ts"
import { BodyFibers, setupFor } from "./Body.ts"
import * as Codec from "./Codec.ts"
import { exitOf } from "./Failures.ts"
import { currentFrame, Frame, type ResultDecoder } from "./Frame.ts"
import { type CompensateOptions, policyOf } from "./StepOptions.ts"

export interface Site {
  readonly frame: Frame
  readonly base: RequestBase
  readonly refs: FiberRefs.FiberRefs
  readonly span: Tracer.AnySpan | undefined
}

export const orThrow = <A>(either: Either.Either<A, Error>): A => {
  if (either._tag === "Left") throw either.left
  return either.right
}

export const misuse = (name: string, why: string) =>
  new InvalidInput({ message: `Step ${JSON.stringify(name)} ${why}` })

/** A misuse is thrown, which makes it a defect. */
export const call = (
  name: string,
  request: (site: Site) => StepRequest,
  decode: ResultDecoder
): Effect.Effect<any, any> =>
  Effect.withFiberRuntime((fiber) => {
    const frame = fiber.getFiberRef(currentFrame)
    if (frame === undefined)
      throw misuse(name, "was called outside a workflow. Start the workflow with WorkflowEngine's submit")
    if (frame.isCompensation) throw misuse(name, "was called inside a compensation, which is one step by itself")
    orThrow(checkName("A step's name", name, frame.calls.journal.limits))
    const parent = frame.step?.stepId
    const stepId = StepId.make(parent, name)
    if (!frame.claim(stepId))
      throw misuse(stepId, "was called twice. Give each call a name of its own, such as `charge-${index}`")
    const site = { frame, base: { stepId, nodeId: name, parent }, refs: fiber.getFiberRefs(), span: fiber.currentSpan }
    return frame.park(fiber, request(site), decode)
  })

export const decoderFor =
  (schemas: { readonly output?: Codec.AnySchema; readonly error?: Codec.AnySchema }): ResultDecoder =>
  (result, values) =>
    result._tag === "Failed"
      ? exitOf(result, schemas.error, values)
      : Either.map(Codec.decode(schemas.output, result.output, values), Exit.succeed)

export const compensationOf = (
  { frame, base, refs }: Site,
  schema: Codec.AnySchema,
  { compensate, compensateRetry }: CompensateOptions<any, never>
): Compensation | undefined => {
  if (compensate === undefined) return undefined
  if (frame.step) throw misuse(base.stepId, "cannot have `compensate` inside another step, whose body replay skips")
  return {
    retry: policyOf(compensateRetry ?? { attempts: 5 }),
    fiber: (step) => setupFor(refs, new BodyFibers(new Frame(frame.calls, step, true))),
    run: (output, step) => {
      const decoded = Option.map(output, (json) => Codec.decode(schema, json, frame.calls.journal.values))
      const body = () =>
        compensate(
          Option.map(
            decoded,
            Either.getOrThrowWith((why) => new Error(why))
          ),
          step
        )
      return Effect.matchCause(Effect.suspend(body), {
        onSuccess: (): AttemptResult => ({ _tag: "Completed", output: null }),
        onFailure: (cause): AttemptResult => ({
          _tag: "Failed",
          reason: Cause.isFailure(cause) ? "error" : "defect",
          error: serializeError(Cause.squash(cause))
        })
      })
    }
  }
}
