/** What a throw in workflow code means for a step or for the run, and which steps then run again. */
import type { AttemptResult, Json, Outcome, RunState, SerializedError, StepFailure } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { isOperation } from "./Requests.ts"

/** How a body or an operation failed. */
const failureOf = (run: RunState, stepId: string): StepFailure | undefined => {
  const step = run.steps.get(stepId)
  return step?.result?._tag === "Failed" && step.ref.kind === "step" ? step.result : undefined
}

/** The work was done and its result cannot be stored. As a defect, it counts as having perhaps taken effect. */
export const unstorableResult = (error: SerializedError, blame: ReadonlyArray<string> = []): AttemptResult => ({
  _tag: "Failed",
  reason: "defect",
  final: true,
  error,
  blame
})

const isUnstorable = (run: RunState, stepId: string): boolean => failureOf(run, stepId)?.reason === "defect"

/** The operations behind a step's failure that may be asked again: itself, or those that its body recorded. */
const operationsOf = (run: RunState, stepId: string): ReadonlyArray<string> => {
  const failed = failureOf(run, stepId)
  const recorded = Predicate.hasProperty(failed?.failure, "operations") ? failed.failure.operations : []
  const operations = failed && isOperation(stepId) ? [stepId] : (recorded as ReadonlyArray<string>)
  return operations.filter((operation) => !isUnstorable(run, operation))
}

const isSame = (a: SerializedError, b: SerializedError | undefined): boolean =>
  a.name === b?.name && a.message === b.message

const isOrWraps = (error: SerializedError, inner: SerializedError | undefined): boolean =>
  isSame(error, inner) || (error.cause !== undefined && isOrWraps(error.cause, inner))

/**
 * The steps in `blame` run again with this one. A retry has to ask the failed handlers again, and continuing a failed
 * instance must not. So the last attempt blames no operation, and records them for a retry of the step around it.
 */
export const bodyFailure = (
  run: RunState,
  error: SerializedError,
  causes: ReadonlyArray<string>,
  isLast: boolean
): AttemptResult => {
  const steps = causes.filter((stepId) => !isOperation(stepId))
  if (causes.some((stepId) => isUnstorable(run, stepId) && isOrWraps(error, failureOf(run, stepId)?.error))) {
    return unstorableResult(error, steps)
  }
  const blame = steps.filter((stepId) => !isUnstorable(run, stepId))
  const operations = causes.flatMap((stepId) => operationsOf(run, stepId))
  const failed = { _tag: "Failed", reason: "error", error } as const
  if (!isLast) return { ...failed, blame: [...blame, ...operations] }
  return { ...failed, final: true, blame, ...(operations.length > 0 && { failure: { operations } }) }
}

const BUGS = new Set([
  "EvalError",
  "InternalError",
  "LimitExceeded",
  "NonDurableWait",
  "RangeError",
  "ReferenceError",
  "SyntaxError",
  "TypeError",
  "UnstorableValue"
])

/** An error that the author meant reaches a parent as it is, cancels the run's children and undoes its steps. A bug does not. */
export const runFailure = (
  run: RunState,
  error: SerializedError,
  causes: ReadonlyArray<string>,
  { bodiesCanFetch = false } = {}
): Outcome => {
  const operations = causes.flatMap((stepId) => operationsOf(run, stepId))
  // A failed child runs again only when its parent retries that step, which has to reach the handlers that failed.
  const blame = [...causes.filter((stepId) => !isOperation(stepId)), ...(run.created.parent ? operations : [])]
  // What a handler throws is no bug of the workflow's, whatever its name: `fetch` fails with a `TypeError`.
  const threwIt = (stepId: string) => isSame(error, failureOf(run, stepId)?.error)
  // Where a body can call `fetch` itself, that error is told from a slip by its `cause`.
  const isFromFetch = bodiesCanFetch && error.name === "TypeError" && error.cause !== undefined && causes.some(threwIt)
  if (BUGS.has(error.name) && !operations.some(threwIt) && !isFromFetch) return { _tag: "Defect", error, blame }
  const fields: Record<string, Json> = { ...error.data, _tag: error.name, message: error.message }
  return { _tag: "Failed", error, blame, failure: "$" in fields ? { $: "object", v: fields } : fields }
}
