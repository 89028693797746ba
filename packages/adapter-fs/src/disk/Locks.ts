/** Locks between processes. The kernel drops one when its file is closed, however its holder ends. */
import { type PlatformError, SystemError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { tryLock } from "fs-native-extensions"

/**
 * Locks a whole file until it is closed, or answers `false` at once. It must exclude other handles of the same process
 * too.
 */
export type TryLock = (file: FileSystem.File, mode: "shared" | "exclusive") => Effect.Effect<boolean, PlatformError>

/** Never the blocking call: that cannot be interrupted, and four of them would stop all of the process's file I/O. */
export const kernelLock: TryLock = (file, mode) =>
  Effect.try({
    try: () => tryLock(file.fd, { shared: mode === "shared" }),
    catch: (cause) =>
      new SystemError({ module: "FileSystem", method: "lock", reason: "Unknown", description: String(cause), cause })
  })
