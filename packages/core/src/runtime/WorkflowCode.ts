/** Runs a program on a fiber, and is its `Journal`: what the code asks becomes facts for the turn. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as FiberRefs from "effect/FiberRefs"
import { RunnerUnavailable } from "../kernel/Errors.ts"
import type { Input } from "../kernel/turn/Protocol.ts"
import type { Delivery } from "../kernel/turn/Requests.ts"
import { defect, type Outcome } from "../kernel/log/Outcome.ts"
import { type Journal, TurnOver } from "./Journal.ts"
import { startFiber } from "./Refs.ts"
import type { TurnParts } from "./TurnLoop.ts"

const turnOver = Effect.fail(new TurnOver())

export class WorkflowCode {
  private fiber: Fiber.RuntimeFiber<unknown> | undefined
  /** The code's call that waits for the turn's answer. */
  private resume: ((answer: Effect.Effect<Delivery | undefined, TurnOver>) => void) | undefined
  private isStopped = false

  constructor(
    private readonly parts: TurnParts,
    private readonly refs: FiberRefs.FiberRefs,
    private readonly feed: (input: Input) => void,
    private readonly onUnavailable: (error: RunnerUnavailable) => void
  ) {}

  private ask<A extends Delivery | void>(input: Input): Effect.Effect<A, TurnOver> {
    const asked = Effect.async<Delivery | undefined, TurnOver>((resume) => {
      if (this.isStopped) return resume(turnOver)
      this.resume = resume
      this.feed(input)
      // A replayed result is there at once.
      if (this.resume !== resume) return undefined
      return Effect.sync(() => {
        this.resume = undefined
        this.feed({ _tag: "CodeWaits", waits: false })
      })
    })
    return asked as Effect.Effect<A, TurnOver>
  }

  private journal(): Journal {
    const { env, log, settings, children, drain } = this.parts
    return {
      run: log.state,
      limits: env.limits,
      values: env.values,
      dry: settings.turnId === undefined,
      get draining() {
        return drain?.draining === true
      },
      request: (request) => {
        if (request.kind === "child") children?.adopt(request)
        this.feed({ _tag: "Requested", request })
      },
      abandon: (stepId) => this.feed({ _tag: "Abandoned", stepId }),
      next: this.ask({ _tag: "CodeWaits", waits: true }),
      diverge: (stepId, why) => this.ask<never>({ _tag: "ResultRejected", stepId, why }),
      forget: (stepIds) => this.ask({ _tag: "Reconsidered", how: "StepsForgotten", stepIds }),
      retry: (stepIds) => this.ask({ _tag: "Reconsidered", how: "StepsRetried", stepIds }),
      wake: () => this.feed({ _tag: "Tick" })
    }
  }

  private outcomeOf(exit: Exit.Exit<Outcome | undefined, unknown>): Outcome | undefined {
    if (Exit.isSuccess(exit)) return exit.value
    const error = Cause.squash(exit.cause)
    if (error instanceof RunnerUnavailable) return void this.onUnavailable(error)
    return error instanceof TurnOver || (this.isStopped && Cause.isInterrupted(exit.cause)) ? undefined : defect(error)
  }

  run(): void {
    const { program } = this.parts
    // Yielding first unwinds the stack, which runs that are submitted from steps would otherwise pile up.
    const code = Effect.flatMap(Effect.yieldNow(), () => program?.execute(this.journal()) ?? Effect.succeed(undefined))
    // The refs hold the turn's scope.
    const fiber = startFiber(this.refs, Effect.exit(code as Effect.Effect<Outcome | undefined, unknown>))
    this.fiber = fiber
    fiber.addObserver((exit) => this.feed({ _tag: "CodeEnded", outcome: this.outcomeOf(Exit.flatten(exit)) }))
  }

  answer(answer: Effect.Effect<Delivery | undefined, TurnOver>): void {
    const { resume } = this
    this.resume = undefined
    resume?.(answer)
  }

  stop(): void {
    this.isStopped = true
    if (this.resume) this.answer(turnOver)
    else this.fiber?.unsafeInterruptAsFork(FiberId.none)
  }
}
