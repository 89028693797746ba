/** What the author of an async workflow works with. */
import type * as Shared from "@runfold/step"

export interface StepContext extends Shared.StepContext {
  /** Aborts when the attempt is no longer wanted: on a timeout, a lost race, cancel, terminate or a worker's shutdown. */
  readonly signal: AbortSignal
}

/** `Given` is the input that the workflow takes, for `continueAsNew`. */
export type Step<Given = never> = Shared.Step<StepContext, Given>
export type StepOptions<Result = unknown> = Shared.StepOptions<Result, StepContext>

export interface WorkflowContext<Input, Given = Input> {
  readonly input: Input
  readonly step: Step<Given>
  readonly runId: string
  readonly workflow: string
  readonly version: string
}

/** Enough to queue, signal and await a run, without its code. */
export interface WorkflowDeclaration<Input = unknown, Output = unknown> {
  readonly name: string
  readonly version: string
  /** Only a type. `error` is what an Effect parent or caller sees of a failure. */
  readonly "~types"?:
    | {
        readonly input: Input
        readonly output: Output
        readonly error: { readonly _tag: string; readonly message: string }
      }
    | undefined
}

export interface Workflow<Input = unknown, Output = unknown> extends WorkflowDeclaration<Input, Output> {
  readonly run: (context: any) => unknown
  /** What the engine executes. */
  readonly "~program": object
}
