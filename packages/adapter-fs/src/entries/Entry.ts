/**
 * Index entries: empty files whose names say enough about a stream to choose it without opening it. A name is a pure
 * function of the stream's header, so an entry that the header does not imply is a leftover.
 */
import { Headers, type StreamHeader } from "@runfold/core"
import { isStem, stemOf, tagOf } from "../Layout.ts"

export interface Entry {
  readonly fileName: string
  readonly createdAt: number
  readonly stem: string
}

/** Every stream has one, which never changes. The texts are tags. */
export interface ListEntry extends Entry {
  readonly kind: string
  readonly name: string
  readonly parent: string
  readonly root: string
}

/** A stream has one while a claim could ever take it. The texts are tags. */
export interface DueEntry extends Entry {
  readonly folder: string
  readonly route: string
  readonly name: string
}

export const listEntryName = ({ createdAt, kind, name, parent, root, streamId }: StreamHeader): string =>
  [createdAt, tagOf(kind), tagOf(name), tagOf(parent), tagOf(root), stemOf(streamId)].join(".")

export const parseListEntry = (fileName: string): ListEntry | undefined => {
  const [createdAt, kind = "", name = "", parent = "", root = "", stem = ""] = fileName.split(".")
  return isStem(stem) ? { fileName, createdAt: Number(createdAt), kind, name, parent, root, stem } : undefined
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
