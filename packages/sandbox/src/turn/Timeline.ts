/** What a turn will replay, and in which order. */
import type { RunState, StepState } from "@runfold/core"
import { unfinishedSince } from "@runfold/step"

/**
 * The results that replay is expected to deliver, and the unfinished bodies that it is to enter again, as they first
 * happened. Entering a body at its old place keeps the order of its own results and those that it awaits from outside.
 */
export const timeline = (run: RunState, withBodies: boolean): Array<StepState> => {
  const entered = new Set<string>()
  const steps = [...run.steps.values()].filter((step) => {
    const { stepId, parent, kind } = step.ref
    if (kind === "compensation") return false
    if (parent !== undefined && !entered.has(parent)) return false
    if (withBodies && unfinishedSince(step) !== undefined) entered.add(stepId)
    return step.result !== undefined || entered.has(stepId)
  })
  const place = (step: StepState) => (step.result ? step.lastPosition : step.firstPosition)
  return steps.sort((a, b) => place(a) - place(b))
}
