/** One turn, from just after its `TurnStarted` until the run ends, pauses, or is let go. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as FiberRefs from "effect/FiberRefs"
import * as Scope from "effect/Scope"
import { RunnerUnavailable } from "../kernel/Errors.ts"
import { whyUnreadable } from "../kernel/log/Readable.ts"
import type { ResumeError } from "../services/ports/WorkflowEngine.ts"
import { needsCode, openSteps } from "../kernel/log/Derived.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { TurnOver } from "../runtime/Journal.ts"
import { startFiber, stopFibers } from "../runtime/Refs.ts"
import { defect, type Outcome, type Program } from "../runtime/Runner.ts"
import type { RunLog } from "../store/RunLog.ts"
import { conclude, type TurnParts } from "./Ending.ts"
import type { Env } from "../Env.ts"
import { Lease } from "./Lease.ts"
import { LiveJournal } from "./LiveJournal.ts"
import { releaseTurn } from "./Release.ts"
import { Work, type WorkOptions } from "./Work.ts"

export interface TurnOptions extends WorkOptions {
  readonly turnId: string
}

const suspects = (state: RunState) => openSteps(state).filter((step) => step.inFlight || step.ref.kind === "child")

const takeoverLimit = (state: RunState, max: number) => {
  const stepIds = suspects(state).map((step) => step.ref.stepId)
  const during = stepIds.length > 0 ? `, in step ${stepIds.map((id) => JSON.stringify(id)).join(", ")}` : ""
  const message = `The run lost its owner ${state.takeovers} times in a row${during}, which is past the limit maxTakeovers (${max})`
  return { name: "LimitExceeded", message, data: { limit: "maxTakeovers", max, stepIds } }
}

/** `refs` hold the scope that the program and the watch on the store require. */
export class Turn implements TurnParts {
  readonly state: RunState
  readonly lease: Lease
  readonly work: Work
  readonly journal: LiveJournal
  private code: Fiber.RuntimeFiber<Outcome, TurnOver> | undefined
  private stopped = false
  /** Why this process cannot take the run further. */
  private obstacle: ResumeError | undefined

  constructor(
    readonly env: Env,
    private readonly log: RunLog,
    private readonly refs: FiberRefs.FiberRefs,
    private readonly options: TurnOptions
  ) {
    const state = (this.state = log.state)
    this.lease = new Lease(env, log, options.turnId, refs)
    this.work = new Work(env, state, this.lease, refs, options)
    this.journal = new LiveJournal(state, env.limits, env.values, this.work, this.lease)
    this.lease.onFailure = () => {
      this.work.wake()
      this.stopCode()
    }
    log.onEvent = (event) => {
      this.work.observe(event)
      this.obstacle ??= needsCode(state) ? whyUnreadable(state, env.values.keyIds) : undefined
      if (this.obstacle) return this.stopCode()
      if (this.journal.isClosed || event._tag === "RunPaused" || event._tag === "TurnReleased") return
      if (this.lease.isOver || (event._tag === "CancelRequested" && !needsCode(state))) this.stopCode()
    }
  }

  /** Code that is busy, and not waiting in the journal, would not notice by itself. */
  private stopCode(): void {
    this.stopped = true
    this.journal.close()
    this.code?.unsafeInterruptAsFork(FiberId.none)
  }

  /** Runs the code, unless there is no point. */
  private execute(program: Program | undefined): Effect.Effect<Outcome | undefined, TurnOver> {
    const { env, state, work } = this
    if (program === undefined || this.lease.isOver || !needsCode(state)) return Effect.succeed(undefined)
    if (state.takeovers <= env.limits.maxTakeovers) return this.runCode(program)
    const error = takeoverLimit(state, env.limits.maxTakeovers)
    const killer = suspects(state).find((step) => step.ref.kind === "compensation")
    if (killer === undefined) return Effect.succeed({ _tag: "Defect", error, blame: [] })
    work.outbox.send({ _tag: "StepFailed", ...killer.ref, reason: "defect", error })
    return Effect.zipRight(work.flush, this.runCode(program))
  }

  private runCode(program: Program): Effect.Effect<Outcome | undefined> {
    const { journal } = this
    const verdict = (exit: Exit.Exit<Outcome, TurnOver>) => {
      journal.close()
      if (exit._tag === "Success") return journal.verdict(exit.value)
      const cause = Cause.squash(exit.cause)
      if (cause instanceof RunnerUnavailable) this.obstacle = cause
      return journal.verdict(cause instanceof TurnOver || this.stopped ? undefined : defect(cause))
    }
    return Effect.async((resume) => {
      // Yielding first unwinds the stack, which runs that are submitted from steps would otherwise pile up.
      const code = Effect.flatMap(Effect.yieldNow(), () => program.execute(journal)) as Effect.Effect<Outcome, TurnOver>
      this.code = startFiber(this.refs, code)
      if (this.stopped) this.stopCode()
      this.code.addObserver((exit) => resume(Effect.sync(() => verdict(exit))))
    })
  }

  private *letGo() {
    const { env, log, lease, work } = this
    this.journal.close()
    yield* stopFibers([this.code])
    log.interrupt()
    yield* work.halt()
    yield* work.children.releaseAll()
    if (!lease.isOver) yield* releaseTurn(env, log, this.options.turnId, () => work.outbox.peek())
  }

  /** Whatever became of letting go: a lease that went on being renewed would keep the run from every other worker. */
  private close(scope: Scope.CloseableScope, exit: Exit.Exit<unknown, unknown>): Effect.Effect<void> {
    this.log.onEvent = undefined
    return Effect.flatMap(this.lease.stop(), () => Scope.close(scope, exit))
  }

  run(program: Program | undefined, scope: Scope.CloseableScope): Effect.Effect<void, ResumeError, Scope.Scope> {
    const { lease } = this
    return lease.keep().pipe(
      Effect.flatMap(() => this.execute(program)),
      Effect.flatMap((outcome) => (lease.isOver || this.obstacle ? Effect.void : conclude(this, outcome))),
      Effect.ignore,
      Effect.ensuring(Effect.gen(() => this.letGo())),
      Effect.flatMap(() => {
        const failure = lease.failure ?? this.obstacle
        return failure ? Effect.fail(failure) : Effect.void
      }),
      Effect.onExit((exit) => this.close(scope, exit))
    )
  }
}
