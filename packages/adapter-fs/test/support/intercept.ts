import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"

/** A `FileSystem` whose open files have some of their members replaced. */
export const intercept = (fs: FileSystem.FileSystem, replace: (file: FileSystem.File) => Partial<FileSystem.File>) => ({
  ...fs,
  open: (path: string, options?: FileSystem.OpenFileOptions) =>
    Effect.map(fs.open(path, options), (file) => {
      const members = replace(file)
      const get = (_, key) => members[key] ?? (typeof file[key] === "function" ? file[key].bind(file) : file[key])
      return new Proxy(file, { get })
    })
})
