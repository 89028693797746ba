/** Turns a call of a step into a request to the journal, and its recorded result into what the caller sees. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as FiberRefs from "effect/FiberRefs"
import * as Option from "effect/Option"
import type * as Tracer from "effect/Tracer"
import { InvalidInput } from "../Errors.ts"
import { checkName } from "../Limits.ts"
import { serializeError } from "../log/SerializedError.ts"
import * as StepId from "../log/StepId.ts"
import type { AttemptResult, BodyRequest, Compensation, RequestBase, StepInfo, StepRequest } from "../runner/Journal.ts"
import { BodyFibers, refsOf, runBody, setupFor } from "./Body.ts"
import * as Codec from "./Codec.ts"
import { exitOf, failureOf } from "./Failures.ts"
import { currentFrame, Frame, type ResultDecoder } from "./Frame.ts"
import { StepTimedOut } from "./StepErrors.ts"
import { type CompensateOptions, millisIfGiven, policyOf, type RunOptions } from "./StepOptions.ts"

export interface Site {
  readonly frame: Frame
  readonly base: RequestBase
  readonly refs: FiberRefs.FiberRefs
  readonly span: Tracer.AnySpan | undefined
}

export const orThrow = <A>(either: Either.Either<A, Error>): A => Either.getOrThrowWith(either, (error) => error)

const misuse = (name: string, why: string) => new InvalidInput({ message: `Step ${JSON.stringify(name)} ${why}` })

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
    const site = { frame, base: { stepId, nodeId: name, parent }, refs: refsOf(fiber), span: fiber.currentSpan }
    return frame.park(fiber, request(site), decode)
  })

export const decoderFor =
  (schemas: { readonly output?: Codec.AnySchema; readonly error?: Codec.AnySchema }): ResultDecoder =>
  (result) =>
    result._tag === "Failed"
      ? exitOf(result, schemas.error)
      : Either.map(Codec.decode(schemas.output, result.output), Exit.succeed)

export const compensationOf = (
  { frame, base, refs }: Site,
  schema: Codec.AnySchema,
  { compensate, compensateRetry = { attempts: 5 } }: CompensateOptions<any, never>
): Compensation | undefined => {
  if (compensate === undefined) return undefined
  if (frame.step) throw misuse(base.stepId, "cannot have `compensate` inside another step, whose body replay skips")
  return {
    retry: policyOf(compensateRetry),
    fiber: (step) => setupFor(refs, new BodyFibers(new Frame(frame.calls, step, true))),
    run: (output, step) => {
      const decoded = Option.map(output, (json) => Codec.decode(schema, json))
      const body = () =>
        compensate(
          Option.map(
            decoded,
            Either.getOrThrowWith((why) => new Error(why))
          ),
          step
        )
      return runBody(body, (exit): AttemptResult =>
        Exit.isSuccess(exit)
          ? { _tag: "Completed", output: null }
          : {
              _tag: "Failed",
              reason: Cause.isFailure(exit.cause) ? "error" : "defect",
              error: serializeError(Cause.squash(exit.cause))
            }
      )
    }
  }
}

export type AnyRunOptions = RunOptions<any, any, never, any, boolean | undefined> & { readonly error?: Codec.AnySchema }

const attemptResult = (
  frame: Frame,
  stepId: string,
  options: AnyRunOptions,
  exit: Exit.Exit<unknown, unknown>
): AttemptResult => {
  const { limits } = frame.calls.journal
  // Another attempt would repeat the side effect, to no end.
  const unstorable = (error: unknown) =>
    ({ _tag: "Failed", reason: "defect", error: serializeError(error), final: true }) as const
  if (Exit.isSuccess(exit)) {
    const output = Codec.encode(`The result of step ${JSON.stringify(stepId)}`, options.output, exit.value, limits)
    return Either.isRight(output) ? { _tag: "Completed", output: output.right } : unstorable(output.left)
  }
  const { failure, unfit } = failureOf(exit.cause, options.error, limits)
  if (unfit) {
    const { name, message } = failure.error
    return unstorable(
      misuse(stepId, `failed with ${name} (${message}), which its \`error\` schema must cover. ${unfit}`)
    )
  }
  const final =
    failure.reason !== "defect" && options.retry?.while?.(Cause.originalError(Cause.squash(exit.cause))) === false
  const blame = frame.blame.for(exit.cause)
  return { _tag: "Failed", ...failure, final, blame: blame.length > 0 ? blame : undefined }
}

export const bodyRequest = (
  site: Site,
  body: (step: StepInfo) => Effect.Effect<unknown, unknown>,
  options: AnyRunOptions
): BodyRequest => {
  const { base, refs, span } = site
  const { stepId } = base
  const { retry } = options
  let fibers: BodyFibers | undefined
  return {
    kind: "step",
    stepId,
    nodeId: base.nodeId,
    parent: base.parent,
    span,
    timeoutMs: millisIfGiven("timeout", options.timeout),
    atMostOnce: options.atMostOnce,
    compensate: compensationOf(site, options.output, options),
    retry: retry && {
      ...policyOf(retry),
      // Asked only when an attempt has timed out, and on no fiber, so what it throws would reach the process.
      get retryTimeouts() {
        const error = new StepTimedOut({ stepId, message: `Step ${JSON.stringify(stepId)} timed out` })
        return Either.getOrElse(
          Either.try(() => retry.while?.(error)),
          () => false
        )
      }
    },
    onInterrupt: () => fibers?.frame.close(undefined),
    idle: () => fibers?.isHeld === true,
    fiber: (step) => setupFor(refs, (fibers = new BodyFibers(new Frame(site.frame.calls, step)))),
    run: (step) =>
      runBody(
        () => body(step),
        (exit, frame) => attemptResult(frame, stepId, options, exit)
      )
  }
}
