import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Stream from "effect/Stream"
import type { Feed } from "../../authoring/Feed.ts"
import type { State } from "../../authoring/State.ts"
import type { Declaration } from "../../authoring/Workflow.ts"
import type { InvalidInput, LimitExceeded, RunNotFound, RunStopped, SecretKeyMissing } from "../../kernel/Errors.ts"
import type { RunEvent } from "../../kernel/log/Event.ts"
import type { StoreError } from "../../store/EventStore.ts"
import type { FeedError, FeedItem, FeedOptions } from "./Feeds.ts"
import type { RunFilter, RunPage, RunSummary, RunView, TreeEvent, WorkflowExecutionResult } from "./Results.ts"
import type { QuotaFilter, QuotaPage } from "./QuotaViews.ts"

export type ReadError = RunNotFound | StoreError

export type StateError = InvalidInput | LimitExceeded | SecretKeyMissing | ReadError

export interface EventsOptions {
  /** A cursor of an earlier event of the same tree. */
  readonly after?: string | undefined
  /** `false` ends the stream once it has caught up. By default it never ends, since an ended run can be reopened. */
  readonly follow?: boolean | undefined
}

export interface RunQueryService {
  /** The run now, or as it was after the event at position `at`. */
  readonly get: (runId: string, options?: { readonly at?: number | undefined }) => Effect.Effect<RunView, ReadError>
  /** The latest value that the run has published, or had by the event at position `at`. It needs no code and no worker. */
  readonly state: {
    <A>(
      runId: string,
      state: State<A>,
      options?: { readonly at?: number | undefined }
    ): Effect.Effect<Option.Option<A>, StateError>
    (
      runId: string,
      state: string,
      options?: { readonly at?: number | undefined }
    ): Effect.Effect<Option.Option<unknown>, StateError>
  }
  /** What the run's steps emit to this feed. It needs no code and no worker, and ends with the run. */
  readonly feed: {
    <A>(runId: string, feed: Feed<A>, options?: FeedOptions): Stream.Stream<FeedItem<A>, FeedError>
    (runId: string, feed: string, options?: FeedOptions): Stream.Stream<FeedItem, FeedError>
  }
  /** The same for all of the run's feeds, in the order in which their chunks were emitted. */
  readonly feeds: (runId: string, options?: FeedOptions) => Stream.Stream<FeedItem, FeedError>
  /** Reads the store's index, which may lag behind other processes. */
  readonly list: (filter?: RunFilter) => Effect.Effect<RunPage, InvalidInput | StoreError>
  /** The quotas that are in use, with who holds each and who waits for it. */
  readonly quotas: (filter?: QuotaFilter) => Effect.Effect<QuotaPage, InvalidInput | StoreError>
  /** The run's own events, up to its latest. `after` is a position. */
  readonly history: (
    runId: string,
    options?: { readonly after?: number | undefined }
  ) => Stream.Stream<RunEvent, ReadError>
  /** Those of every generation, in the order in which they were started. */
  readonly children: (runId: string) => Effect.Effect<ReadonlyArray<RunSummary>, ReadError>
  /** The events of the run and all its descendants. A child's fall between its start and its end in the parent. */
  readonly events: (runId: string, options?: EventsOptions) => Stream.Stream<TreeEvent, InvalidInput | ReadError>
  /**
   * Waits for the run to end. It drives nothing: a worker or another caller must. An answer, or a copy of one, is typed
   * by the code or declaration that this engine has been given. With neither, or if the output does not fit, it fails.
   */
  readonly result: {
    <A, E>(
      run: WorkflowExecutionResult<A, E> | { readonly workflow: Declaration<any, A, E>; readonly runId: string }
    ): Effect.Effect<A, E | RunStopped | InvalidInput | SecretKeyMissing | ReadError>
    (runId: string): Effect.Effect<unknown, unknown>
  }
}

export class RunQuery extends Context.Tag("@runfold/RunQuery")<RunQuery, RunQueryService>() {}
