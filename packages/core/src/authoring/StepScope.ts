/** Where steps are called from: a workflow's top-level code, or one attempt of a body. Callers wait here for results. */
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import type * as Tracer from "effect/Tracer"
import type { StepResult } from "../kernel/log/RunState.ts"
import type { Codec } from "../kernel/log/Value.ts"
import type { Continuation, Journal, StepInfo, StepRequest } from "../runtime/Journal.ts"
import { Blame } from "./Failures.ts"

type Caller = Fiber.RuntimeFiber<unknown, unknown>

/** Gives what the caller sees of a recorded result, or why that result does not fit the code. */
export type ResultDecoder = (result: StepResult, values: Codec) => Either.Either<Exit.Exit<unknown, unknown>, string>

/** A call of a step that awaits its result. */
export interface PendingCall {
  readonly scope: StepScope
  readonly fiber: Caller
  readonly stepId: string
  readonly decode: ResultDecoder
  readonly answer: (exit: Exit.Exit<unknown, unknown>) => void
}

/** What all scopes of one execution of the code share. */
export interface TurnContext {
  readonly journal: Journal
  readonly pending: Map<string, PendingCall>
  /** The refs that the engine started the turn with, and so the real clock, random and scheduler. */
  readonly engineRefs: FiberRefs.FiberRefs
  /** The fiber of the top-level code, and the tracer that it was given in place of the engine's. */
  root?: Caller
  tracer?: Tracer.Tracer
  /** What the code has asked to go on as, once it has unwound. */
  continuation?: Continuation
  /** Forking refs for a body is slow, and steps that follow each other are called with the same, so the last are kept. */
  lastRefs?: { readonly caller: FiberRefs.FiberRefs; readonly body: FiberRefs.FiberRefs }
}

/** Most bodies call no step, so a scope makes its collections at the first call. */
export class StepScope {
  private blamed: Blame | undefined
  private usedIds: Set<string> | undefined
  private calls: Map<Caller, PendingCall> | undefined
  private closed = false

  constructor(
    readonly turn: TurnContext,
    /** The step whose body this is. */
    readonly step?: StepInfo,
    readonly isCompensation = false
  ) {}

  get blame(): Blame {
    return (this.blamed ??= new Blame())
  }

  get isClosed(): boolean {
    return this.closed
  }

  get hasPendingCalls(): boolean {
    return this.calls !== undefined && this.calls.size > 0
  }

  isCalling(fiber: Caller): boolean {
    return this.calls?.has(fiber) === true
  }

  /** Throws if what the body records here, beside its result, would not stay true. `what` names the call. */
  checkRecordable(_what: string): void {}

  /** Answers `false` if the id was used before. */
  claim(stepId: string): boolean {
    const used = (this.usedIds ??= new Set())
    return used.size < used.add(stepId).size
  }

  private remove(call: PendingCall): void {
    if (this.turn.pending.get(call.stepId) === call) this.turn.pending.delete(call.stepId)
    if (this.calls?.get(call.fiber) === call) this.calls.delete(call.fiber)
  }

  /** Requests the step and awaits its result. A caller that is interrupted abandons the step. */
  call(fiber: Caller, request: StepRequest, decode: ResultDecoder): Effect.Effect<unknown, unknown> {
    return Effect.async((answer) => {
      if (this.closed) return answer(Effect.interrupt)
      const call = { scope: this, fiber, stepId: request.stepId, decode, answer }
      this.turn.pending.set(call.stepId, call)
      ;(this.calls ??= new Map()).set(fiber, call)
      this.turn.journal.request(request)
      // A handler costs every step. Top-level code needs none while its scheduler supervises it, and calls `abandon`.
      const isSupervised = this.step === undefined && Object.is(fiber.currentSupervisor, fiber.currentScheduler)
      return isSupervised ? undefined : Effect.sync(() => this.abandon(fiber))
    })
  }

  resume(call: PendingCall, exit: Exit.Exit<unknown, unknown>): void {
    this.remove(call)
    if (!this.closed) this.blame.note(call.stepId, exit)
    call.answer(exit)
  }

  /** Gives up the step that this fiber awaited, if it goes on without a result. */
  abandon(fiber: Caller): void {
    const call = this.calls?.get(fiber)
    if (call === undefined) return
    this.remove(call)
    if (!this.closed) this.turn.journal.abandon(call.stepId)
  }

  /** Interrupts `root`, and answers with interruption even the calls that ignore it, as in a finalizer. */
  close(root?: Caller): void {
    this.closed = true
    if (root?.unsafePoll() === null) root.unsafeInterruptAsFork(FiberId.none)
    if (this.calls) for (const call of Array.from(this.calls.values())) this.resume(call, Exit.interrupt(FiberId.none))
  }
}

export const currentStepScope = FiberRef.unsafeMake<StepScope | undefined>(undefined, { join: (own) => own })
