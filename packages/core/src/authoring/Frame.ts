/** Where a step is called from: workflow code itself, or the body of another step. It parks callers until their results come. */
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import type * as Supervisor from "effect/Supervisor"
import type { StepResult } from "../kernel/log/RunState.ts"
import type { Codec } from "../kernel/log/Value.ts"
import type { Journal, StepInfo, StepRequest } from "../runtime/Journal.ts"
import { Blame } from "./Failures.ts"

/** Fails with why a recorded result is of no use. */
export type ResultDecoder = (result: StepResult, values: Codec) => Either.Either<Exit.Exit<unknown, unknown>, string>

export interface Call {
  readonly frame: Frame
  readonly fiber: Fiber.RuntimeFiber<unknown, unknown>
  readonly stepId: string
  readonly decode: ResultDecoder
  readonly answer: (exit: Exit.Exit<unknown, unknown>) => void
}

/** What all frames of one turn share. */
export interface Calls {
  readonly journal: Journal
  readonly parked: Map<string, Call>
  /** The turn's own, from before workflow code's clock, random and scheduler replaced the ordinary ones. */
  readonly ordinary: FiberRefs.FiberRefs
  /** The refs of the last body, and of its caller. Steps that follow each other are called with the same. */
  latest?: { readonly site: FiberRefs.FiberRefs; readonly refs: FiberRefs.FiberRefs }
}

/** Most bodies call no step, so a frame makes its collections at the first call. */
export class Frame {
  private blamed: Blame | undefined
  private called: Set<string> | undefined
  /** A fiber waits for one call at a time. */
  private own: Map<Call["fiber"], Call> | undefined
  private closed = false
  /** A supervisor that calls `abandon` for its fibers, which saves each of their steps an interruption handler. */
  watcher: Supervisor.Supervisor<unknown> | undefined

  constructor(
    readonly calls: Calls,
    /** The step whose body this is. */
    readonly step?: StepInfo,
    readonly isCompensation = false
  ) {}

  get blame(): Blame {
    return (this.blamed ??= new Blame())
  }

  get isWaiting(): boolean {
    return this.own !== undefined && this.own.size > 0
  }

  holds(fiber: Call["fiber"]): boolean {
    return this.own?.has(fiber) === true
  }

  /** Answers `false` if the id was taken. */
  claim(stepId: string): boolean {
    const called = (this.called ??= new Set())
    return called.size < called.add(stepId).size
  }

  private unpark(call: Call): void {
    if (this.calls.parked.get(call.stepId) === call) this.calls.parked.delete(call.stepId)
    if (this.own?.get(call.fiber) === call) this.own.delete(call.fiber)
  }

  park(fiber: Call["fiber"], request: StepRequest, decode: ResultDecoder): Effect.Effect<unknown, unknown> {
    return Effect.async((answer) => {
      if (this.closed) return answer(Effect.interrupt)
      const call = { frame: this, fiber, stepId: request.stepId, decode, answer }
      this.calls.parked.set(call.stepId, call)
      ;(this.own ??= new Map()).set(fiber, call)
      this.calls.journal.request(request)
      return fiber.currentSupervisor === this.watcher ? undefined : Effect.sync(() => this.abandon(fiber))
    })
  }

  resume(call: Call, exit: Exit.Exit<unknown, unknown>): void {
    this.unpark(call)
    if (!this.closed) this.blame.note(call.stepId, exit)
    call.answer(exit)
  }

  /** The fiber goes on. If it has had no answer, it was interrupted. */
  abandon(fiber: Call["fiber"]): void {
    const call = this.own?.get(fiber)
    if (call === undefined) return
    this.unpark(call)
    if (!this.closed) this.calls.journal.abandon(call.stepId)
  }

  /** Interrupts the frame's code. Calls that cannot be interrupted, as in a finalizer, are answered with interruption. */
  close(root: Call["fiber"] | undefined): void {
    this.closed = true
    if (root?.unsafePoll() === null) root.unsafeInterruptAsFork(FiberId.none)
    if (this.own) for (const call of Array.from(this.own.values())) this.resume(call, Exit.interrupt(FiberId.none))
  }
}

export const currentFrame = FiberRef.unsafeMake<Frame | undefined>(undefined, { join: (own) => own })
