/**
 * Bounds the live VMs, one a thread. When none is free, a parent that only waits for a child is parked: its VM is set
 * aside as a copy of its memory, and its thread serves another turn.
 */
import { type Claim, ClaimQueue } from "./ClaimQueue.ts"
import { Thread } from "./Thread.ts"
import type { ThreadCode } from "./ThreadCode.ts"

/** Long enough to span the gaps in steady work. A thread costs about 10 MB to keep, and 70 ms to start. */
const IDLE_MS = 30_000

/** Each parked VM keeps its memory. Past this many for each thread, trees that have begun go before new ones. */
const PARKED_PER_THREAD = 4

interface Waiter extends Claim {
  readonly grant: () => void
}

export class Pool {
  private taken = 0
  private readonly idle: Array<{ readonly thread: Thread; readonly timer: NodeJS.Timeout }> = []
  private readonly threads = new Set<Thread>()
  private readonly queue = new ClaimQueue<Waiter>()
  /** Each parks a VM and gives its thread back. */
  private readonly offers = new Set<() => Promise<void>>()
  /** The turns whose VM is parked. They add and remove themselves. */
  readonly parked = new Set<object>()
  private reclaiming = false

  constructor(
    private readonly size: number,
    private readonly code: ThreadCode
  ) {}

  /** Rejects if `signal` aborts first, or no thread can be started. */
  async take(claim: Claim, signal: AbortSignal): Promise<Thread> {
    await new Promise<void>((resolve, reject) => {
      signal.throwIfAborted()
      const leave = () => {
        this.queue.remove(waiter)
        reject(signal.reason)
      }
      const waiter = { ...claim, grant: () => resolve(signal.removeEventListener("abort", leave)) }
      signal.addEventListener("abort", leave)
      this.queue.add(waiter)
      this.serve()
    })
    try {
      return this.freeThread()
    } catch (error) {
      this.release()
      throw error
    }
  }

  private release(): void {
    this.taken--
    this.serve()
  }

  /** The thread's VM is dropped. A thread that is not `reusable` is stopped. */
  async give(thread: Thread, reusable: boolean): Promise<void> {
    if (reusable && thread.isAlive) {
      thread.ask("close").catch(() => undefined)
      const timer = setTimeout(() => void this.retire(thread), IDLE_MS).unref()
      this.idle.push({ thread, timer })
    } else await this.retire(thread)
    this.release()
  }

  /** Until the offer is withdrawn, `park` may be called to free a thread for another turn. */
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
    for (const { thread } of this.idle.filter(({ thread }) => !thread.isAlive)) void this.retire(thread)
    const entry = this.idle.pop()
    clearTimeout(entry?.timer)
    const thread = entry?.thread ?? new Thread(this.code)
    this.threads.add(thread)
    return thread
  }

  private serve(): void {
    const isCrowded = this.parked.size >= PARKED_PER_THREAD * this.size
    while (!this.queue.isEmpty && this.taken < this.size) {
      this.taken++
      this.queue.take(isCrowded)?.grant()
    }
    // A child is served however many are parked, or its parent would wait for ever.
    if (this.queue.children > 0 || (!this.queue.isEmpty && !isCrowded)) this.reclaim()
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
