/** One turn, from just after its `TurnStarted` until the run ends, pauses, or is let go. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as Scope from "effect/Scope"
import type * as Tracer from "effect/Tracer"
import { atMost } from "../Host.ts"
import { concat, release } from "../log/Decide.ts"
import { needsCode, openSteps } from "../log/Derived.ts"
import type { RunState } from "../log/RunState.ts"
import { TurnOver } from "../runner/Journal.ts"
import { stopFiber } from "../runner/Refs.ts"
import type { Outcome, Program } from "../runner/Runner.ts"
import type { LogError, RunLog, Transaction } from "../store/RunLog.ts"
import { conclude, type TurnParts } from "./Ending.ts"
import type { Env } from "./Env.ts"
import { Lease, ownsTurn } from "./Lease.ts"
import { defect, LiveJournal } from "./LiveJournal.ts"
import * as Metrics from "./Metrics.ts"
import { Work, type WorkOptions } from "./Work.ts"

export interface TurnOptions extends WorkOptions {
  readonly turnId: string
}

/** A store that does not answer must not hold up a shutdown. The lease then expires by itself. */
export const RELEASE_TIMEOUT_MS = 2000

/** Lets go of a turn that is still ours, with the results that it has not committed yet. */
export const releaseTurn = (env: Env, log: RunLog, turnId: string, last?: () => Transaction): Effect.Effect<void> =>
  atMost(
    env.host,
    RELEASE_TIMEOUT_MS,
    Effect.ignore(
      log.transact((state) =>
        ownsTurn(state, turnId) ? concat(last?.() ?? { events: [] }, release(env.now())) : undefined
      )
    )
  )

const suspects = (state: RunState) => openSteps(state).filter((step) => step.inFlight || step.ref.kind === "child")

const takeoverLimit = (state: RunState, max: number) => {
  const stepIds = suspects(state).map((step) => step.ref.stepId)
  const during = stepIds.length > 0 ? `, in step ${stepIds.map((id) => JSON.stringify(id)).join(", ")}` : ""
  const message = `The run lost its owner ${state.takeovers} times in a row${during}, which is past the limit maxTakeovers (${max})`
  return { name: "LimitExceeded", message, data: { limit: "maxTakeovers", max, stepIds } }
}

interface Execution {
  fiber?: Fiber.RuntimeFiber<Outcome, TurnOver>
  stopped?: true
}

/** Runs the code, unless there is no point. */
const execute = (
  { env, state, lease, work, journal }: TurnParts,
  program: Program | undefined,
  execution: Execution
): Effect.Effect<Outcome | undefined, TurnOver, Scope.Scope> =>
  Effect.gen(function* () {
    if (program === undefined || lease.isOver || !needsCode(state)) return undefined
    if (state.takeovers > env.limits.maxTakeovers) {
      const error = takeoverLimit(state, env.limits.maxTakeovers)
      const killer = suspects(state).find((step) => step.ref.kind === "compensation")
      if (killer === undefined) return { _tag: "Defect", error, blame: [] }
      work.outbox.send({ _tag: "StepFailed", ...killer.ref, reason: "defect", error })
      yield* work.flush
    }
    const fiber = (execution.fiber = yield* Effect.fork(Effect.suspend(() => program.execute(journal))))
    const exit = yield* fiber.await
    journal.close()
    if (Exit.isSuccess(exit)) return journal.verdict(exit.value)
    const cause = Cause.squash(exit.cause)
    return journal.verdict(cause instanceof TurnOver || execution.stopped ? undefined : defect(cause))
  })

const live = (env: Env, log: RunLog, program: Program | undefined, options: TurnOptions, span: Tracer.AnySpan) =>
  Effect.gen(function* () {
    const { state } = log
    const { turnId } = options
    const lease = new Lease(env, log, turnId)
    const work = new Work(env, state, lease, span, yield* Effect.getFiberRefs, options)
    const parts = { env, state, lease, work, journal: new LiveJournal(state, env.limits, work, lease) }
    const execution: Execution = {}
    // Code that is busy, and not waiting in the journal, would not notice by itself.
    const stopCode = () => {
      execution.stopped = true
      parts.journal.close()
      execution.fiber?.unsafeInterruptAsFork(FiberId.none)
    }
    lease.onFailure = () => {
      work.wake()
      stopCode()
    }
    log.onEvent = (event) => {
      work.observe(event)
      if (parts.journal.isClosed || event._tag === "RunPaused" || event._tag === "TurnReleased") return
      if (lease.isOver || (event._tag === "CancelRequested" && !needsCode(state))) stopCode()
    }
    yield* lease.keep
    const finish = Effect.gen(function* () {
      parts.journal.close()
      yield* stopFiber(execution.fiber)
      yield* work.halt
      yield* work.children.releaseAll
      if (!lease.isOver) yield* releaseTurn(env, log, turnId, () => work.outbox.peek())
      log.onEvent = undefined
    })
    yield* execute(parts, program, execution).pipe(
      Effect.flatMap((outcome) => (lease.isOver ? Effect.void : conclude(parts, outcome))),
      Effect.catchTag("TurnOver", () => Effect.void),
      Effect.ensuring(finish)
    )
    if (lease.failure) yield* Effect.fail(lease.failure)
  })

export const runTurn = (
  env: Env,
  log: RunLog,
  program: Program | undefined,
  options: TurnOptions
): Effect.Effect<void, LogError> => {
  const { created, turn } = log.state
  const attributes = { runId: created.runId, workflow: created.workflow }
  Metrics.turns.unsafeUpdate(1, [])
  if (options.afterCrash) Metrics.takeovers.unsafeUpdate(1, [])
  return Effect.useSpan(
    "runfold.turn",
    { attributes: { ...attributes, version: created.version, turn }, captureStackTrace: false },
    (span) =>
      Effect.scoped(live(env, log, program, options, span)).pipe(
        Effect.withParentSpan(span),
        Effect.annotateLogs(attributes),
        Effect.tap(() => span.attribute("status", log.state.status))
      )
  )
}
