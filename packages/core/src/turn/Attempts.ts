/** The bodies of a live turn's steps: starting them, timing them out, retrying them and recording how they ended. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as FiberRefs from "effect/FiberRefs"
import { deadline, retryDelay } from "../kernel/run/Decide.ts"
import type { EventBody, StepFailure, StepRef } from "../kernel/log/Event.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import * as StepId from "../kernel/log/StepId.ts"
import type { AttemptResult, BodyRequest } from "../runtime/Journal.ts"
import { stopFibers } from "../runtime/Refs.ts"
import type { Env } from "../Env.ts"
import { launch } from "./Launch.ts"
import * as Metrics from "../runtime/Metrics.ts"
import { completed, type Outbox, refOf, started } from "./Outbox.ts"
import { stepInfo } from "../runtime/StepInfo.ts"
import type { Timers } from "./Timers.ts"

export interface AttemptsHost {
  readonly env: Env
  readonly state: RunState
  readonly outbox: Outbox
  readonly timers: Timers
  readonly refs: FiberRefs.FiberRefs
  /** Every start is durable before its body, so that a step that kills the process can be named. */
  readonly afterCrash: boolean
  readonly isDraining: () => boolean
  readonly wake: () => void
  /** Starts the request again when the turn next may, if it is still wanted. */
  readonly requeue: (request: BodyRequest) => void
  readonly onBodyEnd: (stepId: string) => void
}

interface Attempt {
  readonly request: BodyRequest
  readonly ref: StepRef
  readonly resumes: number
  dueAt: number | undefined
  fiber: Fiber.RuntimeFiber<AttemptResult> | undefined
  stopped: "timeout" | "unwanted" | undefined
}

const engineFailure = (reason: StepFailure["reason"], name: string, stepId: string, what: string): StepFailure => ({
  reason,
  error: { name, message: `Step ${JSON.stringify(stepId)} ${what}`, data: { stepId } }
})

export class Attempts {
  private readonly running = new Map<string, Attempt>()
  private readonly suspended = new Map<string, BodyRequest>()
  /** Those whose start is durable and whose body is yet to be entered. */
  private cleared: Array<Attempt> = []
  private resumes = 0
  /** The steps whose bodies interrupted themselves during a drain. They are left to a later turn. */
  readonly cutOff = new Set<string>()

  constructor(private readonly turn: AttemptsHost) {}

  has(stepId: string): boolean {
    return this.running.has(stepId)
  }

  get isEmpty(): boolean {
    return this.running.size === 0
  }

  /** Whether some body is at work. Entering an `atMostOnce` body again is not allowed, so it never counts as held. */
  get isBusy(): boolean {
    const held: Array<Attempt> = []
    for (const attempt of this.running.values()) {
      const { request, fiber, stopped } = attempt
      if (!fiber || stopped || request.atMostOnce || !request.idle?.()) {
        // Those that are held go to the back, or each result of a wide fan-out would ask them all again.
        for (const one of held) if (this.running.delete(one.ref.stepId)) this.running.set(one.ref.stepId, one)
        return true
      }
      held.push(attempt)
    }
    return false
  }

  /** What a pause records for the bodies that it leaves. */
  held(): Array<EventBody> {
    return [...this.running.values()].map(({ ref, dueAt }) => ({
      _tag: "StepWaiting",
      ...ref,
      wait: { kind: "nested", dueAt }
    }))
  }

  start(request: BodyRequest, now: number): void {
    const { state, outbox, timers, afterCrash, requeue } = this.turn
    const { stepId } = request
    const step = state.steps.get(stepId)
    const wait = step?.wait
    if (wait?.kind === "retry" && wait.dueAt > now) return timers.set(stepId, wait.dueAt, () => requeue(request))
    const kind = StepId.isCompensation(stepId) ? "compensation" : "step"
    const ref = refOf(request, (step?.failedAttempts ?? 0) + 1, kind)
    if (request.atMostOnce && step?.inFlight) {
      const what = "was cut off, and may or may not have taken effect"
      return outbox.send({ _tag: "StepFailed", ...ref, ...engineFailure("unknown", "OutcomeUnknown", stepId, what) })
    }
    const dueAt = wait?.kind === "nested" ? wait.dueAt : undefined
    const attempt: Attempt = { request, ref, dueAt, resumes: this.resumes, fiber: undefined, stopped: undefined }
    this.running.set(stepId, attempt)
    if (afterCrash || request.atMostOnce || request.compensate) {
      outbox.send(started(ref), () => this.cleared.push(attempt))
    } else {
      outbox.ride(started(ref))
      this.enter(attempt, now)
    }
  }

