/** Whether an open run could go on under other code. Following the history is not enough: the code also takes on its debts. */
import * as Effect from "effect/Effect"
import { isStopping, stepsToCompensate } from "../kernel/log/Derived.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { Journal, Outcome, StepRequest } from "../runtime/Journal.ts"
import type { Program } from "../runtime/Runner.ts"
import { orMissing } from "../services/Cascades.ts"
import type { Engine } from "../services/Engine.ts"
import type { ReadError } from "../services/ports/RunQuery.ts"
import type { UpgradeRefusal } from "../services/ports/Upgrades.ts"
import type { CodeError } from "../services/ports/WorkflowEngine.ts"
import { RunLog, WITHOUT_VALUES } from "../store/RunLog.ts"
import { divergenceIn } from "./DryRun.ts"

export type Misfit = Omit<UpgradeRefusal, "runId">

export interface Fit {
  readonly misfit: Misfit | undefined
  /** The code goes on past the history before any of the run's waits ends. */
  readonly hasWork: boolean
}

/** What code did in a dry replay. */
interface Conduct {
  readonly requests: Map<string, StepRequest>
  readonly forgotten: Array<string>
  outcome?: Outcome
}

const observed = (program: Program, conduct: Conduct): Program => ({
  ...program,
  execute: (journal) => {
    const spies: Pick<Journal, "request" | "forget"> = {
      request: (request) => (conduct.requests.set(request.stepId, request), journal.request(request)),
      forget: (stepIds) => (stepIds.forEach((stepId) => conduct.forgotten.push(stepId)), journal.forget(stepIds))
    }
    const execution = program.execute(Object.assign(Object.create(journal) as Journal, spies))
    return Effect.tap(execution, (outcome) => void (conduct.outcome = outcome))
  }
})

const quote = (text: string): string => JSON.stringify(text)

const refusesInput = ({ outcome, requests }: Conduct): Misfit | undefined =>
  outcome?._tag === "Defect" && outcome.error.name === "InvalidInput" && requests.size === 0
    ? {
        reason: "input",
        message: outcome.error.message,
        advice: "Make the new version accept the inputs of open runs: a new field must be optional or have a default."
      }
    : undefined

const lacksCompensation = (state: RunState, { requests }: Conduct): Misfit | undefined => {
  const openChildren = [...state.openChildren].flatMap((runId) => state.children.get(runId)?.started ?? [])
  const owed = [
    ...stepsToCompensate(state).map(({ ref }) => ref),
    ...openChildren.filter(({ compensable, stepId }) => compensable && state.openSteps.has(stepId))
  ]
  const lost = owed.find(({ stepId }) => {
    const request = requests.get(stepId)
    // The body that makes a nested request is not entered in a dry replay.
    if (request === undefined) return state.steps.get(stepId)?.ref.parent === undefined
    return !("compensate" in request && request.compensate)
  })
  return (
    lost && {
      reason: "compensation",
      message: `Step ${quote(lost.stepId)} has a compensation, and in the new code it has none, so a cancel or a failure could not undo it`,
      advice: "Keep the step's `compensate`, or give it one that does nothing if it is no longer to be undone."
    }
  )
}

/** A graph runs a node again when what it depends on has changed. */
const repeatsStep = (state: RunState, { forgotten }: Conduct): Misfit | undefined => {
  const stepId = forgotten.find((id) => state.steps.get(id)?.status === "completed")
  return stepId === undefined
    ? undefined
    : {
        reason: "repeats",
        message: `Step ${quote(stepId)} has completed, and the new version would run it again, since what it depends on has changed`,
        advice: "Keep the dependencies of completed nodes, or evict the step first if it is meant to run again."
      }
}

/** A child keeps its version. If only its parent's code holds that version's code, nothing could run it afterwards. */
const strandsChild = ({ env, catalog }: Engine, state: RunState, { requests }: Conduct) =>
  Effect.gen(function* () {
    for (const childRunId of state.openChildren) {
      const link = state.children.get(childRunId)?.started
      const request = link && requests.get(link.stepId)
      if (!link || request?.kind !== "child" || (request.version ?? link.child.version) === link.child.version) continue
      const child = (yield* orMissing(RunLog.load(env, childRunId, WITHOUT_VALUES)))?.state
      const subject = `Its child ${quote(childRunId)}`
      if (child === undefined) {
        const message = `${subject} is recorded, and would be created on the old version with the new code's input`
        return { reason: "child", message, advice: "Resume the run, and upgrade it once it has paused." } as const
      }
      const { workflow, version } = child.created
      if (child.ending || version === request.version) continue
      if (yield* Effect.isSuccess(catalog.resolve(workflow, version))) continue
      return {
        reason: "child",
        message: `${subject} is on version ${quote(version)} of ${quote(workflow)}, which the new code no longer holds`,
        advice: "Upgrade the child first, or put its version in `previous`."
      } as const
    }
    return undefined
  })

export const checkFit = (engine: Engine, log: RunLog, program: Program): Effect.Effect<Fit, CodeError | ReadError> =>
  Effect.gen(function* () {
    const { state } = log
    const conduct: Conduct = { requests: new Map(), forgotten: [] }
    const end = yield* engine.ownership.replay(log, observed(program, conduct))
    // A run that only undoes its steps needs no more of the code than their compensations.
    const divergence = isStopping(state) && !end.blockage ? undefined : divergenceIn(state, end, engine.env.values)
    const diverges: Misfit | undefined = divergence && {
      reason: "diverges",
      message: `The log holds ${divergence.recorded}, but the code ${divergence.attempted}`,
      advice: divergence.advice,
      divergence
    }
    const misfit =
      refusesInput(conduct) ??
      diverges ??
      lacksCompensation(state, conduct) ??
      (isStopping(state) ? undefined : repeatsStep(state, conduct)) ??
      (yield* strandsChild(engine, state, conduct))
    const hasNewStep = [...conduct.requests.keys()].some((stepId) => !state.steps.has(stepId))
    return { misfit, hasWork: hasNewStep || conduct.outcome !== undefined }
  })
