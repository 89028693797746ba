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

const failedSteps = ({ steps, openSteps, pausedPosition }: RunState): Array<string> =>
  [...steps.values()].flatMap(({ ref: { stepId, parent }, result, lastPosition }) => {
    const isOutermost = parent === undefined || openSteps.has(parent)
    return result?._tag === "Failed" && isRetriable(result) && isOutermost && lastPosition < pausedPosition
      ? [stepId]
      : []
  })

export const resumptionOf = (state: RunState): Resumption => {
  const open = [...state.openSteps].flatMap((stepId) => state.steps.get(stepId) ?? [])
  const waits = new Set(open.map(({ wait }) => wait?.kind))
  const answers = answered(state, open)
  // The end of a retry's delay is no resume. Nor is a rejection, which a gate that is now skipped would never hear.
  const isResumed =
    answers.length > 0
      ? !answers.some(({ cancels }) => cancels)
      : !waits.has("retry") && (waits.has("signal") || waits.has("child"))
  // A child may have paused only for a delay of its own, and a failed node must not run again with nobody asking.
  const isAsked = isResumed && (answers.length > 0 || !waits.has("child"))
  const from = isResumed ? state.pausedPosition : 0
  return {
    precedes: ({ epoch, lastPosition }) => epoch < state.epoch || lastPosition < from,
    retried: isAsked ? failedSteps(state) : []
  }
}