  /** Apart from the commit that cleared them, so that the turn can first see a cancel or a lost lease. */
  enterCleared(now: number): void {
    if (this.cleared.length === 0) return
    const attempts = this.cleared
    this.cleared = []
    for (const attempt of attempts) if (!attempt.stopped) this.enter(attempt, now)
  }

  private enter(attempt: Attempt, now: number): void {
    const { state, timers, refs } = this.turn
    const { request, ref } = attempt
    const { stepId } = ref
    if (request.timeoutMs !== undefined) {
      attempt.dueAt ??= deadline(now, request.timeoutMs)
      timers.set(stepId, attempt.dueAt, () => this.interrupt(attempt, "timeout"))
    }
    attempt.fiber = launch(refs, state.created.workflow, request, stepInfo(state, stepId, ref.attempt))
    attempt.fiber.addObserver((exit) => this.ended(attempt, exit, now))
  }

  private interrupt(attempt: Attempt, why: NonNullable<Attempt["stopped"]>): void {
    attempt.stopped = why
    if (attempt.fiber) attempt.fiber.unsafeInterruptAsFork(FiberId.none)
    else this.running.delete(attempt.ref.stepId)
    attempt.request.onInterrupt?.()
  }

  private resultOf({ stopped, request }: Attempt, exit: Exit.Exit<AttemptResult>): AttemptResult {
    if (Exit.isSuccess(exit)) return exit.value
    if (stopped === "timeout") {
      const what = `timed out after ${request.timeoutMs} ms`
      return { _tag: "Failed", ...engineFailure("timeout", "StepTimedOut", request.stepId, what) }
    }
    return { _tag: "Failed", reason: "defect", error: serializeError(Cause.squash(exit.cause)) }
  }

  private ended(attempt: Attempt, exit: Exit.Exit<AttemptResult>, startedAt: number): void {
    const { env, outbox, timers, requeue, wake, onBodyEnd } = this.turn
    const { request, ref } = attempt
    this.running.delete(ref.stepId)
    wake()
    if (attempt.stopped === "unwanted") return
    timers.clear(ref.stepId)
    onBodyEnd(ref.stepId)
    if (!attempt.stopped && this.turn.isDraining() && Exit.isFailure(exit) && Cause.isInterruptedOnly(exit.cause)) {
      this.cutOff.add(ref.stepId)
      return requeue(request)
    }
    const now = env.now()
    const result = this.resultOf(attempt, exit)
    Metrics.attempts.unsafeUpdate(result._tag === "Failed" ? result.reason : result._tag.toLowerCase(), [])
    Metrics.attemptDuration.unsafeUpdate(now - startedAt, [])
    switch (result._tag) {
      case "Completed":
        return outbox.send(completed(ref, result.output, result.skipped))
      case "Suspended": {
        const { operation, payload } = result
        return outbox.send({ _tag: "StepWaiting", ...ref, wait: { kind: "external", operation, payload } }, () => {
          // An answer that was sought before the latest resume may be out of date.
          if (attempt.resumes < this.resumes) requeue(request)
          else this.suspended.set(ref.stepId, request)
        })
      }
      case "Failed": {
        const { reason, error, failure, blame } = result
        const failed = { ...ref, reason, error, failure, blame }
        const delay = retryDelay(request.retry, ref.attempt, result, request.atMostOnce === true)
        if (delay === undefined) return outbox.send({ _tag: "StepFailed", ...failed })
        return outbox.send({ _tag: "StepAttemptFailed", ...failed, retryAt: deadline(now, delay) }, () =>
          requeue(request)
        )
      }
    }
  }

  /** Asks every suspended body again. */
  resume(): void {
    this.resumes++
    for (const request of this.suspended.values()) this.turn.requeue(request)
    this.suspended.clear()
  }

  stop(stepId: string): void {
    this.turn.timers.clear(stepId)
    this.suspended.delete(stepId)
    const attempt = this.running.get(stepId)
    if (attempt) this.interrupt(attempt, "unwanted")
  }

  /** Interrupts every body at once. The Effect waits until all have ended. */
  stopAll(): Effect.Effect<void> {
    if (this.running.size === 0) return Effect.void
    const fibers = [...this.running.values()].map(({ fiber }) => fiber)
    for (const stepId of Array.from(this.running.keys())) this.stop(stepId)
    return stopFibers(fibers)
  }
}
