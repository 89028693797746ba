/**
 * Every read and write of a store on disk: only while its files are in place, under the locks of `Locks.ts`, and with a
 * way out of a full disk. Checkpoints are made here, and not by SQLite, so that they too are under those locks.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { statfsSync } from "node:fs"
import { type Connection, isOutOfSpace, locked, type Result, unavailable, type Statements } from "../Connection.ts"
import { PAGE_BYTES } from "../Format.ts"
import type { Locks } from "./Locks.ts"
import type { Reserve } from "./Reserve.ts"
import type { StoreFiles } from "./StoreFiles.ts"

export interface WriteOptions {
  /** About how much it writes. */
  readonly bytes: number
  /** Asked when the disk is full: whether the write leads to free space, and so may spend the reserve. */
  readonly freesSpace: Statements<boolean>
}

/**
 * Both run the work to its end in the call, on a runtime of its own. So no fiber sees another's open transaction, and
 * nothing of the caller's context, such as its own SQL transaction, gets in.
 */
export interface Access {
  readonly read: <A>(work: Statements<A>) => Result<A>
  /** The work is one transaction, and may be run again if it fails. */
  readonly write: <A>(work: Statements<A>, options: WriteOptions) => Result<A>
}

/** SQLite's own default. */
const CHECKPOINT_FRAMES = 1000

/** The reserve has room to checkpoint a smaller write. */
const LARGE_WRITE_BYTES = 1024 * 1024

const lockedOut = Exit.fail(locked)

const failedForSpace = (result: Result<unknown>): boolean =>
  Exit.isFailure(result) && Cause.isFailType(result.cause) && isOutOfSpace(result.cause.error)

export class FileAccess implements Access {
  constructor(
    private readonly connection: Connection,
    private readonly files: StoreFiles,
    private readonly locks: Locks,
    private readonly reserve: Reserve
  ) {}

  readonly read = <A>(work: Statements<A>): Result<A> =>
    this.whileInPlace(() => this.holding("snapshot", "shared", () => Effect.runSyncExit(work)))

  readonly write = <A>(work: Statements<A>, options: WriteOptions): Result<A> =>
    this.whileInPlace(() =>
      // SQLite has the better words for refusing a user who may only read.
      this.files.writable
        ? this.holding("write", "exclusive", () => this.writeWithinSpace(work, options))
        : Effect.runSyncExit(work)
    )

  /**
   * Call it just before SQLite closes. The last connection checkpoints and deletes the WAL, for which the shared locks
   * must go. The `write` lock stays until the files close, so that no commit can fall into that WAL meanwhile.
   */
  prepareToClose(): void {
    const { files, locks } = this
    this.whileInPlace(() => {
      const canCleanUp = files.writable && locks.tryLock(files.wal.fd, "write", "exclusive")
      if (canCleanUp) {
        locks.unlock(files.index.fd, "index")
        locks.unlock(files.database.fd, "database")
      }
      return Exit.void
    })
  }

  private whileInPlace<A>(use: () => Result<A>): Result<A> {
    try {
      const loss = this.files.loss()
      if (loss === undefined) return use()
      if (this.files.isWalOrphaned()) this.holding("write", "exclusive", () => this.checkpoint("PASSIVE"))
      throw new Error(`${loss} while the store was open. Restart this process`)
    } catch (cause) {
      return Exit.fail(unavailable(this.connection.subject, cause))
    }
  }

  private holding<A>(name: "write" | "snapshot", mode: "shared" | "exclusive", use: () => Result<A>): Result<A> {
    const { fd } = this.files.wal
    if (!this.locks.tryLock(fd, name, mode)) return lockedOut
    try {
      return use()
    } finally {
      this.locks.unlock(fd, name)
    }
  }

  /** Needs the `write` lock. While another process reads it does nothing, and the next write tries again. */
  private checkpoint(mode: "PASSIVE" | "TRUNCATE"): Result<unknown> {
    this.reserve.forgetSize()
    const checkpoint = this.connection.rows(`PRAGMA wal_checkpoint(${mode})`)
    return this.holding("snapshot", "exclusive", () => Effect.runSyncExit(checkpoint))
  }

  /** A WAL that cannot be checkpointed must not grow, or it would outgrow the reserve. */
  private afterCheckpoint<A>(work: Statements<A>): Result<A> {
    const checkpointed = this.checkpoint("PASSIVE")
    return failedForSpace(checkpointed) ? (checkpointed as Result<never>) : Effect.runSyncExit(work)
  }

  /** A write takes its size twice: in the WAL, and then in the database. */
  private hasRoomFor(bytes: number): boolean {
    if (bytes < LARGE_WRITE_BYTES) return true
    const { blocks, bavail, bsize } = statfsSync(this.files.database.path)
    return blocks === 0 || bavail * bsize > 2 * bytes
  }

  private writeWithinSpace<A>(work: Statements<A>, { bytes, freesSpace }: WriteOptions): Result<A> {
    const { frames, pendingFrames, pages } = this.files.walState()
    const storeBytes = pages * PAGE_BYTES + bytes
    this.reserve.fill(storeBytes)
    if (!this.hasRoomFor(bytes)) return Exit.fail(unavailable(this.connection.subject, "database or disk is full"))

    const checkpointIsDue = frames >= CHECKPOINT_FRAMES && pendingFrames > 0
    let result = checkpointIsDue ? this.afterCheckpoint(work) : Effect.runSyncExit(work)
    // After a checkpoint the WAL is written from its start, into space that it already has.
    if (failedForSpace(result) && !checkpointIsDue) result = this.afterCheckpoint(work)
    // The file shrinks only at a checkpoint.
    if (Exit.isSuccess(result) && this.files.walState().pages < pages) this.checkpoint("PASSIVE")
    if (!failedForSpace(result) || !Effect.runSync(Effect.orElseSucceed(freesSpace, () => false))) return result

    this.reserve.spend()
    this.checkpoint("TRUNCATE")
    result = Effect.runSyncExit(work)
    this.checkpoint("TRUNCATE")
    this.reserve.fill(storeBytes)
    return result
  }
}
