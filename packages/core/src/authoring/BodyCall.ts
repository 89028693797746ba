/** The request that `Step.run` makes: how to start an attempt, and what the end of its body means. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as FiberRefs from "effect/FiberRefs"
import type * as Tracer from "effect/Tracer"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type { AttemptResult, BodyRequest, Compensation, FiberSetup, RetryPolicy, StepInfo } from "../runtime/Journal.ts"
import { BodyFibers, setupFor } from "./Body.ts"
import * as Codec from "./Codec.ts"
import { failureOf } from "./Failures.ts"
import { type Calls, Frame } from "./Frame.ts"
import { compensationOf, misuse, type Site } from "./Requests.ts"
import { StepTimedOut } from "./StepErrors.ts"
import { millisIfGiven, policyOf, type RunOptions } from "./StepOptions.ts"

export type AnyRunOptions = RunOptions<any, any, never, any, boolean | undefined> & { readonly error?: Codec.AnySchema }

export type AnyBody = Effect.Effect<unknown, unknown> | ((step: StepInfo) => Effect.Effect<unknown, unknown>)

/** Another attempt would repeat the side effect, to no end. */
const unstorable = (error: unknown): AttemptResult => ({
  _tag: "Failed",
  reason: "defect",
  error: serializeError(error),
  final: true
})

const retryOf = (stepId: string, retry: NonNullable<AnyRunOptions["retry"]>): RetryPolicy => ({
  ...policyOf(retry),
  // Asked only when an attempt has timed out, and on no fiber, so what it throws would reach the process.
  get retryTimeouts() {
    const error = new StepTimedOut({ stepId, message: `Step ${JSON.stringify(stepId)} timed out` })
    return Either.getOrElse(
      Either.try(() => retry.while?.(error)),
      () => false
    )
  }
})

export class BodyCall implements BodyRequest {
  readonly kind = "step"
  readonly stepId: string
  readonly nodeId: string
  readonly parent: string | undefined
  readonly span: Tracer.AnySpan | undefined
  readonly timeoutMs: number | undefined
  readonly atMostOnce: boolean | undefined
  readonly compensate: Compensation | undefined
  readonly retry: RetryPolicy | undefined
  private readonly calls: Calls
  private readonly refs: FiberRefs.FiberRefs
  /** Of the latest attempt. */
  private fibers: BodyFibers | undefined

  constructor(
    site: Site,
    private readonly body: AnyBody,
    private readonly options: AnyRunOptions
  ) {
    this.stepId = site.base.stepId
    this.nodeId = site.base.nodeId
    this.parent = site.base.parent
    this.span = site.span
    this.timeoutMs = millisIfGiven("timeout", options.timeout)
    this.atMostOnce = options.atMostOnce
    this.compensate = compensationOf(site, options.output, options)
    this.retry = options.retry && retryOf(this.stepId, options.retry)
    this.calls = site.frame.calls
    this.refs = site.refs
  }

  onInterrupt(): void {
    this.fibers?.frame.close(undefined)
  }

  idle(): boolean {
    return this.fibers?.isHeld === true
  }

  fiber(step: StepInfo): ReturnType<FiberSetup> {
    this.fibers = new BodyFibers(new Frame(this.calls, step))
    return setupFor(this.refs, this.fibers)
  }

  run(step: StepInfo): Effect.Effect<AttemptResult> {
    const { body } = this
    const { frame } = this.fibers as BodyFibers
    const subject = () => `step ${JSON.stringify(this.stepId)}`
    const sealable = Codec.checkSealable(subject, this.options, this.calls.journal.values)
    if (sealable._tag === "Left") return Effect.succeed(unstorable(sealable.left))
    return Effect.matchCauseEffect(
      Effect.isEffect(body) ? (body as Effect.Effect<unknown, unknown>) : Effect.suspend(() => body(step)),
      {
        onSuccess: (value) => {
          frame.close(undefined)
          return Exit.succeed(this.completed(value))
        },
        onFailure: (cause) => {
          frame.close(undefined)
          return Exit.succeed(this.failed(frame, cause))
        }
      }
    )
  }

  private completed(value: unknown): AttemptResult {
    const subject = () => `The result of step ${JSON.stringify(this.stepId)}`
    const output = Codec.encode(subject, this.options.output, value, this.calls.journal.values)
    return output._tag === "Right" ? { _tag: "Completed", output: output.right } : unstorable(output.left)
  }

  private failed(frame: Frame, cause: Cause.Cause<unknown>): AttemptResult {
    const { error, retry } = this.options
    const { failure, unfit } = failureOf(cause, error, this.calls.journal.values)
    if (unfit?._tag === "LimitExceeded" || unfit?._tag === "SecretKeyMissing") return unstorable(unfit)
    if (unfit) {
      const { name, message } = failure.error
      return unstorable(
        misuse(this.stepId, `failed with ${name} (${message}), which its \`error\` schema must cover. ${unfit.message}`)
      )
    }
    const final = failure.reason !== "defect" && retry?.while?.(Cause.originalError(Cause.squash(cause))) === false
    const blame = frame.blame.for(cause)
    return { _tag: "Failed", ...failure, final, blame: blame.length > 0 ? blame : undefined }
  }
}
