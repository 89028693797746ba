/** What a turn that follows a pause or a failure reconsiders. It is decided from the log, before any node starts. */
import type { RunState, StepState } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { isRetriable } from "./Scope.ts"

export interface Resumption {
  /** Whether the step was last recorded before the run was resumed. */
  readonly precedes: (step: StepState) => boolean
  /** The failed steps of a paused run that are tried again. The engine has seen to those of a failed run. */
  readonly retried: ReadonlyArray<string>
}

/** The open gates that have an answer, and whether that answer cancels the run. */
const answered = ({ inbox }: RunState, open: ReadonlyArray<StepState>): Array<{ readonly cancels: boolean }> => {
  const answers = new Map(
    [...inbox.values()]
      .flatMap((signals) => [...signals.values()].slice(0, 1))
      .map(({ key, payload }) => [key, payload])
  )
  return open.flatMap(({ wait, ref: { meta } }) => {
    const answer = wait?.kind === "signal" ? answers.get(wait.key) : undefined
    if (!Predicate.isRecord(answer)) return []
    return [{ cancels: answer["decision"] === "reject" && Predicate.isRecord(meta) && meta["rejectCancels"] === true }]
  })
}

const failedBefore = ({ steps, openSteps }: RunState, position: number): Array<string> =>
  [...steps.values()].flatMap(({ ref: { stepId, parent }, result, lastPosition }) => {
    const isOutermost = parent === undefined || openSteps.has(parent)
    return result?._tag === "Failed" && isRetriable(result) && isOutermost && lastPosition < position ? [stepId] : []
  })

/**
 * A pause counts if it was for a gate. The end of a retry's delay, here or in a child, is no resume. Nor is a rejection
 * that cancels: nothing may run after it, and a gate that was skipped this time would never hear it.
 */
const followsGate = (state: RunState, gatedChildren: boolean): boolean => {
  const open = [...state.openSteps].flatMap((stepId) => state.steps.get(stepId) ?? [])
  const answers = answered(state, open)
  if (answers.length > 0) return !answers.some(({ cancels }) => cancels)
  const waits = new Set(open.map(({ wait }) => wait?.kind))
  return !waits.has("retry") && (waits.has("child") ? gatedChildren : waits.has("signal"))
}

export const resumptionOf = (state: RunState, gatedChildren: boolean): Resumption => {
  const from = followsGate(state, gatedChildren) ? state.pausedPosition : 0
  return {
    precedes: ({ epoch, lastPosition }) => epoch < state.epoch || lastPosition < from,
    retried: failedBefore(state, from)
  }
}
