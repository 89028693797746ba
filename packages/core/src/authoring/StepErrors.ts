/** The errors that the engine itself gives a step. They need no entry in a step's or a workflow's `error`. */
import * as Data from "effect/Data"

export class StepTimedOut extends Data.TaggedError("StepTimedOut")<{
  readonly stepId: string
  readonly message: string
}> {}

/** An `atMostOnce` step was cut off, and may or may not have taken effect. */
export class OutcomeUnknown extends Data.TaggedError("OutcomeUnknown")<{
  readonly stepId: string
  readonly message: string
}> {}

/** A child run ended with neither an output nor a typed error. */
export class ChildStopped extends Data.TaggedError("ChildStopped")<{
  readonly stepId: string
  readonly childRunId: string
  readonly status: "failed" | "cancelled" | "terminated"
  readonly reason: string
  readonly message: string
}> {}

export type StepError = StepTimedOut | OutcomeUnknown | ChildStopped

/** It stands beside the errors that are allowed, so that the compiler's message about any other says what to do. */
export type MissingErrorSchema = "An error needs a schema: declare it in the `error` option"

/** A defect: workflow code waited, outside a step, for something that the log cannot replay. */
export class NonDurableWait extends Data.TaggedError("NonDurableWait")<{ readonly message: string }> {}
