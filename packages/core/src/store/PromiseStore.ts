/** The `EventStore` port for authors who do not use Effect. The rules of `EventStoreService` hold unchanged. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import {
  AppendConflict,
  type AppendRequest,
  type ClaimRequest,
  type EventStoreService,
  type ReadOptions,
  StoreCorrupt,
  type StoreError,
  StoreUnavailable,
  type StreamFilter,
  type StreamHeader,
  type StreamPage,
  UnsupportedFormat
} from "./EventStore.ts"

/**
 * A conflict is an answer, not an exception: `append` and `remove` resolve to `"conflict"`. A method may throw
 * `StoreCorrupt` or `UnsupportedFormat`. Anything else that it throws counts as `StoreUnavailable`, and is tried again.
 */
export interface PromiseStore {
  /** Resolves to the stream's new version. */
  append(request: AppendRequest): Promise<number | "conflict">
  /** Resolves to `undefined` if there is no such stream. */
  read(streamId: string, options: ReadOptions): Promise<StreamPage | undefined>
  list(filter: StreamFilter): Promise<ReadonlyArray<StreamHeader>>
  claim(request: ClaimRequest): Promise<ReadonlyArray<StreamHeader>>
  remove(stream: Pick<StreamHeader, "streamId" | "incarnation" | "version">): Promise<"removed" | "conflict">
  /** Answers with a function that stops the hints. */
  watch?(streamId: string, onChange: (version?: number) => void): () => void
  /** Answers with a function that stops the hints. */
  watchDue?(onDue: () => void): () => void
}

const toStoreError = (cause: unknown): StoreError =>
  cause instanceof StoreUnavailable || cause instanceof StoreCorrupt || cause instanceof UnsupportedFormat
    ? cause
    : new StoreUnavailable({ message: cause instanceof Error ? cause.message : String(cause), cause })

const call = <A>(method: () => Promise<A>): Effect.Effect<A, StoreError> =>
  Effect.tryPromise({ try: async () => method(), catch: toStoreError })

const write = <A>(
  streamId: string,
  method: () => Promise<A | "conflict">
): Effect.Effect<A, AppendConflict | StoreError> =>
  Effect.flatMap(call(method), (answer) =>
    answer === "conflict" ? Effect.fail(new AppendConflict({ streamId })) : Effect.succeed(answer)
  )

const hints = (start: () => (() => void) | undefined): Effect.Effect<void, never, Scope.Scope> =>
  Effect.asVoid(Effect.acquireRelease(Effect.sync(start), (stop) => Effect.sync(() => stop?.())))

/** Use it as `Layer.succeed(EventStore, fromPromiseStore(store))`. */
export const fromPromiseStore = (store: PromiseStore): EventStoreService => ({
  append: (request) => write(request.streamId, () => store.append(request)),
  read: (streamId, options) =>
    Effect.map(
      call(() => store.read(streamId, options)),
      Option.fromNullable
    ),
  list: (filter) => call(() => store.list(filter)),
  claim: (request) => call(() => store.claim(request)),
  remove: (stream) => Effect.asVoid(write(stream.streamId, () => store.remove(stream))),
  watch: (streamId, onChange) => hints(() => store.watch?.(streamId, onChange)),
  watchDue: (onDue) => hints(() => store.watchDue?.(onDue))
})
