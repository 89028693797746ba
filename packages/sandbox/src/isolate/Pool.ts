/**
 * Bounds the live VMs, one a thread. Deeper runs go first, so a tree that has begun finishes before more begin; and a
 * parent that waits for a child gives up its thread when a child finds none free.
 */
import { Thread, type ThreadCode } from "./Thread.ts"

/** Long enough to span the gaps in steady work. A thread costs about 10 MB to keep, and 70 ms to start. */
const IDLE_MS = 30_000

export interface Claim {
  /** How many ancestors the run has. */
  readonly depth: number
  /** It has had a thread, and gave it up. */
  readonly returning: boolean
  readonly signal: AbortSignal
}

export class Pool {
  private taken = 0
  private readonly idle: Array<{ readonly thread: Thread; readonly timer: NodeJS.Timeout }> = []
  private readonly threads = new Set<Thread>()
  /** By rank, each in order of arrival. Top runs that have yet to begin have rank 0, and children at least 2. */
  private readonly queues: Array<Set<(thread: Thread) => void>> = []
  /** Each gives its thread back when it is called. */
  private readonly offers = new Set<() => Promise<void>>()
  private reclaiming = false

  constructor(
    private readonly size: number,
    private readonly code: ThreadCode
  ) {}

  take({ depth, returning, signal }: Claim): Promise<Thread> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const queue = (this.queues[2 * depth + Number(returning)] ??= new Set())
      const leave = () => {
        queue.delete(grant)
        reject(signal.reason)
      }
      const grant = (thread: Thread) => {
        signal.removeEventListener("abort", leave)
        resolve(thread)
      }
      signal.addEventListener("abort", leave)
      queue.add(grant)
      this.serve()
    })
  }

  /** The thread's VM is dropped. A thread that is not `reusable` is stopped. */
  async give(thread: Thread, reusable: boolean): Promise<void> {
    if (reusable && thread.isAlive) {
      thread.ask("close").catch(() => undefined)
      const timer = setTimeout(() => void this.retire(thread), IDLE_MS).unref()
      this.idle.push({ thread, timer })
    } else await this.retire(thread)
    this.taken--
    this.serve()
  }

  /** Until the offer is withdrawn, `park` may be called to free a thread for a child. */
  offer(park: () => Promise<void>): void {
    this.offers.add(park)
    this.serve()
  }

  withdraw(park: () => Promise<void>): void {
    this.offers.delete(park)
  }

  private async retire(thread: Thread): Promise<void> {
    const index = this.idle.findIndex((entry) => entry.thread === thread)
    if (index >= 0) clearTimeout(this.idle.splice(index, 1)[0]?.timer)
    await thread.kill()
    this.threads.delete(thread)
  }

  private freeThread(): Thread {
    const entry = this.idle.pop()
    clearTimeout(entry?.timer)
    const thread = entry?.thread ?? new Thread(this.code)
    this.threads.add(thread)
    return thread
  }

  private serve(): void {
    for (;;) {
      const rank = this.queues.findLastIndex((queue) => queue?.size > 0)
      const [grant] = this.queues[rank] ?? []
      if (grant === undefined) return
      if (this.taken >= this.size) return rank >= 2 ? this.reclaim() : undefined
      this.queues[rank]?.delete(grant)
      this.taken++
      grant(this.freeThread())
    }
  }

  private reclaim(): void {
    const [park] = this.offers
    if (park === undefined || this.reclaiming) return
    this.offers.delete(park)
    this.reclaiming = true
    void park().finally(() => {
      this.reclaiming = false
      this.serve()
    })
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => this.retire(thread)))
  }
}
