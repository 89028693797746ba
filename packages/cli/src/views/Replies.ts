/** The agent's replies that a gate asks about, as in "answer the questions above". */
import type { StepView } from "@runfold/core"
import { metaField } from "./FanOut.ts"

const MAX_REPLIES = 3

const isReply = (step: StepView, kinds: ReadonlyMap<string, unknown>): boolean => {
  const { stepId } = step
  const kind = kinds.get(stepId)
  const isIteration = /\/\d+$/.test(stepId) && kinds.get(stepId.replace(/\/\d+$/, "")) === "loop"
  const isAgent = kind === "prompt" || kind === "command" || isIteration || stepId.endsWith("#on_reject")
  return isAgent && step.status === "completed"
}

/** The latest reply since the gate before this one, with those that were written at the same time. */
export const repliesBefore = (steps: ReadonlyArray<StepView>, gateStepId: string): Array<StepView> => {
  const kinds = new Map(steps.map((step) => [step.stepId, metaField(step, "kind")]))
  const earlier = steps.slice(
    0,
    steps.findIndex(({ stepId }) => stepId === gateStepId)
  )
  const since = earlier.findLastIndex(({ kind, status }) => kind === "signal" && status === "completed")
  const replies = earlier.slice(since + 1).filter((step) => isReply(step, kinds))
  const latest = replies.at(-1)
  return replies.filter((step) => step === latest || (step.endedAt ?? 0) > (latest?.startedAt ?? 0)).slice(-MAX_REPLIES)
}
