/** The modules of code that runs in the sandbox. `import type {} from "runfold/sandbox"` brings them in. */

declare module "durable-workflows:workflow" {
  type Unit = "milli" | "second" | "minute" | "hour" | "day" | "week"

  /** Milliseconds, or text such as `"90 seconds"`. */
  export type Duration = number | `${number} ${Unit}` | `${number} ${Unit}s`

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

  export interface StepContext {
    readonly instanceId: string
    readonly stepId: string
    /** From 1. */
    readonly attempt: number
    /** The same for every attempt. It differs after evict and restart. */
    readonly idempotencyKey: string
  }

  export interface RetryOptions {
    /** In all, the first included. */
    readonly attempts: number
    /** Before the second attempt. Default one second. */
    readonly delay?: Duration
    /** Multiplies the delay after each attempt. Default 2. */
    readonly factor?: number
    readonly maxDelay?: Duration
    /** Whether to try again after the body threw this. An error whose `class` is `"permanent"` is never retried. */
    readonly while?: (error: Error) => boolean
  }

  export interface CompensateOptions<Result> {
    /**
     * Undoes the step when the instance is cancelled or fails with an error. `result` is `undefined` if the step was cut
     * off, since it may have taken effect. `context` is that of the step to undo. Only for steps outside other steps.
     */
    readonly compensate?: (result: Result | undefined, context: StepContext) => unknown
    /** Default five attempts, from one second apart. */
    readonly compensateRetry?: Omit<RetryOptions, "while">
  }

  export interface StepOptions<Result = unknown> extends CompensateOptions<Result> {
    readonly retry?: RetryOptions
    /** For each attempt. The step then fails with `StepTimedOut`. */
    readonly timeout?: Duration
    /** A body that a crash cut off fails with `OutcomeUnknown`, and is not entered again. */
    readonly atMostOnce?: boolean
  }

  export interface SignalOptions {
    /** Take only signals that were sent with this key. */
    readonly key?: string
    /** Shown with the pending operation. */
    readonly payload?: unknown
  }

  export type TimedSignal<Payload> =
    | { readonly timedOut: false; readonly payload: Payload }
    | { readonly timedOut: true }

  export type RaceWinner<Branches extends Readonly<Record<string, () => unknown>>> = {
    [Name in keyof Branches]: { readonly name: Name; readonly value: Awaited<ReturnType<Branches[Name]>> }
  }[keyof Branches]

  /** An id may be used once in a scope: the top of `run`, one step's body, or one branch of a race. */
  export interface Step {
    /** Runs the body, and records what it returns or throws. Replay skips the body. */
    readonly do: <A>(
      id: string,
      body: (context: StepContext) => A | PromiseLike<A>,
      options?: StepOptions<NoInfer<A>>
    ) => Promise<A>
    readonly sleep: (id: string, duration: Duration) => Promise<void>
    /** Waits for a signal of this name, and gives its payload. */
    readonly signal: {
      <Payload = unknown>(
        id: string,
        name: string,
        options: SignalOptions & { readonly timeout: Duration }
      ): Promise<TimedSignal<Payload>>
      <Payload = unknown>(id: string, name: string, options?: SignalOptions): Promise<Payload>
    }
    /** Runs another workflow as a child, and gives its output. */
    readonly child: <Output = unknown>(
      id: string,
      workflow: string,
      input?: unknown,
      options?: { readonly version?: string } & CompensateOptions<Output>
    ) => Promise<Output>
    /** Runs the branches as one step, which ends as the first of them does. The others' steps are abandoned. */
    readonly race: <Branches extends Readonly<Record<string, () => unknown>>>(
      id: string,
      branches: Branches
    ) => Promise<RaceWinner<Branches>>
  }

  export const step: Step
}

/** Only plugins' shims may import it. */
declare module "durable-workflows:internal" {
  /** Asks the handler of this name, as a step of the current scope. */
  export function operation<Output = unknown>(name: string, ...args: Array<unknown>): Promise<Output>
  /** The same as `step.do`. */
  export const boundary: import("durable-workflows:workflow").Step["do"]
}
