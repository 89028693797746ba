/** A run's state as the ports tell it. */
import { dueAt, endingError, openSteps, rootOf } from "../log/Derived.ts"
import { runIdOf } from "../log/Index.ts"
import type { RunState, RunStatus, StepState } from "../log/RunState.ts"
import * as Value from "../log/Value.ts"
import type { PendingOperation, RunSummary, RunView, StepView, WorkflowExecutionResult } from "../ports/Results.ts"
import type { Program } from "../runner/Runner.ts"
import type { StreamHeader } from "../store/EventStore.ts"

export type Decoders = Pick<Program, "decodeOutput" | "decodeFailure">

/** Leaves out the fields that are `undefined`. */
const compact = <A extends object>(fields: { readonly [K in keyof A]: A[K] | undefined }): A =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as A

const decodeIfPresent = (json: Value.Json | undefined): unknown => (json === undefined ? undefined : Value.decode(json))

/** The timeout of a step ends the waits inside it too. */
const earliestEnd = (state: RunState, { ref, wait }: StepState): number => {
  const parent = ref.parent === undefined ? undefined : state.steps.get(ref.parent)
  const own = (wait && "dueAt" in wait ? wait.dueAt : undefined) ?? Infinity
  return parent ? Math.min(own, earliestEnd(state, parent)) : own
}

const pendingOf = (state: RunState): Array<PendingOperation> =>
  state.ending
    ? []
    : openSteps(state).flatMap((step) => {
        const { ref, wait } = step
        if (wait === undefined || wait.kind === "nested") return []
        const end = earliestEnd(state, step)
        return compact<PendingOperation>({
          stepId: ref.stepId,
          ...wait,
          dueAt: end === Infinity ? undefined : end,
          payload: decodeIfPresent("payload" in wait ? wait.payload : undefined)
        })
      })

export const summaryOf = (header: StreamHeader): RunSummary => ({
  runId: runIdOf(header.streamId),
  workflow: header.name,
  status: header.status as RunStatus,
  ...(header.parent !== null && { parentRunId: runIdOf(header.parent) }),
  rootRunId: runIdOf(header.root),
  createdAt: header.createdAt,
  updatedAt: header.updatedAt,
  position: header.version,
  held: header.held
})

const stepView = (state: RunState, step: StepState): StepView => {
  const { ref, result } = step
  const isOpen = state.openSteps.has(ref.stepId)
  return compact<StepView>({
    stepId: ref.stepId,
    kind: ref.kind,
    nodeId: ref.nodeId,
    nodeName: ref.nodeName,
    status: isOpen && state.ending ? "abandoned" : step.status,
    attempt: ref.attempt,
    startedAt: step.startedAt,
    endedAt: isOpen ? state.ending?.at : step.status === "pending" ? undefined : step.updatedAt,
    output: result?._tag === "Completed" ? Value.decode(result.output) : undefined,
    error: result ? (result._tag === "Failed" ? result.error : undefined) : step.lastFailure?.error,
    skipped: result?._tag === "Completed" ? result.skipped : undefined,
    childRunId: step.childRunId,
    meta: ref.meta
  })
}

export const viewOf = (state: RunState): RunView => {
  const { created, ending, cancel } = state
  return compact<RunView>({
    runId: created.runId,
    workflow: created.workflow,
    version: created.version,
    runner: created.runner,
    status: state.status,
    parentRunId: created.parent?.runId,
    rootRunId: rootOf(state),
    createdAt: created.at,
    updatedAt: state.updatedAt,
    position: state.position,
    held: state.held,
    epoch: state.epoch,
    turn: state.turn,
    input: Value.decode(created.input),
    output: ending?._tag === "RunCompleted" ? Value.decode(ending.output) : undefined,
    error: endingError(state),
    endedAt: ending?.at,
    owner: state.owner,
    cancelRequested: cancel && (cancel.reason === undefined ? {} : { reason: cancel.reason }),
    compensated: state.compensation !== undefined,
    dueAt: state.status === "running" ? undefined : dueAt(state),
    pending: pendingOf(state),
    steps: [...state.steps.values()].map((step) => stepView(state, step)),
    children: [...state.children.keys()],
    transcriptPath: created.transcriptPath
  })
}

const failedCompensations = (state: RunState): Array<string> =>
  state.compensation === undefined
    ? []
    : [...state.steps.values()].flatMap(({ ref, result }) =>
        ref.kind === "compensation" && result?._tag === "Failed"
          ? `${JSON.stringify(ref.stepId)} failed too: ${result.error.message}`
          : []
      )

export const resultOf = (state: RunState, decoders: Decoders | undefined): WorkflowExecutionResult => {
  const { ending, status } = state
  const workflowRunId = state.created.runId
  if (ending?._tag === "RunCompleted") {
    return { success: true, workflowRunId, output: (decoders?.decodeOutput ?? Value.decode)(ending.output) }
  }
  const cause = endingError(state)
  if (cause === undefined) return { success: true, paused: true, workflowRunId, pending: pendingOf(state) }
  const failure = ending?._tag === "RunFailed" ? ending.failure : undefined
  return {
    success: false,
    workflowRunId,
    status: status as "failed" | "cancelled" | "terminated",
    error: [cause.message, ...failedCompensations(state)].join("; "),
    cause,
    ...(failure !== undefined && { failure: (decoders?.decodeFailure ?? Value.decode)(failure) })
  }
}
