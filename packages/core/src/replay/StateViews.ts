/** The views of `RunQuery.get`, for a tool that has folded a log itself. It has no keys, so secrets stay sealed. */
import { newerFormat } from "../kernel/log/Readable.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import * as Value from "../kernel/log/Value.ts"
import type { RunView, StepView } from "../services/ports/Results.ts"
import { stepView, viewOf } from "../services/query/Views.ts"

const withoutKeys = Value.codec()

/** A copy that later events do not change. It costs as much as the run has steps. */
export const runViewOf = (state: RunState): RunView => {
  const newer = newerFormat(state)
  if (newer) throw newer
  return viewOf(state, withoutKeys)
}

/** One step's part of the view, at a cost that does not grow with the run. */
export const stepViewOf = (state: RunState, stepId: string): StepView | undefined => {
  const step = state.steps.get(stepId)
  return step && stepView(state, step, withoutKeys)
}
