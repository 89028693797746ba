/** Runs a turn on a fiber of its own, which starts with the turn's scope, span and log annotations. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { annotated, refsOf, refValue, spanIn, startFiber, withValues } from "../runtime/Refs.ts"
import type { Program } from "../runtime/Runner.ts"
import { after, asEffect, type Call, follow } from "../store/Calls.ts"
import type { ResumeError } from "../services/ports/WorkflowEngine.ts"
import type { RunLog } from "../store/RunLog.ts"
import type { Env } from "../Env.ts"
import * as Metrics from "../runtime/Metrics.ts"
import { openSpan } from "./Spans.ts"
import { Turn, type TurnOptions } from "./Turn.ts"

const forkTurn =
  (
    env: Env,
    log: RunLog,
    program: Program | undefined,
    options: TurnOptions,
    caller: FiberRefs.FiberRefs,
    scope: Scope.CloseableScope
  ): Call<void, ResumeError> =>
  (done) => {
    const { state } = log
    const { runId, workflow, version } = state.created
    const open = openSpan(caller, "runfold.turn", spanIn(caller), { runId, workflow, version, turn: state.turn })
    const services = new Map(refValue(caller, FiberRef.currentContext).unsafeMap).set(Scope.Scope.key, scope)
    if (open) services.set(Tracer.ParentSpan.key, open.span)
    const refs = withValues(caller, FiberId.unsafeMake(), [
      [FiberRef.currentContext, Context.unsafeMake(services)],
      annotated(caller, { runId, workflow })
    ])
    const endSpan = (exit: Exit.Exit<void, ResumeError>) => {
      if (exit._tag === "Success") open?.span.attribute("status", state.status)
      open?.end(exit)
    }
    const turn = new Turn(env, log, refs, options).run(program, scope) as Effect.Effect<void, ResumeError>
    return follow(startFiber(refs, turn), (exit) => done(after(() => endSpan(exit), exit)))
  }

export const runTurn = (
  env: Env,
  log: RunLog,
  program: Program | undefined,
  options: TurnOptions
): Effect.Effect<void, ResumeError> => {
  Metrics.turns.unsafeUpdate(1, [])
  if (options.afterCrash) Metrics.takeovers.unsafeUpdate(1, [])
  return Effect.flatMap(Scope.make(), (scope) =>
    Effect.withFiberRuntime((caller) => asEffect(forkTurn(env, log, program, options, refsOf(caller), scope)))
  )
}
