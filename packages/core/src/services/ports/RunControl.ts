import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Signal } from "../../authoring/Signal.ts"
import type * as Errors from "../../kernel/Errors.ts"
import type { StoreError } from "../../store/EventStore.ts"
import type { WorkflowExecutionResult } from "./Results.ts"
import type { CodeError, ResumeError } from "./WorkflowEngine.ts"

export type SignalError = Errors.RunNotFound | Errors.RunEnded | Errors.InvalidInput | Errors.ValueError | StoreError

export interface SignalOptions {
  /** A repeated id counts once. */
  readonly id?: string | undefined
  /** Only a wait with the same key takes the signal. */
  readonly key?: string | undefined
  /** Seals the whole payload. For a sender that lacks the schema of a signal that holds a secret. */
  readonly secret?: boolean | undefined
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
    <A>(
      runId: string,
      signal: Signal<A>,
      payload: NoInfer<A>,
      options?: SignalOptions
    ): Effect.Effect<void, SignalError>
    (runId: string, signal: string, payload?: unknown, options?: SignalOptions): Effect.Effect<void, SignalError>
  }

  /**
   * Ends the run, then its descendants, before it returns. It fences their owners and compensates nothing.
   * `terminated` is `false` if the run had ended, unless it had failed and so could still be resumed.
   */
  readonly terminate: (
    runId: string,
    reason?: string
  ) => Effect.Effect<{ readonly terminated: boolean }, Errors.RunNotFound | StoreError>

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
