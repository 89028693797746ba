/** The index of all streams. It is split by root, so that a search for one run tree reads one part of it. */
import type { PlatformError } from "@effect/platform/Error"
import type { StreamFilter, StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { createEmpty, type Disk, syncFolder } from "../disk/Disk.ts"
import { layoutOf, tagOf } from "../Layout.ts"
import { type Entry, listEntryName, selectListEntries } from "./Entry.ts"

export class Catalog {
  private readonly folder: string
  readonly shards: ReadonlyArray<string>

  constructor(private readonly disk: Disk) {
    this.folder = layoutOf(disk.directory).all
    this.shards = Array.from({ length: 16 }, (_, digit) => join(this.folder, digit.toString(16)))
  }

  private shardOf(root: string): string {
    return join(this.folder, tagOf(root).charAt(0))
  }

  add(header: StreamHeader): Effect.Effect<void, PlatformError> {
    const { fs } = this.disk
    const shard = this.shardOf(header.root)
    return Effect.zipRight(createEmpty(fs, join(shard, listEntryName(header))), syncFolder(this.disk, shard))
  }

  drop(header: StreamHeader): Effect.Effect<void, PlatformError> {
    return this.disk.fs.remove(join(this.shardOf(header.root), listEntryName(header)))
  }

  /** The entries that the filter's fixed fields admit, in no order. */
  find(filter: StreamFilter): Effect.Effect<ReadonlyArray<Entry>, PlatformError> {
    const search = (shard: string) =>
      Effect.map(this.disk.fs.readDirectory(shard), (fileNames) => selectListEntries(fileNames, filter))
    const shards = filter.root === undefined ? this.shards : [this.shardOf(filter.root)]
    return Effect.map(Effect.forEach(shards, search, { concurrency: 2 }), (found) => found.flat())
  }
}
