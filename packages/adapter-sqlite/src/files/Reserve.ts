/**
 * A file that only takes up space. Deleting from a database first writes to its WAL, so on a full disk nothing could be
 * purged without space that was put by.
 */
import * as Either from "effect/Either"
import { randomBytes } from "node:crypto"
import { appendFileSync, rmSync, statSync } from "node:fs"

const CHUNK_BYTES = 256 * 1024

/** Room to checkpoint a WAL of the usual size, and then for one piece of a removal. */
const MAX_BYTES = 8 * 1024 * 1024

/** A small store needs less: at worst, its whole size once for the checkpoint and twice for the removal. */
const wantedFor = (storeBytes: number): number =>
  Math.min(MAX_BYTES, Math.ceil((3 * storeBytes) / CHUNK_BYTES + 0.5) * CHUNK_BYTES)

export class Reserve {
  private readonly path: string
  /** As last seen. Another process may have spent the reserve since. */
  private knownBytes = 0

  constructor(private readonly databasePath: string) {
    this.path = `${databasePath}-reserve`
  }

  /** Grows the reserve to suit a store of this size, as far as there is room. It touches no file if the reserve is known to suffice. */
  fill(storeBytes: number): void {
    const wanted = wantedFor(storeBytes)
    if (this.knownBytes >= wanted) return
    Either.try(() => {
      const mode = statSync(this.databasePath).mode & 0o666
      this.knownBytes = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0
      for (; this.knownBytes < wanted; this.knownBytes += CHUNK_BYTES) {
        // Random, because a file system that compresses would give zeros no space.
        appendFileSync(this.path, randomBytes(CHUNK_BYTES), { mode })
      }
    })
  }

  /** Makes the next `fill` look at the file. */
  forgetSize(): void {
    this.knownBytes = 0
  }

  spend(): void {
    this.forgetSize()
    rmSync(this.path, { force: true })
  }
}
