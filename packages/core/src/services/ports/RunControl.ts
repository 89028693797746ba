import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Signal } from "../../authoring/Signal.ts"
import type * as Errors from "../../kernel/Errors.ts"
import type { StoreError } from "../../store/EventStore.ts"
import type { RunCriteria, WorkflowExecutionResult } from "./Results.ts"
import type { UpgradeFilter, UpgradeOptions, UpgradeReport } from "./Upgrades.ts"
import type { CodeError, InputOf, ResumeError, Startable, StartOptions, SubmitError } from "./WorkflowEngine.ts"

export type * from "./Upgrades.ts"

export type SignalError =
  | Errors.RunNotFound
  | Errors.RunEnded
  | Errors.SignalRejected
  | Errors.InvalidInput
  | Errors.ValueError
  | StoreError

export interface SignalOptions {
  /** A repeated id counts once. */
  readonly id?: string | undefined
  /** Only a wait with the same key takes the signal. */
  readonly key?: string | undefined
  /** Seals the whole payload. For a sender that lacks the schema of a signal that holds a secret. */
  readonly secret?: boolean | undefined
  /**
   * Answers only once the run has taken the signal and reacted, so that a state that is read afterwards shows it. Fails
   * with `SignalRejected` if the payload does not fit, and with `RunEnded` if the run ends first.
   */
  readonly wait?: boolean | undefined
}

/** The run to create if the signal's id has none. It is queued for a worker. */
export type SignalStart<I = unknown> = StartOptions & {
  readonly workflow: Startable<I> | string
  /** For a workflow given by name. Defaults to the active version. */
  readonly version?: string | undefined
} & NoInfer<InputOf<I, I>>

export type BulkAction = "resume" | "cancel" | "terminate"

export interface BulkOptions {
  /** Answers as the action would, and writes nothing. */
  readonly dryRun?: boolean | undefined
  /** Recorded with each cancel or terminate. */
  readonly reason?: string | undefined
  /** Leaves out every run but these, such as those that a dry run showed to someone. */
  readonly only?: ReadonlyArray<string> | undefined
  /** Called after each run. */
  readonly onProgress?: ((progress: { readonly finished: number; readonly total: number }) => void) | undefined
}

export interface BulkRefusal {
  readonly runId: string
  /** `changed` is a run that no longer has the status that selected it, or that has been purged. */
  readonly reason: Errors.RunRefused["reason"] | "ended" | "changed" | "unreadable"
  readonly message: string
}

/** Oldest run first. */
export interface BulkResult {
  /** The runs that are as the action would have them, also if an earlier call brought that about. */
  readonly done: ReadonlyArray<string>
  readonly refused: ReadonlyArray<BulkRefusal>
}

export interface ForkOptions {
  /** The position of the last event to copy. */
  readonly at: number
  readonly runId?: string | undefined
  /** Another version of the same workflow to continue on. */
  readonly version?: string | undefined
  /** Once it is resumed, the fork undoes the steps that it copied as it would its own. By default it leaves them. */
  readonly takeOver?: boolean | undefined
}

export interface PurgeFilter {
  /** Trees whose runs all ended before this time, in epoch milliseconds. */
  readonly endedBefore: number
  readonly workflow?: string | undefined
}

export interface RunControlService {
  /** Appends the signal and returns. The run goes on under its owner, a worker or `resume`. */
  readonly signal: {
    <A, I = unknown>(
      runId: string,
      signal: Signal<A> | string,
      payload: NoInfer<A>,
      options: SignalOptions & { readonly start: SignalStart<I> }
    ): Effect.Effect<void, SignalError | SubmitError>
    (runId: string, signal: string, payload?: unknown, options?: SignalOptions): Effect.Effect<void, SignalError>
    // Last, since the compiler explains a wrong payload by the last signature.
    <A>(
      runId: string,
      signal: Signal<A>,
      payload: NoInfer<A>,
      options?: SignalOptions
    ): Effect.Effect<void, SignalError>
  }

  /**
   * Ends the run, then its descendants, before it returns. It fences their owners and compensates nothing.
   * `terminated` is `false` if the run had ended, unless it had failed and so could still be resumed.
   */
  readonly terminate: (
    runId: string,
    reason?: string
  ) => Effect.Effect<{ readonly terminated: boolean }, Errors.RunNotFound | StoreError>

  /**
   * Acts on every run that the filter selects. It waits for no workflow's code: resumed runs and compensations are left to
   * the workers. If it is cut off, call it again.
   */
  readonly bulk: (
    filter: RunCriteria,
    action: BulkAction,
    options?: BulkOptions
  ) => Effect.Effect<BulkResult, Errors.InvalidInput | StoreError>

  /** Forgets the step, those nested in it and all recorded after it, then runs a turn. */
  readonly evict: (
    runId: string,
    stepId: string
  ) => Effect.Effect<WorkflowExecutionResult, Errors.StepNotFound | ResumeError>

  /** The ids of the steps that `evict` would forget now, or why it would be refused. It writes nothing. */
  readonly previewEvict: (
    runId: string,
    stepId: string
  ) => Effect.Effect<
    { readonly stepIds: ReadonlyArray<string> },
    Errors.RunNotFound | Errors.StepNotFound | Errors.RunRefused | StoreError
  >

  /** Forgets every step, then runs a turn. */
  readonly restart: (runId: string) => Effect.Effect<WorkflowExecutionResult, ResumeError>

  /** Undoes the steps of a run that failed without doing so, and cancels its open children. It then ends as it had. */
  readonly compensate: (runId: string) => Effect.Effect<WorkflowExecutionResult, ResumeError>

  /** Replays each open run on another version, with no side effect, and pins those that fit to it. It can be repeated. */
  readonly upgrade: (
    runs: string | UpgradeFilter,
    options: UpgradeOptions
  ) => Effect.Effect<
    UpgradeReport,
    Errors.RunNotFound | Errors.InvalidInput | Errors.LimitExceeded | CodeError | StoreError
  >

  /** Copies a run up to an event into a new run, which is held until resumed and leaves the original's children alone. */
  readonly fork: (
    runId: string,
    options: ForkOptions
  ) => Effect.Effect<
    { readonly runId: string },
    Errors.RunNotFound | Errors.RunIdConflict | Errors.InvalidInput | Errors.LimitExceeded | CodeError | StoreError
  >

  /**
   * Deletes whole ended run trees: the one under this top run, or all that match. Answers with the ids of their top
   * runs. A named tree with an open run is refused; a matching one is passed over.
   */
  readonly purge: (
    target: string | PurgeFilter
  ) => Effect.Effect<
    { readonly purged: ReadonlyArray<string> },
    Errors.RunNotFound | Errors.RunRefused | Errors.InvalidInput | StoreError
  >
}

export class RunControl extends Context.Tag("@runfold/RunControl")<RunControl, RunControlService>() {}
