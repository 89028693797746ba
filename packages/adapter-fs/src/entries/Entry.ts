/**
 * Index entries: empty files whose names say enough about a stream to choose it without opening it. A name is a pure
 * function of the stream's header, so an entry that the header does not imply is a leftover.
 */
import { Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import { isStem, stemOf, tagOf } from "../Layout.ts"

export interface Entry {
  readonly createdAt: number
  readonly stem: string
}

/** A stream has a due entry while a claim could ever take it. `route` and `name` are hashes, from `tagOf`. */
export interface DueEntry extends Entry {
  readonly folder: string
  readonly fileName: string
  readonly route: string
  readonly name: string
}

const FIXED_FIELDS = ["kind", "name", "parent", "root"] as const

/** The name of a stream's entry in the catalog, which never changes. */
export const listEntryName = (header: StreamHeader): string =>
  [header.createdAt, ...FIXED_FIELDS.map((field) => tagOf(header[field])), stemOf(header.streamId)].join(".")

/** The list entries that a filter's fixed fields admit. */
export const selectListEntries = (fileNames: ReadonlyArray<string>, filter: StreamFilter): Array<Entry> => {
  const tags = FIXED_FIELDS.map((field) => (filter[field] === undefined ? "[^.]+" : tagOf(filter[field])))
  const pattern = new RegExp(`^(-?\\d+)\\.${tags.join("\\.")}\\.(.+)$`)
  return fileNames.flatMap((fileName) => {
    const [, createdAt, stem = ""] = pattern.exec(fileName) ?? []
    return isStem(stem) ? { createdAt: Number(createdAt), stem } : []
  })
}

export const dueEntryName = (header: StreamHeader | undefined): string | undefined => {
  const at = header ? Headers.claimableAt(header) : null
  if (!header || at === null) return undefined
  return [at, header.createdAt, tagOf(header.route), tagOf(header.name), stemOf(header.streamId)].join(".")
}

/** The time alone, which is all that a poll needs of most entries. */
export const timeOfDueEntry = (fileName: string): number => Number.parseInt(fileName, 10)

export const parseDueEntry = (folder: string, fileName: string): DueEntry | undefined => {
  const [, createdAt, route = "", name = "", stem = ""] = fileName.split(".")
  return isStem(stem) ? { folder, fileName, createdAt: Number(createdAt), route, name, stem } : undefined
}
