/** `step` as the author of an async or sandboxed workflow sees it. These types name nothing of Effect's. */

type Unit = "milli" | "second" | "minute" | "hour" | "day" | "week"

/** Milliseconds, or text such as `"90 seconds"`. */
export type Duration = number | `${number} ${Unit}` | `${number} ${Unit}s`

/** A workflow of any kind, or its declaration. `~types` is only a type. */
export interface WorkflowRef<Input = unknown, Output = unknown> {
  readonly name: string
  readonly version: string
  readonly "~types"?: { readonly input: Input; readonly output: Output } | undefined
}

/** A signal, state or feed. `Sent` is what its schema takes, and `Received` what it gives. */
export interface Channel<Sent = unknown, Received = Sent> {
  readonly name: string
  readonly "~types"?: { readonly input: Sent; readonly output: Received } | undefined
}

/** A value and then options. The value may be left out if `undefined` fits. */
export type ValueAnd<Value, Options> = undefined extends Value
  ? [value?: Value, options?: Options]
  : [value: Value, options?: Options]

export interface StepContext {
  readonly runId: string
  readonly stepId: string
  /** From 1. */
  readonly attempt: number
  /** The same for every attempt. It differs after evict and restart. */
  readonly idempotencyKey: string
  /** Appends a chunk to a feed of the run, and resolves when there is room for more. */
  readonly emit: <Chunk = unknown>(feed: string | Channel<Chunk, any>, chunk: NoInfer<Chunk>) => Promise<void>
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

export interface CompensateOptions<Result, Context = StepContext> {
  /**
   * Undoes the step when the run is cancelled or fails with an error. `result` is `undefined` if the step was cut
   * off, since it may have taken effect. `context` is that of the step to undo. Only for steps outside other steps.
   */
  readonly compensate?: (result: Result | undefined, context: Context) => unknown
  /** Default five attempts, from one second apart. */
  readonly compensateRetry?: Omit<RetryOptions, "while">
}

/** What `defineQuota` gives. In the sandbox it is only the name of a quota that the host has declared, and perhaps a key. */
export interface QuotaRef {
  readonly name: string
  readonly key?: string
}

export type QuotaOption = QuotaRef | ReadonlyArray<QuotaRef>

export interface StepOptions<Result = unknown, Context = StepContext> extends CompensateOptions<Result, Context> {
  readonly retry?: RetryOptions
  /** For each attempt. The step then fails with `StepTimedOut`. */
  readonly timeout?: Duration
  /** A body that a crash cut off fails with `OutcomeUnknown`, and is not entered again. */
  readonly atMostOnce?: boolean
  /** Each attempt takes these, and waits for them if it must. */
  readonly quota?: QuotaOption | undefined
}

export interface SignalOptions {
  /** Take only signals that were sent with this key. */
  readonly key?: string
  /** Shown with the pending operation. */
  readonly payload?: unknown
}

export interface ChildOptions {
  /** For a workflow given by name. Defaults to the active version. */
  readonly version?: string | undefined
  /** Up to 16 short texts to find the run by. They are stored in the clear. */
  readonly labels?: Readonly<Record<string, string>> | undefined
  /** The run holds these from its start to its end. */
  readonly quota?: QuotaOption | undefined
}

/** What a new run is given beside its input. */
export interface StartOptions extends ChildOptions {
  /** The run is only queued, and no worker takes it before this time. */
  readonly startAt?: Date | number | undefined
  /** The run is cancelled if it is still open this long after it was submitted, or after `startAt`. */
  readonly timeout?: Duration | undefined
  /** Which due runs a worker takes first: from 1 (first) to 5 (last). Default 3. */
  readonly priority?: 1 | 2 | 3 | 4 | 5 | undefined
}

export interface SpawnOptions extends StartOptions {
  readonly runId?: string | undefined
  /** `join` takes the run that has the id, whatever its input. By default another input is an error. */
  readonly ifExists?: "join" | undefined
}

export type TimedSignal<Payload> = { readonly timedOut: false; readonly payload: Payload } | { readonly timedOut: true }

export type RaceWinner<Branches extends Readonly<Record<string, () => unknown>>> = {
  [Name in keyof Branches]: { readonly name: Name; readonly value: Awaited<ReturnType<Branches[Name]>> }
}[keyof Branches]

/** An id may be used once in a scope: the top of `run`, one step's body, or one branch of a race. */
export interface Step<Context = StepContext, OwnInput = unknown> {
  /** Runs the body, and records what it returns or throws. Replay skips the body. */
  readonly do: <A>(
    id: string,
    body: (context: Context) => A | PromiseLike<A>,
    options?: StepOptions<NoInfer<A>, Context>
  ) => Promise<A>
  readonly sleep: (id: string, duration: Duration) => Promise<void>
  /** A time in the past wakes at once. */
  readonly sleepUntil: (id: string, time: Date | number) => Promise<void>
  /** Waits for the next such signal, which may have come already, and gives its payload. */
  readonly signal: {
    <Payload = unknown>(
      id: string,
      signal: string | Channel<any, Payload>,
      options: SignalOptions & { readonly timeout: Duration }
    ): Promise<TimedSignal<Payload>>
    <Payload = unknown>(id: string, signal: string | Channel<any, Payload>, options?: SignalOptions): Promise<Payload>
  }
  /** Runs another workflow as a child, and gives its output. */
  readonly child: <Output = unknown, Input = unknown>(
    id: string,
    workflow: string | WorkflowRef<Input, Output>,
    ...input: ValueAnd<NoInfer<Input>, ChildOptions & CompensateOptions<NoInfer<Output>, Context>>
  ) => Promise<Output>
  /** Starts an independent run, once, and gives its id. */
  readonly spawn: <Input = unknown>(
    id: string,
    workflow: string | WorkflowRef<Input>,
    ...input: ValueAnd<NoInfer<Input>, SpawnOptions>
  ) => Promise<string>
  /** Runs the branches as one step, which ends as the first of them does. The others' steps are abandoned. */
  readonly race: <Branches extends Readonly<Record<string, () => unknown>>>(
    id: string,
    branches: Branches
  ) => Promise<RaceWinner<Branches>>
  /** `true` where a run gets here for the first time, and `false` where its history has passed here without the patch. */
  readonly patched: (name: string) => Promise<boolean>
  /** Sets what readers get as this state of the run, from its next commit on. */
  readonly publish: <Value = unknown>(state: string | Channel<Value, any>, value: NoInfer<Value>) => Promise<void>
  /** Adds labels to the run, or changes their values. */
  readonly label: (labels: Readonly<Record<string, string>>) => Promise<void>
  /** Ends this generation of the run, and starts the next with an empty history, by default on the same version. */
  readonly continueAsNew: (...input: ValueAnd<OwnInput, { readonly version?: string }>) => Promise<never>
}
