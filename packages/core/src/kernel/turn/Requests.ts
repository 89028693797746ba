/** What workflow code asks of a turn and gets back, as far as the turn decides by it. `runtime/Journal.ts` adds the code. */
import type { StepFailure, StepRef } from "../log/Event.ts"
import type { StepResult } from "../log/RunState.ts"
import type { SerializedError } from "../log/SerializedError.ts"
import type { Json } from "../log/Value.ts"
import type { QuotaLimit } from "../quota/Limit.ts"

export interface RetryPolicy {
  /** In all, the first included. */
  readonly attempts: number
  readonly delayMs: number
  readonly factor: number
  readonly maxDelayMs?: number | undefined
  readonly retryTimeouts?: boolean | undefined
}

export interface RequestBase {
  /** Made with `StepId.make`. Requested once a turn, or again by a new attempt of its parent. */
  readonly stepId: string
  readonly nodeId: string
  /** For display. Defaults to `nodeId`. */
  readonly nodeName?: string | undefined
  /**
   * The running step whose body makes this request. Replay skips the bodies of recorded steps, so it does not insist on
   * their nested ones; and when the parent's attempt ends, its open nested requests are abandoned.
   */
  readonly parent?: string | undefined
  /** Recorded on the step's events. Keep it small. */
  readonly meta?: Json | undefined
}

export interface BodyStep extends RequestBase {
  readonly kind: "step"
  readonly retry?: RetryPolicy | undefined
  readonly timeoutMs?: number | undefined
  readonly atMostOnce?: boolean | undefined
  /** What each attempt has to hold, from `Quota.limitsOf`. */
  readonly quotas?: ReadonlyArray<QuotaLimit> | undefined
  readonly compensate?: { readonly retry: RetryPolicy } | undefined
}

export interface SleepRequest extends RequestBase {
  readonly kind: "sleep"
  /** From the turn's time when the sleep is first recorded. Not used with `untilMs`. */
  readonly durationMs: number
  /** In epoch milliseconds. A time in the past wakes at once. */
  readonly untilMs?: number | undefined
}

export interface SignalRequest extends RequestBase {
  readonly kind: "signal"
  readonly signal: string
  readonly key?: string | undefined
  readonly timeoutMs?: number | undefined
  /** Shown with the pending operation, such as the question of an approval. */
  readonly payload?: Json | undefined
  /** What it waits for holds a secret, which a sender without the schema needs to know. */
  readonly secret?: boolean | undefined
  /** A pure check that says why a payload is no good. That signal is then recorded as rejected, and the wait goes on. */
  readonly reject?: ((payload: Json) => SerializedError | undefined) | undefined
}

export interface ChildStep extends RequestBase {
  readonly kind: "child"
  readonly workflow: string
  /** What the child holds from its start to its end, from `Quota.limitsOf`. */
  readonly quotas?: ReadonlyArray<QuotaLimit> | undefined
  readonly compensate?: { readonly retry: RetryPolicy } | undefined
}

/** The request that the turn itself makes in order to undo a step. */
export interface CompensationStep extends BodyStep {
  readonly undoes: BodyStep | ChildStep
}

export type Request = BodyStep | SleepRequest | SignalRequest | ChildStep

export const refOf = (request: Request, attempt = 1): StepRef => ({
  stepId: request.stepId,
  kind: "undoes" in request ? "compensation" : request.kind,
  nodeId: request.nodeId,
  nodeName: request.nodeName ?? request.nodeId,
  attempt,
  parent: request.parent,
  compensable: "compensate" in request && request.compensate !== undefined ? true : undefined,
  meta: request.meta
})

export type AttemptResult =
  | { readonly _tag: "Completed"; readonly output: Json; readonly skipped?: string }
  /** `final` forgoes the attempts that are left. */
  | ({ readonly _tag: "Failed"; readonly final?: boolean } & StepFailure)
  /** Not yet. Uses no attempt; the body runs again each turn, and whenever `resume` is called during one. */
  | { readonly _tag: "Suspended"; readonly operation: string; readonly payload: Json }

export interface Delivery {
  readonly stepId: string
  readonly result: StepResult
  readonly position: number
  readonly at: number
  /** The result is from an earlier turn, so the code that follows it has run before and should not log again. */
  readonly replayed: boolean
}
