/**
 * Locks that back up SQLite's own. Those are POSIX locks, which a process loses, unnoticed, when it closes any descriptor
 * of the file: a step that copies the store's folder does it, from another thread, even in mid-transaction. These belong
 * to one descriptor, and last until it is closed.
 */
import * as Effect from "effect/Effect"

/**
 * - `database`, shared while the store is open: a process that closes does not take itself for the last, and delete the WAL.
 * - `index`, shared as long: a process that opens does not take itself for the first, and reset the WAL's index.
 * - `write`, on the WAL: exclusive during a write.
 * - `snapshot`, on the WAL: shared during a read, and exclusive during a checkpoint, which overwrites what a reader sees.
 */
export type LockName = "database" | "index" | "write" | "snapshot"

export interface Locks {
  readonly tryLock: (fd: number, name: LockName, mode: "shared" | "exclusive") => boolean
  readonly unlock: (fd: number, name: LockName) => void
}

type Ranges = Partial<Record<LockName, readonly [offset: number, length: number]>>

const RANGES: Partial<Record<NodeJS.Platform, Ranges>> = {
  // The first two are the bytes that SQLite locks for the same purpose. It locks none of the WAL.
  linux: { database: [0x40000002, 510], index: [128, 1], write: [0, 1], snapshot: [1, 1] },
  // macOS has such locks for whole files only.
  darwin: { database: [0, 0], write: [0, 0] }
}

const none: Locks = { tryLock: () => true, unlock: () => {} }

/** `database` is a descriptor of the database file. Windows needs no help: its locks belong to a handle. */
export const load = (database: number, subject: string): Effect.Effect<Locks> => {
  if (process.platform === "win32") return Effect.succeed(none)
  const ranges = RANGES[process.platform]
  const native = Effect.tryPromise(async (): Promise<Locks> => {
    if (ranges === undefined) throw new Error(`No locks for ${process.platform}`)
    const { tryLock, unlock } = await import("fs-native-extensions")
    const locks: Locks = {
      tryLock: (fd, name, mode) => !ranges[name] || tryLock(fd, ...ranges[name], { shared: mode === "shared" }),
      unlock: (fd, name) => ranges[name] && unlock(fd, ...ranges[name])
    }
    locks.unlock(database, "database")
    return locks
  })
  // The library has no build for musl, and some kernels lack the call. SQLite itself works there.
  const warning = `${subject} cannot protect its locks on this system. Do not read or copy its files from this process`
  return Effect.orElse(native, () => Effect.as(Effect.logWarning(warning), none))
}
