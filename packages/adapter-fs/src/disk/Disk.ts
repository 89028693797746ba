/** The store's folder, and the few file operations that `FileSystem` does not offer in one call. */
import type { PlatformError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { TryLock } from "./Locks.ts"
import type { SharedCalls } from "./SharedCalls.ts"

export interface Disk {
  readonly fs: FileSystem.FileSystem
  readonly tryLock: TryLock
  /** By the folder's path. */
  readonly folderSyncs: SharedCalls<PlatformError>
  /** The store's folder, as an absolute path. */
  readonly directory: string
  /** Fails once the store has been deleted or replaced. */
  readonly checkInPlace: Effect.Effect<void, PlatformError>
}

/** Files that one operation works on at a time. */
export const FAN_OUT = 16

export const hasReason =
  (reason: "NotFound" | "AlreadyExists" | "PermissionDenied") =>
  (error: PlatformError): boolean =>
    error._tag === "SystemError" && error.reason === reason

export const orMissing = <A, R>(
  effect: Effect.Effect<A, PlatformError, R>
): Effect.Effect<A | undefined, PlatformError, R> =>
  Effect.catchIf(effect, hasReason("NotFound"), () => Effect.succeed(undefined))

/** Makes the names in a folder durable. Syncing a file does not do that for its name. */
export const syncFolder = ({ fs, folderSyncs }: Disk, folder: string): Effect.Effect<void, PlatformError> =>
  folderSyncs.run(folder, Effect.scoped(Effect.flatMap(fs.open(folder), (file) => file.sync)))

export const createEmpty = (fs: FileSystem.FileSystem, path: string): Effect.Effect<void, PlatformError> =>
  Effect.scoped(Effect.asVoid(fs.open(path, { flag: "a" })))

/** Bytes past the end of the file come back as zeros, so a file that shrinks under a reader looks torn. */
export const readAt = (file: FileSystem.File, offset: number, length: number): Effect.Effect<Buffer, PlatformError> =>
  Effect.suspend(() => {
    const buffer = Buffer.allocUnsafe(length)
    const fill = (filled: number): Effect.Effect<Buffer, PlatformError> =>
      filled === length
        ? Effect.succeed(buffer)
        : Effect.flatMap(file.read(buffer.subarray(filled)), (count) =>
            count === 0n ? Effect.succeed(buffer.fill(0, filled)) : fill(filled + Number(count))
          )
    return Effect.zipRight(file.seek(offset, "start"), fill(0))
  })
