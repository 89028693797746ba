/** One stream's file, open and locked, whose content is known to be durable. */
import type { PlatformError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import { type ReadOptions, StoreCorrupt, type StreamHeader, UnsupportedFormat } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { dirname } from "node:path"
import { type Disk, readAt, syncFolder } from "../disk/Disk.ts"
import { encodeAppend, type Fault, FORMAT } from "./Line.ts"
import { type Cursor, readPage } from "./Page.ts"
import { type Commit, readTail } from "./Tail.ts"

export type FileError = PlatformError | StoreCorrupt | UnsupportedFormat

/** What this process remembers of a file between operations. Both parts are checked against the file before use. */
export interface Memo {
  durable?: Commit | undefined
  cursor?: Cursor
}

export interface OpenFile {
  readonly disk: Disk
  readonly path: string
  readonly file: FileSystem.File
  readonly size: number
  readonly memo: Memo
  /** Not known for a file that was found through the index. */
  readonly streamId: string | undefined
}

export const faultError = (
  fault: Fault,
  path: string,
  streamId: string | undefined
): StoreCorrupt | UnsupportedFormat =>
  fault._tag === "Newer"
    ? new UnsupportedFormat({ subject: `File ${path}`, found: fault.format, supported: FORMAT })
    : new StoreCorrupt({
        ...(streamId !== undefined && { streamId }),
        position: fault.position,
        message: `File ${path} is damaged at position ${fault.position} (byte ${fault.offset}): ${fault.problem}`
      })

export class StreamFile {
  private constructor(
    private readonly open: OpenFile,
    private readonly commit: Commit | undefined
  ) {}

  static load(open: OpenFile): Effect.Effect<StreamFile, FileError> {
    return Effect.gen(function* () {
      const { file, size, memo } = open
      if (size === 0) return new StreamFile(open, undefined)
      const known = memo.durable
      if (known?.end === size) {
        const last = yield* readAt(file, size - known.line.length, known.line.length)
        if (last.toString("latin1") === known.line) return new StreamFile(open, known)
      }
      const { commit, fault } = yield* readTail(file, size)
      if (fault) return yield* faultError(fault, open.path, open.streamId)
      // Its writer may have been killed before syncing. Nothing may be shown or built on that a power cut could undo.
      yield* file.sync
      memo.durable = commit
      return new StreamFile(open, commit)
    })
  }

  /** Nothing if the file holds no whole append: the stream does not exist. */
  get header(): StreamHeader | undefined {
    return this.commit && { ...this.commit.header }
  }

  private get end(): number {
    return this.commit?.end ?? 0
  }

  records({ after, limit }: ReadOptions): Effect.Effect<ReadonlyArray<string>, FileError> {
    const { file, memo, path, streamId } = this.open
    const upTo = Math.min(after + limit, this.commit?.header.version ?? 0)
    if (upTo <= after) return Effect.succeed([])
    return Effect.flatMap(readPage(file, { after, upTo, end: this.end }, memo.cursor), (page) => {
      if (Either.isLeft(page)) return Effect.fail(faultError(page.left, path, streamId))
      memo.cursor = page.right.next
      return Effect.succeed(page.right.records)
    })
  }

  /**
   * Drops what follows an offset, except for one byte, which the next append overwrites. If this process dies before the
   * cut is durable, that byte tells the next one to sync first; old and new bytes could otherwise mix in a power cut.
   */
  private cutAt(offset: number): Effect.Effect<void, PlatformError> {
    return this.open.file.truncate(offset + 1)
  }

  /** This object is stale afterwards. `header` is the stream's header after the append. */
  append(header: StreamHeader, records: ReadonlyArray<string>): Effect.Effect<void, PlatformError> {
    return Effect.gen(this, function* () {
      const { disk, path, file, size, memo } = this.open
      const { whole, commit } = encodeAppend(header, records)
      // The name comes before the first commit, so that whoever finds a commit need not sync the folder.
      if (this.commit === undefined) yield* syncFolder(disk, dirname(path))
      if (size > this.end + 1) {
        yield* this.cutAt(this.end)
        yield* file.sync
      }
      yield* file.seek(this.end, "start")
      // After a failed sync the kernel may still show bytes that it will never write, so they are taken back.
      yield* Effect.tapError(Effect.zipRight(file.writeAll(whole), file.sync), () =>
        Effect.ignore(this.cutAt(this.end))
      )
      memo.durable = { header, line: commit.toString("latin1"), end: this.end + whole.length }
    })
  }

  /** Ends the stream, durably. Only `unlink` may follow. */
  clear(): Effect.Effect<void, PlatformError> {
    return this.commit ? Effect.zipRight(this.cutAt(0), this.open.file.sync) : Effect.void
  }

  /** Needs no sync: the file holds no stream by now, so it does not matter if a power cut brings its name back. */
  unlink(): Effect.Effect<void, PlatformError> {
    const { disk, path, memo } = this.open
    return Effect.map(disk.fs.remove(path), () => void (memo.durable = undefined))
  }
}
