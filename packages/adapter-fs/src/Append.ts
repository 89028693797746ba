/** Appends and removals, each under its stream's lock. */
import type { PlatformError } from "@effect/platform/Error"
import { AppendConflict, type AppendRequest, Headers, type StoreError, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import { fillReserve, isOutOfSpace, PORTIONS, spendReserve } from "./disk/Reserve.ts"
import { targetOf } from "./log/Streams.ts"
import { commit, erase, type Store } from "./Store.ts"

type WriteError = AppendConflict | StoreError | PlatformError

const SMALL_APPEND_CHARACTERS = 4096

/** A purge marks a closed stream with a small record before it removes anything. */
const mayPrecedeRemoval = (before: StreamHeader | undefined, { patch, records }: AppendRequest): boolean =>
  before?.open === false &&
  patch?.open !== true &&
  records.reduce((sum, record) => sum + record.length, 0) <= SMALL_APPEND_CHARACTERS

export const append = (store: Store, request: AppendRequest, retries = PORTIONS): Effect.Effect<number, WriteError> => {
  const { streamId, records, now } = request
  const attempt = store.streams.with(targetOf(streamId), request.expect._tag === "New" ? "create" : "write", (stream) =>
    Effect.gen(function* () {
      const header = Headers.afterAppend(stream?.header, request)
      if (!stream || !header) return yield* new AppendConflict({ streamId })
      return yield* commit(store, stream, { header, records, now }).pipe(
        Effect.as(header.version),
        Effect.catchIf(
          (error) => retries > 0 && isOutOfSpace(error) && mayPrecedeRemoval(stream.header, request),
          () => Effect.as(spendReserve(store.disk), "again" as const)
        )
      )
    })
  )
  return Effect.flatMap(attempt, (result) =>
    result === "again" ? append(store, request, retries - 1) : Effect.succeed(result)
  )
}

export const remove = (
  store: Store,
  { streamId, incarnation, version }: Pick<StreamHeader, "streamId" | "incarnation" | "version">
): Effect.Effect<void, WriteError> =>
  store.streams
    .with(targetOf(streamId), "write", (stream): Effect.Effect<void, AppendConflict | PlatformError> =>
      stream?.header?.incarnation === incarnation && stream.header.version === version
        ? erase(store, stream)
        : Effect.fail(new AppendConflict({ streamId }))
    )
    .pipe(Effect.zipRight(fillReserve(store.disk)))
