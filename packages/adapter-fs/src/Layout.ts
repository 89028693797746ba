/** Where things are in a store's folder. These names are part of the stored format. */
import { createHash } from "node:crypto"
import { join } from "node:path"

export const layoutOf = (directory: string) => ({
  manifest: join(directory, "runfold-store.json"),
  gitignore: join(directory, ".gitignore"),
  streams: join(directory, "streams"),
  index: join(directory, "index"),
  /** Exists once every stream is in the index. */
  indexComplete: join(directory, "index", "complete"),
  all: join(directory, "index", "all"),
  status: join(directory, "index", "status"),
  due: join(directory, "index", "due"),
  later: join(directory, "index", "later"),
  laterLock: join(directory, "index", "later.lock"),
  reserve: join(directory, "index", "reserve")
})

const digest = (text: string, digits: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, digits)

/** Stands for a header's text in a file name. */
export const tagOf = (text: string | null): string => (text === null ? "none" : digest(text, 12))

export const isTag = (text: string): boolean => /^[0-9a-f]{12}$/.test(text)

/** The readable start of a stream's name. A prefix of an id gives a prefix of its slug, which `list` relies on. */
export const slugOf = (streamId: string): string =>
  streamId
    .slice(0, 40)
    .replace(/[^A-Za-z0-9-]/g, "_")
    .toLowerCase()

/** A stream's name on disk. The digest keeps ids apart on file systems that fold case or accents. */
export const stemOf = (streamId: string): string => `${slugOf(streamId)}-${digest(streamId, 32)}`

const EXTENSION = ".jsonl"

export const fileNameOf = (stem: string): string => stem + EXTENSION

export const isStem = (text: string): boolean => /^[a-z0-9_-]{0,40}-[0-9a-f]{32}$/.test(text)

/** Nothing for files that the store did not make, such as an editor's backup. */
export const stemOfFile = (fileName: string): string | undefined => {
  const stem = fileName.slice(0, -EXTENSION.length)
  return fileName.endsWith(EXTENSION) && isStem(stem) ? stem : undefined
}
