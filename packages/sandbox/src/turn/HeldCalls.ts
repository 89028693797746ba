/** The size of the states, labels and chunks that a VM has handed over, and that the host may not have stored yet. */
import type { MessageOf } from "@runfold/step/code"

export class HeldCalls {
  /** By call. A chunk is answered once its feed has room. */
  private readonly chunks = new Map<number, number>()
  private chunkBytes = 0
  /** These go with the run's next commit, which any result follows. */
  private noteBytes = 0

  /** Gives the size of all that is now held. */
  add({ kind, id }: MessageOf<"Call">, bytes: number): number {
    if (kind === "emit") {
      this.chunks.set(id, bytes)
      this.chunkBytes += bytes
    } else if (kind !== "patched") this.noteBytes += bytes
    return this.chunkBytes + this.noteBytes
  }

  answered(id: number): void {
    this.chunkBytes -= this.chunks.get(id) ?? 0
    this.chunks.delete(id)
  }

  resultDelivered(): void {
    this.noteBytes = 0
  }
}
