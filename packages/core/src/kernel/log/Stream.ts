/** The requests, answers and errors of the storage port, in whose terms the kernel decides. See `store/EventStore.ts`. */
import * as Data from "effect/Data"

/** The part of a header that is fixed when the stream is created. */
export interface StreamIdentity {
  readonly kind: string
  readonly name: string
  /** The id of the parent stream. */
  readonly parent: string | null
  /** The id of the top stream of the tree: the stream's own when it has no parent. */
  readonly root: string
  readonly createdAt: number
}

/** The part of a header that appends change. */
export interface StreamIndex {
  readonly status: string
  /** Whether appends that expect `Open` are admitted. */
  readonly open: boolean
  /** A held stream is never claimed. */
  readonly held: boolean
  /** Which workers may claim the stream. */
  readonly route: string
  /** When the stream next needs a worker; `null` for never. */
  readonly dueAt: number | null
  /** The stream is not claimed before this time, however due it is. */
  readonly leaseUntil: number | null
  /** Opaque text that names the holder of the lease. */
  readonly owner: string | null
}

export interface StreamHeader extends StreamIdentity, StreamIndex {
  readonly streamId: string
  /** Tells this stream from an earlier, removed one with the same id. */
  readonly incarnation: string
  /** The number of records. The first record is at position 1. */
  readonly version: number
  /** The `now` of the last append that had records. */
  readonly updatedAt: number
}

/** Fields left out keep their value. */
export interface HeaderPatch extends Partial<StreamIndex> {
  /** Lowers `dueAt` to this time, or sets it if it is `null`. Never given together with `dueAt`. */
  readonly wakeAt?: number
}

export type Expectation =
  /** No stream has this id. The append creates it with this header. */
  | { readonly _tag: "New"; readonly header: StreamIdentity & StreamIndex }
  /** The stream has this incarnation and exactly this version, open or not. */
  | { readonly _tag: "Exact"; readonly version: number }
  /** The stream has this incarnation and is open, at any version. */
  | { readonly _tag: "Open" }

export interface AppendRequest {
  readonly streamId: string
  readonly incarnation: string
  readonly expect: Expectation
  /** May be empty, except with `New`: the append then only patches the header. */
  readonly records: ReadonlyArray<string>
  /** Not given with `New`. */
  readonly patch?: HeaderPatch
  readonly now: number
}

export interface ReadOptions {
  /** Records at positions above this one. */
  readonly after: number
  /** At most this many; 0 reads the header alone. */
  readonly limit: number
}

export interface StreamPage {
  readonly header: StreamHeader
  /** Consecutive, and none beyond `header.version`. May be fewer than asked for, but not none while some remain. */
  readonly records: ReadonlyArray<string>
}

/** A stream is listed when it matches every field that is given. */
export interface StreamFilter {
  readonly kind: string
  readonly name?: string
  /** Any of these. */
  readonly status?: ReadonlyArray<string>
  /** `null` for streams with no parent. */
  readonly parent?: string | null
  readonly root?: string
  readonly open?: boolean
  readonly idPrefix?: string
  /** `updatedAt` is below this time. */
  readonly updatedBefore?: number
  /** A claim at this time, with the right route, would take the stream. */
  readonly dueBy?: number
  /** Continues after this header of an earlier page, whether or not its stream still exists. */
  readonly after?: Pick<StreamHeader, "createdAt" | "streamId">
  readonly limit: number
}

export interface ClaimRequest {
  readonly now: number
  /** The new `dueAt` of each claimed stream. Later than `now`. */
  readonly until: number
  readonly routes: ReadonlyArray<string>
  /** Only streams with this name. */
  readonly name?: string
  /** No stream with one of these names. */
  readonly exceptNames?: ReadonlyArray<string>
  readonly limit: number
}

/** The expectation did not hold. Nothing was changed. */
export class AppendConflict extends Data.TaggedError("AppendConflict")<{ readonly streamId: string }> {
  override get message(): string {
    return `Stream ${JSON.stringify(this.streamId)} is not as the writer expected`
  }
}

/** The store cannot be reached or cannot write. A write that fails so took effect either whole or not at all. */
export class StoreUnavailable extends Data.TaggedError("StoreUnavailable")<{
  readonly message: string
  readonly cause?: unknown
}> {}

/** Stored data cannot be read. Trying again will not help. */
export class StoreCorrupt extends Data.TaggedError("StoreCorrupt")<{
  /** Says where the damage is: the file or stream, and the position. */
  readonly message: string
  readonly streamId?: string
  readonly position?: number
}> {}

/** The data was written by a newer Runfold. It is left untouched. */
export class UnsupportedFormat extends Data.TaggedError("UnsupportedFormat")<{
  /** What has the format, such as `SQLite store runs.db`. */
  readonly subject: string
  readonly found: number | string
  readonly supported: number
}> {
  override get message(): string {
    return `${this.subject} has format ${this.found}, and this Runfold reads up to format ${this.supported}. Upgrade Runfold`
  }
}

export type StoreError = StoreUnavailable | StoreCorrupt | UnsupportedFormat
