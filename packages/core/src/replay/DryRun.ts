/** A turn that only replays: its journal answers from the log, and ends the turn where a live one would start work. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { isDeepStrictEqual } from "node:util"
import { RunnerUnavailable } from "../kernel/Errors.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { Codec } from "../kernel/log/Value.ts"
import { type Journal, TurnOver } from "../runtime/Journal.ts"
import { type Divergence, Playback } from "../kernel/turn/Playback.ts"
import { defect, type Outcome, type Program } from "../runtime/Runner.ts"
import type { Env } from "../Env.ts"
import { turnOver } from "../turn/Lease.ts"
import type { ReplayReport } from "./Replay.ts"

const MAX_SHOWN = 200

const show = (value: unknown): string => {
  const text = JSON.stringify(value)
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text
}

const describeOutcome = (outcome: Outcome): string => {
  if (outcome._tag === "Completed") return `completed with ${show(outcome.output)}`
  return outcome._tag === "Cancelled"
    ? "cancelled the run"
    : `failed with ${outcome.error.name}: ${outcome.error.message}`
}

/** A failed run's code may well end otherwise, since that is what mending it means, but not before its recorded steps. */
const compareEnding = (
  { ending, position }: RunState,
  outcome: Outcome,
  isEarly: boolean,
  { reveal }: Codec
): Divergence | undefined => {
  const attempted = describeOutcome(outcome)
  if (ending?._tag === "RunCompleted") {
    if (outcome._tag === "Completed" && isDeepStrictEqual(reveal(outcome.output), reveal(ending.output)))
      return undefined
    const advice =
      "If the change is meant, give it a new version. If not, look for a clock, counter or random value that is read outside a step."
    return {
      cause: "outcome",
      position: ending.position,
      recorded: `the output ${show(ending.output)}`,
      attempted,
      advice
    }
  }
  const hasFailed = ending?._tag === "RunFailed"
  return outcome._tag === "Defect" && (isEarly || !hasFailed)
    ? {
        cause: "outcome",
        position,
        recorded: hasFailed ? "more steps before its failure" : "no failure",
        attempted,
        advice: "Mend the code, or keep the old version for open runs."
      }
    : undefined
}

export const dryRun = (
  state: RunState,
  program: Program,
  { limits, values }: Env
): Effect.Effect<ReplayReport, RunnerUnavailable> =>
  Effect.gen(function* () {
    const playback = new Playback(state)
    let steps = 0
    const journal: Journal = {
      run: state,
      limits,
      values,
      dry: true,
      draining: false,
      request: (request) => void playback.request(request),
      abandon: (stepId) => void playback.active.delete(stepId),
      next: Effect.suspend(() => {
        const delivery = playback.take()
        if (delivery === undefined) return turnOver
        steps++
        return Effect.succeed(delivery)
      }),
      diverge: (stepId, why) =>
        Effect.zipRight(
          Effect.sync(() => playback.reject(stepId, why)),
          turnOver
        ),
      forget: () => Effect.void,
      retry: () => Effect.void,
      wake: () => {}
    }
    const exit = yield* Effect.exit(Effect.scoped(Effect.suspend(() => program.execute(journal))))
    if (Exit.isFailure(exit) && Cause.squash(exit.cause) instanceof RunnerUnavailable)
      return yield* Cause.squash(exit.cause) as RunnerUnavailable
    const outcome = Exit.getOrElse(exit, (cause): Outcome | undefined => {
      const error = Cause.squash(cause)
      return error instanceof TurnOver ? undefined : defect(error)
    })
    const parted = playback.divergence
    const isEarly = !playback.reaches(Infinity)
    // A defect says more than the steps that it kept the code from.
    const divergence =
      (outcome?._tag === "Defect" ? parted : playback.divergence) ??
      (outcome && compareEnding(state, outcome, isEarly, values))
    const { runId, workflow, version } = state.created
    return { runId, workflow, version, steps, ...(divergence && { divergence }) }
  })
