/** What the client answers with once a run has had a turn. */
import type { PendingOperation, SerializedError, WorkflowExecutionResult } from "@runfold/core"
import * as Predicate from "effect/Predicate"

/** Narrow it by `status`. An open run is `waiting`, also if it is only queued. */
export type RunAnswer<Output = unknown> = { readonly runId: string } & (
  | { readonly status: "completed"; readonly output: Output }
  | {
      readonly status: "waiting"
      readonly pending: ReadonlyArray<PendingOperation>
      /** Why the code does not fit the run, which waits for code that does. */
      readonly blocked?: SerializedError
    }
  | {
      readonly status: "failed" | "cancelled" | "terminated"
      readonly error: SerializedError
      /** The steps that are still in effect: their compensation failed, or they were copied from another run. */
      readonly notUndone?: ReadonlyArray<string>
    }
)

export const answerOf = (result: WorkflowExecutionResult<any, any>): RunAnswer<any> => {
  const { workflowRunId: runId } = result
  if (!result.success) {
    const { status, cause: error, notUndone } = result
    return { runId, status, error, ...(notUndone && { notUndone }) }
  }
  if (!("paused" in result)) return { runId, status: "completed", output: result.output }
  return { runId, status: "waiting", pending: result.pending, ...(result.blocked && { blocked: result.blocked }) }
}

/** A workflow's failure is stored as plain data, and a rejection is expected to be an `Error`. */
export const asError = (failure: unknown): Error => {
  if (failure instanceof Error) return failure
  if (!Predicate.isRecord(failure)) return new Error(String(failure))
  const { _tag: name = "Error", message = name, ...fields } = failure
  return Object.assign(new Error(String(message as string)), fields, { name })
}
