/** The modules of code that runs in the sandbox. `import type {} from "runfold/sandbox"` brings them in. */

declare module "durable-workflows:workflow" {
  import type * as Shared from "@runfold/step"

  export type { Duration, RaceWinner, RetryOptions, SignalOptions, TimedSignal } from "@runfold/step"

  export interface WorkflowContext<Input> {
    readonly input: Input
    readonly instanceId: string
    readonly workflow: string
    readonly version: string
  }

  export interface Workflow<Input, Output> {
    /** Runs from the top in every turn. Steps that are recorded answer at once. */
    run(context: WorkflowContext<Input>): Output | Promise<Output>
  }

  export function defineWorkflow<Input = unknown, Output = unknown>(
    workflow: Workflow<Input, Output>
  ): Workflow<Input, Output>

  export interface StepContext extends Shared.StepContext {
    /** The same as `runId`. */
    readonly instanceId: string
  }

  export type CompensateOptions<Result> = Shared.CompensateOptions<Result, StepContext>
  export type StepOptions<Result = unknown> = Shared.StepOptions<Result, StepContext>
  export type Step = Shared.Step<StepContext>

  export const step: Step
}

/** Only plugins' shims may import it. */
declare module "durable-workflows:internal" {
  /** Asks the handler of this name, as a step of the current scope. */
  export function operation<Output = unknown>(name: string, ...args: Array<unknown>): Promise<Output>
  /** The same as `step.do`. */
  export const boundary: import("durable-workflows:workflow").Step["do"]
}
