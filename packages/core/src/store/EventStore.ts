/**
 * The storage port. A store knows streams, not workflows: ordered text records, and one small indexed header a stream
 * that the same atomic append patches. It never reads a clock: every time comes from the caller, in epoch milliseconds.
 *
 * What a store may assume of its input:
 * - A record is one line of JSON text, well-formed Unicode with no raw control character. It comes back unchanged.
 * - Ids and other header texts are well-formed Unicode with no NUL, up to 4,096 bytes (ids: 1,024), compared exactly.
 * - Times and versions are safe integers.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type {
  AppendConflict,
  AppendRequest,
  ClaimRequest,
  ReadOptions,
  StoreError,
  StreamFilter,
  StreamHeader,
  StreamPage
} from "../kernel/log/Stream.ts"

export * from "../kernel/log/Stream.ts"

export interface EventStoreService {
  /**
   * Checks the expectation, adds the records and patches the header, all or nothing, and answers with the new version
   * once that is durable. A conflict fails only its own append.
   */
  readonly append: (request: AppendRequest) => Effect.Effect<number, AppendConflict | StoreError>

  /** One consistent view that has every acknowledged append, from any process, and nothing that is not durable. */
  readonly read: (streamId: string, options: ReadOptions) => Effect.Effect<Option.Option<StreamPage>, StoreError>

  /**
   * Newest `createdAt` first; ties in an order of the store's choice that is the same on every page. It has this
   * instance's acknowledged appends, and may lag behind those of other processes.
   */
  readonly list: (filter: StreamFilter) => Effect.Effect<ReadonlyArray<StreamHeader>, StoreError>

  /**
   * Reserves streams that are not held, whose `dueAt` is at or before `now`, and whose `leaseUntil` is too or is `null`,
   * by moving their `dueAt` to `until`. Takes those first for which the later of the two times is earliest. Concurrent
   * claims never share a stream. Answers with the headers as changed. A reservation need not survive a crash.
   */
  readonly claim: (request: ClaimRequest) => Effect.Effect<ReadonlyArray<StreamHeader>, StoreError>

  /** Deletes a stream and its records if it is exactly as given. Conflicts otherwise, also when it is absent. */
  readonly remove: (
    stream: Pick<StreamHeader, "streamId" | "incarnation" | "version">
  ) => Effect.Effect<void, AppendConflict | StoreError>

  /**
   * A hint, until the scope closes, that a stream (which need not exist yet) gained records, with its version if that is
   * known. Hints may be lost or spurious: the engine polls beneath them.
   */
  readonly watch?: (streamId: string, onChange: (version?: number) => void) => Effect.Effect<void, never, Scope.Scope>

  /** A hint, until the scope closes, that an append may have made some stream claimable. */
  readonly watchDue?: (onDue: () => void) => Effect.Effect<void, never, Scope.Scope>
}

export class EventStore extends Context.Tag("@runfold/EventStore")<EventStore, EventStoreService>() {}
