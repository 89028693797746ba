/** The index of streams by status, so that a worker's look at running or expired runs opens no others. */
import type { PlatformError } from "@effect/platform/Error"
import type { StreamFilter, StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import { dirname, join } from "node:path"
import { createEmpty, type Disk, syncFolder } from "../disk/Disk.ts"
import { isTag, layoutOf, tagOf } from "../Layout.ts"
import { type Entry, listEntryName, selectListEntries } from "./Entry.ts"

const OPEN = "open"
const MAX_KNOWN = 64

/** A closed stream's entry starts with its `updatedAt`. An open stream's cannot, or it would move at every append. */
export const statusEntryPath = (header: StreamHeader | undefined): string | undefined =>
  header && join(tagOf(header.status), `${header.open ? OPEN : header.updatedAt}.${listEntryName(header)}`)

const admits = ({ open, updatedBefore = Infinity }: StreamFilter, state: string): boolean =>
  state === OPEN ? open !== false : open !== true && Number(state) < updatedBefore

export class StatusIndex {
  private readonly folder: string
  /** Folders that this process has made durable. They are never removed. */
  private readonly known = new Set<string>()

  constructor(private readonly disk: Disk) {
    this.folder = layoutOf(disk.directory).status
  }

  private ensure(folder: string): Effect.Effect<void, PlatformError> {
    if (this.known.has(folder)) return Effect.void
    const { fs } = this.disk
    return fs.makeDirectory(folder, { recursive: true }).pipe(
      Effect.zipRight(syncFolder(this.disk, this.folder)),
      Effect.map(() => {
        if (this.known.size < MAX_KNOWN) this.known.add(folder)
      })
    )
  }

  add(entry: string): Effect.Effect<void, PlatformError> {
    const { fs } = this.disk
    const path = join(this.folder, entry)
    return this.ensure(dirname(path)).pipe(
      Effect.zipRight(createEmpty(fs, path)),
      Effect.zipRight(syncFolder(this.disk, dirname(path))),
      // The index may have been rebuilt without this folder.
      Effect.tapError(() => Effect.sync(() => this.known.clear()))
    )
  }

  drop(entry: string): Effect.Effect<void, PlatformError> {
    return this.disk.fs.remove(join(this.folder, entry))
  }

  /**
   * Whether this index can answer a filter. It cannot for several statuses of open streams: a stream that moved from one
   * folder to another during the search could be seen in neither.
   */
  serves({ status, open }: StreamFilter): boolean {
    return status?.length === 1 || open === false
  }

  /** The entries that the filter may admit, in no order. */
  find(filter: StreamFilter): Effect.Effect<ReadonlyArray<Entry>, PlatformError> {
    const { fs } = this.disk
    const wanted = filter.status?.map(tagOf)
    const listEntryOf = (fileName: string) => {
      const dot = fileName.indexOf(".")
      return admits(filter, fileName.slice(0, dot)) ? fileName.slice(dot + 1) : []
    }
    const search = (tag: string) =>
      Effect.map(fs.readDirectory(join(this.folder, tag)), (fileNames) =>
        selectListEntries(fileNames.flatMap(listEntryOf), filter)
      )
    return fs.readDirectory(this.folder).pipe(
      Effect.map((names) => names.filter((name) => wanted?.includes(name) ?? isTag(name))),
      Effect.flatMap(Effect.forEach(search)),
      Effect.map((found) => found.flat())
    )
  }
}
