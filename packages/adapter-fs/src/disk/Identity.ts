/** Tells the store that was opened from another at the same path, into which its runs must not be written. */
import { type PlatformError, SystemError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import type * as Scope from "effect/Scope"
import { orMissing } from "./Disk.ts"
import { SharedCalls } from "./SharedCalls.ts"

/** Yields a check that fails once the folder is gone or is another. It stays open, so that no other gets its inode. */
export const pinFolder = (
  fs: FileSystem.FileSystem,
  folder: string
): Effect.Effect<Effect.Effect<void, PlatformError>, PlatformError, Scope.Scope> =>
  Effect.gen(function* () {
    const pinned = yield* (yield* fs.open(folder, { flag: "r" })).stat
    const check = Effect.flatMap(orMissing(fs.stat(folder)), (found) => {
      if (found?.dev === pinned.dev && Equal.equals(found.ino, pinned.ino)) return Effect.void
      const description = `it was ${found ? "replaced" : "deleted or moved"} while it was open. Restart this process`
      return Effect.fail(new SystemError({ module: "FileSystem", method: "stat", reason: "InvalidData", description }))
    })
    return new SharedCalls<PlatformError>().run(folder, check)
  })
