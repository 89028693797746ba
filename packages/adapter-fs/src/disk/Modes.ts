/** Runs hold inputs and results, so what the store makes is private to its owner. */
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { layoutOf } from "../Layout.ts"

const GROUP_WRITE = 0o020

/** A `FileSystem` that gives new files and folders their modes. A store that its group may write to stays shared. */
export const withStoreModes = (fs: FileSystem.FileSystem, directory: string): Effect.Effect<FileSystem.FileSystem> =>
  fs.stat(layoutOf(directory).streams).pipe(
    Effect.match({ onFailure: () => false, onSuccess: ({ mode }) => (mode & GROUP_WRITE) !== 0 }),
    Effect.map((shared): FileSystem.FileSystem => {
      const [file, folder] = shared ? [0o660, 0o770] : [0o600, 0o700]
      return {
        ...fs,
        open: (path, options) => fs.open(path, options && { ...options, mode: file }),
        writeFile: (path, data, options) => fs.writeFile(path, data, { ...options, mode: file }),
        makeDirectory: (path, options) => fs.makeDirectory(path, { ...options, mode: folder })
      }
    })
  )
