/** What a throw or a fault in the VM means for a step or for the run, and which steps then run again. */
import type { AttemptResult, Json, Outcome, RunState, SerializedError } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import type { Compiled } from "../code/Compile.ts"
import { showPlace } from "../code/Build.ts"
import type { Fault } from "../isolate/Messages.ts"
import { breachOf, type SandboxLimits } from "../Limits.ts"
import { isOperation } from "./Requests.ts"
import { placeError, reviveThrown, type SaidOf, type Thrown } from "./Said.ts"

export const thrownError = (thrown: Thrown, { frames }: Compiled, limits: SandboxLimits): SerializedError => {
  const isOverflow = thrown.name === "RangeError" && thrown.message === "Maximum call stack size exceeded"
  const error = isOverflow ? breachOf("stackKb", limits) : reviveThrown(thrown)
  return placeError(error, frames(thrown.stack ?? ""))
}

export const faultError = (fault: Fault, compiled: Compiled, limits: SandboxLimits): SerializedError =>
  fault._tag === "Breach" ? placeError(breachOf(fault.limit, limits), []) : thrownError(fault, compiled, limits)

export const loadError = (
  { error }: SaidOf<"LoadFailed">,
  compiled: Compiled,
  limits: SandboxLimits
): SerializedError =>
  error
    ? thrownError(error, compiled, limits)
    : placeError(new TypeError("The default export must be defineWorkflow({ run })"), [
        `    at ${showPlace(compiled.exportPlace())}`
      ])

/** The failed operations behind a step's failure, which is either an operation or a body that recorded its own. */
const operationsOf = (run: RunState, stepId: string): ReadonlyArray<string> => {
  const step = run.steps.get(stepId)
  if (step?.result?._tag !== "Failed" || step.ref.kind !== "step") return []
  const { failure } = step.result
  if (isOperation(stepId)) return [stepId]
  return Predicate.hasProperty(failure, "operations") ? (failure.operations as ReadonlyArray<string>) : []
}

/**
 * A retry asks the handlers that failed again, or it could never succeed. Continuing a failed instance does not: so the
 * last attempt blames no operation, and keeps them aside for a retry of the step around it.
 */
export const bodyFailure = (
  run: RunState,
  error: SerializedError,
  causes: ReadonlyArray<string>,
  isLast: boolean
): AttemptResult => {
  const operations = causes.flatMap((stepId) => operationsOf(run, stepId))
  const steps = causes.filter((stepId) => !isOperation(stepId))
  const failed = { _tag: "Failed", reason: "error", error } as const
  if (!isLast) return { ...failed, blame: [...steps, ...operations] }
  return { ...failed, final: true, blame: steps, ...(operations.length > 0 && { failure: { operations } }) }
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

/** What a handler throws is no bug of the workflow's, whatever its name: `fetch` fails with a `TypeError`. */
const isHandlers = (run: RunState, { name, message }: SerializedError, causes: ReadonlyArray<string>): boolean =>
  causes
    .flatMap((stepId) => operationsOf(run, stepId))
    .map((stepId) => run.steps.get(stepId)?.result)
    .some(
      (result) =>
        result?._tag === "Failed" &&
        result.reason === "error" &&
        result.error.name === name &&
        result.error.message === message
    )

/** An error that the author meant reaches a parent as it is, and cancels the run's children. A bug does neither. */
export const runFailure = (run: RunState, error: SerializedError, causes: ReadonlyArray<string>): Outcome => {
  const blame = causes.filter((stepId) => !isOperation(stepId))
  if (BUGS.has(error.name) && !isHandlers(run, error, causes)) return { _tag: "Defect", error, blame }
  const fields: Record<string, Json> = { ...error.data, _tag: error.name, message: error.message }
  return { _tag: "Failed", error, blame, failure: "$" in fields ? { $: "object", v: fields } : fields }
}
