/** An `EventStore` in a folder: one JSON Lines file a stream, shared safely by the processes of one machine. */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { isPlatformError, type PlatformError } from "@effect/platform/Error"
import * as FileSystem from "@effect/platform/FileSystem"
import { EventStore, type EventStoreService, InvalidInput, type StoreError, StoreUnavailable } from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { resolve } from "node:path"
import { append, remove } from "./Append.ts"
import { claim } from "./Claim.ts"
import { pinFolder } from "./disk/Identity.ts"
import { kernelLock, type TryLock } from "./disk/Locks.ts"
import { withStoreModes } from "./disk/Modes.ts"
import { fillReserve } from "./disk/Reserve.ts"
import { SharedCalls } from "./disk/SharedCalls.ts"
import { makeHints } from "./Hints.ts"
import { layoutOf } from "./Layout.ts"
import { list } from "./List.ts"
import { targetOf } from "./log/Streams.ts"
import { setUp } from "./Setup.ts"
import { makeStore } from "./Store.ts"

export type { TryLock }

export interface Options {
  /** The store's folder, on a local disk. */
  readonly directory: string
  /** With `false`, a missing store fails with `StoreUnavailable` and nothing is made. Defaults to `true`. */
  readonly create?: boolean | undefined
  /** How long an operation waits for a stream that another process has locked. Defaults to 1 minute. */
  readonly lockTimeout?: Duration.DurationInput | undefined
}

export interface FileSystemOptions extends Options {
  /** Defaults to the kernel's locks, which need files with real descriptors. */
  readonly tryLock?: TryLock | undefined
}

const make = ({ directory: given, create = true, lockTimeout = "1 minute", tryLock = kernelLock }: FileSystemOptions) =>
  Effect.gen(function* () {
    // An unset variable must not turn the working folder into a store.
    if (!given) return yield* new InvalidInput({ message: "FsStore needs a directory" })
    const timeout = Duration.decodeUnknown(lockTimeout)
    if (Option.isNone(timeout)) {
      return yield* new InvalidInput({ message: 'lockTimeout must be a duration, such as "30 seconds"' })
    }
    const directory = resolve(given)
    const fs = yield* withStoreModes(yield* FileSystem.FileSystem, directory)
    const storeWith = (checkInPlace: Effect.Effect<void, PlatformError>) =>
      makeStore(
        { fs, tryLock, folderSyncs: new SharedCalls(), directory, checkInPlace },
        Duration.toMillis(timeout.value)
      )

    const explain = <A, E, R>(effect: Effect.Effect<A, E | PlatformError, R>) =>
      Effect.catchIf(effect, isPlatformError, (cause) => {
        const message = `Filesystem store ${directory} is unavailable: ${cause.description ?? cause.message}`
        return Effect.fail(new StoreUnavailable({ message, cause }))
      })

    yield* explain(setUp(storeWith(Effect.void), create))
    const checkInPlace = yield* explain(pinFolder(fs, layoutOf(directory).streams))
    const store = storeWith(checkInPlace)
    if (create) yield* fillReserve(store.disk)
    return {
      append: (request) => explain(append(store, request)),
      read: (streamId, options) =>
        explain(
          store.streams.with(targetOf(streamId), "read", (stream) => {
            const header = stream?.header
            return stream && header
              ? Effect.map(stream.records(options), (records) => Option.some({ header, records }))
              : Effect.succeedNone
          })
        ),
      list: (filter) => explain(Effect.zipRight(checkInPlace, list(store, filter))),
      claim: (request) => explain(Effect.zipRight(checkInPlace, claim(store, request))),
      remove: (stream) => explain(remove(store, stream)),
      ...(yield* makeHints(store))
    } satisfies EventStoreService
  })

/** The store on a `FileSystem` that the application provides. */
export const layerFileSystem = (
  options: FileSystemOptions
): Layer.Layer<EventStore, InvalidInput | StoreError, FileSystem.FileSystem> => Layer.scoped(EventStore, make(options))

/** The store on Node's file system. */
export const layer = (options: Options): Layer.Layer<EventStore, InvalidInput | StoreError> =>
  Layer.provide(layerFileSystem(options), NodeFileSystem.layer)
