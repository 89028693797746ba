/** The engine's runs, results and events in the words of the Promise API: an instance, and its runs. */
import {
  type PendingOperation,
  RunEnded,
  type RunEvent,
  type RunStatus,
  type RunView,
  type SerializedError,
  type WorkflowExecutionResult
} from "@runfold/core"
import * as Either from "effect/Either"
import type { LogEntry } from "../turn/LoadedWorkflow.ts"

/** `pending` is an instance with work to do and nobody at it, as after a shutdown. */
export type InstanceStatus = "pending" | "running" | "waiting" | "completed" | "failed" | "cancelled" | "terminated"

export interface PendingStep {
  readonly stepId: string
  /** A plugin's operation, or else `sleep`, `retry`, `signal` or `child`. */
  readonly operation: string
  /** What the handler gave to `SuspendIsolate`, or the workflow to `step.signal`. */
  readonly payload: unknown
  /** When to continue, in epoch milliseconds: for its own timer, a timeout around it, or a timer in its child. */
  readonly dueAt?: number
  readonly signal?: string
  readonly key?: string
  readonly childInstanceId?: string
}

/** `run` counts the instance's turns, from 1. */
export type RunOutcome = { readonly instanceId: string; readonly run: number } & (
  | { readonly status: "completed"; readonly output: unknown }
  | {
      readonly status: "waiting"
      readonly pending: ReadonlyArray<PendingStep>
      /** Why the code does not fit the instance's history. It waits for code that does. */
      readonly blocked?: SerializedError
    }
  | { readonly status: "failed"; readonly error: SerializedError }
)

/** Times are in epoch milliseconds. */
export interface InstanceOutcome {
  readonly status: "completed" | "failed" | "cancelled" | "terminated"
  readonly instanceId: string
  readonly workflow: string
  readonly version: string
  readonly runs: number
  readonly createdAt: number
  readonly finishedAt: number
  readonly error?: SerializedError
}

/** The union is open: later releases may add types and statuses. */
export type WorkflowEvent =
  | { readonly type: "instance"; readonly instanceId: string; readonly status: InstanceStatus; readonly run: number }
  | {
      readonly type: "step"
      readonly instanceId: string
      readonly stepId: string
      readonly status: "running" | "waiting" | "retrying" | "completed" | "failed" | "abandoned"
      readonly run: number
    }
  | ({ readonly type: "log" } & LogEntry)

export const instanceStatus = (status: RunStatus): InstanceStatus => (status === "paused" ? "waiting" : status)

const pendingStep = ({ kind, operation = kind, payload, childRunId, ...rest }: PendingOperation): PendingStep => ({
  ...rest,
  operation,
  payload,
  ...(childRunId !== undefined && { childInstanceId: childRunId })
})

export const runOutcome = (result: WorkflowExecutionResult, run: number): Either.Either<RunOutcome, RunEnded> => {
  const instanceId = result.workflowRunId
  if (!result.success) {
    return result.status === "failed"
      ? Either.right({ instanceId, run, status: "failed", error: result.cause })
      : Either.left(new RunEnded({ runId: instanceId, status: result.status }))
  }
  return "paused" in result
    ? Either.right({
        instanceId,
        run,
        status: "waiting",
        pending: result.pending.map(pendingStep),
        ...(result.blocked && { blocked: result.blocked })
      })
    : Either.right({ instanceId, run, status: "completed", output: result.output })
}

export const instanceOutcome = (view: RunView): InstanceOutcome | null => {
  const { status, runId: instanceId, workflow, version, turn: runs, createdAt, endedAt = view.updatedAt, error } = view
  if (status === "pending" || status === "running" || status === "paused") return null
  return { status, instanceId, workflow, version, runs, createdAt, finishedAt: endedAt, ...(error && { error }) }
}

type Statuses<Type> = Partial<
  Record<RunEvent["_tag"], Extract<WorkflowEvent, { type: Type; status: string }>["status"]>
>

const INSTANCE: Statuses<"instance"> = {
  TurnStarted: "running",
  TurnReleased: "pending",
  RunPaused: "waiting",
  RunCompleted: "completed",
  RunFailed: "failed",
  RunCancelled: "cancelled",
  RunTerminated: "terminated"
}

const STEP: Statuses<"step"> = {
  StepStarted: "running",
  ChildStarted: "running",
  StepWaiting: "waiting",
  StepAttemptFailed: "retrying",
  StepCompleted: "completed",
  StepFailed: "failed",
  StepAbandoned: "abandoned"
}

export const workflowEvent = (instanceId: string, event: RunEvent): WorkflowEvent | undefined => {
  const run = event.turn
  if ("stepId" in event) {
    const status = STEP[event._tag]
    return status && { type: "step", instanceId, stepId: event.stepId, status, run }
  }
  const status = INSTANCE[event._tag]
  return status && { type: "instance", instanceId, status, run }
}
