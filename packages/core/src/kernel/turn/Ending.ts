/** What follows once the workflow's code has stopped: children are settled, steps are undone, and the run ends. */
import { hasAnythingToUndo, isStopping, openSteps, stepsToCompensate } from "../log/Derived.ts"
import type { RunFailure } from "../log/Event.ts"
import type { RunState, StepState } from "../log/RunState.ts"
import type { SerializedError } from "../log/SerializedError.ts"
import * as StepId from "../log/StepId.ts"
import type { EndingBody } from "../run/Ownership.ts"
import type { Outbox } from "./Outbox.ts"
import type { Order } from "./Protocol.ts"
import { type CompensationStep, refOf } from "./Requests.ts"
import type { Outcome } from "../log/Outcome.ts"
import type { Steps } from "./Steps.ts"

/** The steps that were under way when the run last lost its owner. */
export const suspectsOf = (state: RunState): Array<StepState> =>
  openSteps(state).filter((step) => step.inFlight || step.ref.kind === "child")

export const takeoverLimit = (state: RunState, max: number): SerializedError => {
  const stepIds = suspectsOf(state).map((step) => step.ref.stepId)
  const during = stepIds.length > 0 ? `, in step ${stepIds.map((id) => JSON.stringify(id)).join(", ")}` : ""
  const message = `The run lost its owner ${state.takeovers} times in a row${during}, which is past the limit maxTakeovers (${max})`
  return { name: "LimitExceeded", message, data: { limit: "maxTakeovers", max, stepIds } }
}

const NO_CODE = { name: "CompensationMissing", message: "The workflow's code did not reach this step's compensation" }

/** What ends the run, or this generation of it. */
export type LastWord = EndingBody | Extract<Outcome, { readonly _tag: "Continued" }>

export class Ending {
  /** The run is cancelled, or has failed with something to undo. */
  isUndoing = false
  private hasAbandoned = false
  /** The steps that are still to be undone, latest last. They are known once every child has ended. */
  private toUndo: Array<StepState> | undefined
  /** The one whose compensation has been requested. */
  private current: string | undefined

  /** `outcome` is absent when the code was stopped by a cancel, or by compensation that an earlier turn began. */
  constructor(
    private readonly state: RunState,
    private readonly outbox: Outbox,
    private readonly steps: Steps,
    private readonly order: Order,
    private readonly outcome: Outcome | undefined
  ) {}

  private get failure(): RunFailure | undefined {
    const { outcome } = this
    const own = outcome && "error" in outcome ? outcome : undefined
    return this.state.compensation?.failure ?? (own && { error: own.error, failure: own.failure, blame: own.blame })
  }

  /**
   * Takes the next move, with an empty outbox. Gives the run's ending once nothing else is left to do. A cancel that gets
   * into the log before that ending wins, since the turn then decides anew.
   */
  next(cancelId: string): LastWord | undefined {
    const { state, outcome, steps } = this
    if (outcome?._tag === "Cancelled" && !state.cancel) {
      return void this.outbox.send({ _tag: "CancelRequested", id: cancelId, reason: outcome.reason })
    }
    // After a defect the steps and children stay as they are, for a resume.
    if (!this.hasAbandoned && (isStopping(state) || outcome?._tag !== "Defect")) {
      this.hasAbandoned = true
      this.isUndoing = this.failure !== undefined && hasAnythingToUndo(state)
      steps.abandonStrays()
    }
    this.isUndoing ||= isStopping(state)
    if (this.outbox.size > 0) return undefined
    // Children end first: one that completes all the same has to be undone too.
    if (this.isUndoing && (state.openChildren.size > 0 || !this.undoNext())) return undefined
    if (this.hasAbandoned && state.openChildren.size > 0 && steps.children.isBusy) return undefined
    return steps.tickets.isBusy ? undefined : this.ending()
  }

  private ending(): LastWord {
    const { state, outcome, failure } = this
    if (state.cancel) return { _tag: "RunCancelled", reason: state.cancel.reason }
    if (failure) return { _tag: "RunFailed", ...failure }
    if (outcome?._tag === "Completed") return { _tag: "RunCompleted", output: outcome.output }
    if (outcome?._tag === "Continued") return outcome
    throw new Error("A runner gave up its turn for no reason that the log knows")
  }

  /** One compensation at a time, latest step first. Answers whether all are done. */
  private undoNext(): boolean {
    const { state } = this
    this.toUndo ??= stepsToCompensate(state).reverse()
    if (this.toUndo.length > 0 && !state.compensation) {
      this.outbox.send({ _tag: "CompensationStarted", failure: state.cancel ? undefined : this.failure })
      return false
    }
    for (let step = this.toUndo.at(-1); step; step = this.toUndo.at(-1)) {
      const result = state.steps.get(StepId.compensationOf(step.ref.stepId))?.result
      if (result === undefined) {
        if (this.current !== step.ref.stepId) this.requestCompensation(step)
        return false
      }
      this.toUndo.pop()
      if (result._tag === "Completed") continue
      const message = `The compensation of step ${JSON.stringify(step.ref.stepId)} failed: ${result.error.message}`
      this.order({ _tag: "Report", level: "error", message })
    }
    return true
  }

  private requestCompensation({ ref: { stepId, nodeId, nodeName } }: StepState): void {
    this.current = stepId
    const undoes = this.steps.playback.compensable.get(stepId)
    const step = { kind: "step", stepId: StepId.compensationOf(stepId), nodeId, nodeName } as const
    if (undoes) return this.steps.want({ ...step, retry: undoes.compensate?.retry, undoes } as CompensationStep)
    this.outbox.send({ _tag: "StepFailed", ...refOf(step), kind: "compensation", reason: "defect", error: NO_CODE })
  }
}
