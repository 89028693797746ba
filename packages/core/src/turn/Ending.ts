/** What a turn does once the workflow's code has stopped: settle children, undo steps, and end the run. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { concat, end, type EndingBody } from "../kernel/run/Decide.ts"
import { hasAnythingToUndo, stepsToCompensate } from "../kernel/log/Derived.ts"
import type { RunFailure } from "../kernel/log/Event.ts"
import { headerOf } from "../kernel/log/Index.ts"
import type { RunState, StepState } from "../kernel/log/RunState.ts"
import * as StepId from "../kernel/log/StepId.ts"
import type { BodyRequest, TurnOver } from "../runtime/Journal.ts"
import type { Outcome } from "../runtime/Runner.ts"
import type { Env } from "../Env.ts"
import type { Lease } from "./Lease.ts"
import { isStopping, type LiveJournal } from "./LiveJournal.ts"
import * as Metrics from "../runtime/Metrics.ts"
import { stepInfo } from "../runtime/StepInfo.ts"
import type { Work } from "./Work.ts"

export interface TurnParts {
  readonly env: Env
  readonly state: RunState
  readonly lease: Lease
  readonly work: Work
  readonly journal: LiveJournal
}

const NO_CODE = { name: "CompensationMissing", message: "The workflow's code did not reach this step's compensation" }

const compensationRequest = ({ state, journal }: TurnParts, { ref, result, copied }: StepState): BodyRequest => {
  const compensation = journal.compensable.get(ref.stepId)?.compensate
  const setup = compensation?.fiber
  const output = result?._tag === "Completed" ? Option.some(result.output) : Option.none()
  return {
    kind: "step",
    stepId: StepId.compensationOf(ref.stepId),
    nodeId: ref.nodeId,
    nodeName: ref.nodeName,
    retry: compensation?.retry,
    fiber: setup && (({ attempt }) => setup(stepInfo(state, ref.stepId, attempt, copied?.nonce))),
    run: ({ attempt }) =>
      compensation?.run(output, stepInfo(state, ref.stepId, attempt, copied?.nonce)) ??
      Effect.succeed({ _tag: "Failed", reason: "defect", error: NO_CODE })
  }
}

/** Children end first: one that completes all the same has to be undone too. */
const undo = (turn: TurnParts, failure: RunFailure | undefined) =>
  Effect.gen(function* () {
    const { state, work } = turn
    yield* work.until(() => (state.openChildren.size === 0 && work.outbox.isEmpty) || undefined)
    const steps = stepsToCompensate(state)
    if (steps.length > 0 && !state.compensation) {
      work.outbox.send({ _tag: "CompensationStarted", failure })
      yield* work.flush
    }
    for (const step of steps) {
      const request = compensationRequest(turn, step)
      work.want(request)
      const result = yield* work.until(() => state.steps.get(request.stepId)?.result)
      if (result._tag === "Failed") {
        yield* Effect.logError(
          `The compensation of step ${JSON.stringify(step.ref.stepId)} failed: ${result.error.message}`
        )
      }
    }
  })

/** A cancel that gets into the log first wins, and then this appends nothing. */
const append = ({ env, lease, work }: TurnParts, ending: EndingBody) =>
  lease.commit((state) => {
    if (state.cancel && ending._tag !== "RunCancelled") return undefined
    const last = work.outbox.peek()
    const onCommit = () => {
      last.onCommit?.()
      Metrics.endings.unsafeUpdate(state.status, [])
    }
    return { ...concat(last, end(headerOf(state), ending, env.now())), onCommit }
  })

const failureOf = ({ error, failure, blame }: RunFailure): RunFailure => ({ error, failure, blame })

/** `outcome` is absent when the code was stopped by a cancel or by compensation under way. */
export const conclude: (turn: TurnParts, outcome: Outcome | undefined) => Effect.Effect<void, TurnOver> =
  Effect.fnUntraced(function* (turn: TurnParts, outcome: Outcome | undefined) {
    const { env, state, work, lease } = turn
    yield* work.halt()
    // What the log lacks cannot be seen to be open, or to need undoing.
    if (!work.outbox.isEmpty) yield* work.flush
    if (outcome?._tag === "Cancelled" && !state.cancel) {
      work.outbox.send({ _tag: "CancelRequested", id: env.host.uuid(), reason: outcome.reason })
      yield* work.flush
    }
    const failure = state.compensation?.failure ?? (outcome && "error" in outcome ? failureOf(outcome) : undefined)
    if (isStopping(state) || outcome?._tag !== "Defect") {
      work.sweep()
      if (isStopping(state) || (failure && hasAnythingToUndo(state)))
        yield* undo(turn, state.cancel ? undefined : failure)
      else if (state.openChildren.size > 0) {
        yield* work.until(() => (!work.children.isBusy && work.outbox.isEmpty) || undefined)
      }
    }
    const wasCancelled = state.cancel !== undefined
    if (state.cancel && (state.openChildren.size > 0 || hasAnythingToUndo(state)))
      return yield* conclude(turn, undefined)
    if (state.cancel) yield* append(turn, { _tag: "RunCancelled", reason: state.cancel.reason })
    else if (failure) yield* append(turn, { _tag: "RunFailed", ...failure })
    else if (outcome?._tag === "Completed") yield* append(turn, { _tag: "RunCompleted", output: outcome.output })
    else return yield* Effect.dieMessage("A runner gave up its turn for no reason that the log knows")
    if (!lease.isOver && !wasCancelled) yield* conclude(turn, undefined)
  })
