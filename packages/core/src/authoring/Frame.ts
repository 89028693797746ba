/** Where a step is called from: workflow code itself, or the body of another step. It parks callers until their results come. */
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import type { StepResult } from "../log/RunState.ts"
import type { Journal, StepInfo, StepRequest } from "../runner/Journal.ts"
import { Blame } from "./Failures.ts"

/** Fails with why a recorded result is of no use. */
export type ResultDecoder = (result: StepResult) => Either.Either<Exit.Exit<unknown, unknown>, string>

export interface Call {
  readonly frame: Frame
  readonly fiber: Fiber.RuntimeFiber<unknown, unknown>
  readonly decode: ResultDecoder
  readonly resume: (exit: Exit.Exit<unknown, unknown>) => void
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

export class Frame {
  readonly blame = new Blame()
  private readonly called = new Set<string>()
  private readonly own = new Map<string, Call>()
  private closed = false

  constructor(
    readonly calls: Calls,
    /** The step whose body this is. */
    readonly step?: StepInfo,
    readonly isCompensation = false
  ) {}

  get isWaiting(): boolean {
    return this.own.size > 0
  }

  get parkedFibers(): Set<Call["fiber"]> {
    return new Set([...this.own.values()].map(({ fiber }) => fiber))
  }

  /** Answers `false` if the id was taken. */
  claim(stepId: string): boolean {
    return !this.called.has(stepId) && this.called.add(stepId).size > 0
  }

  private unpark(stepId: string, call: Call): boolean {
    if (this.calls.parked.get(stepId) === call) this.calls.parked.delete(stepId)
    return this.own.delete(stepId)
  }

  park(fiber: Call["fiber"], request: StepRequest, decode: ResultDecoder): Effect.Effect<unknown, unknown> {
    const { journal, parked } = this.calls
    const { stepId } = request
    return Effect.async((answer) => {
      if (this.closed) return answer(Effect.interrupt)
      const resume = (exit: Exit.Exit<unknown, unknown>) => {
        this.unpark(stepId, call)
        if (!this.closed) this.blame.note(stepId, exit)
        answer(exit)
      }
      const call = { frame: this, fiber, decode, resume }
      parked.set(stepId, call)
      this.own.set(stepId, call)
      journal.request(request)
      return Effect.sync(() => {
        if (this.unpark(stepId, call) && !this.closed) journal.abandon(stepId)
      })
    })
  }

  /** Interrupts the frame's code. Calls that cannot be interrupted, as in a finalizer, are answered with interruption. */
  close(root: Call["fiber"] | undefined): void {
    this.closed = true
    if (root?.unsafePoll() === null) root.unsafeInterruptAsFork(FiberId.none)
    for (const call of Array.from(this.own.values())) call.resume(Exit.interrupt(FiberId.none))
  }
}

export const currentFrame = FiberRef.unsafeMake<Frame | undefined>(undefined, { join: (own) => own })
