/** One turn's VM as the host sees it, whichever thread holds it, with what is left of its budget. */
import type { SandboxLimits } from "../Limits.ts"
import type { Batch, Budget, Image, Slices } from "./Messages.ts"
import type { Pool } from "./Pool.ts"
import type { Thread } from "./Thread.ts"

export const MB = 1024 * 1024
/** Some built-ins ignore interrupts. A VM that is this late past its CPU budget loses its thread. */
const WATCHDOG_GRACE_MS = 1000
/** A thread keeps its peak memory, so one that has held more is replaced. */
const REUSABLE_BYTES = 16 * MB

export class Isolate {
  private thread: Thread | undefined
  private parked: Image | undefined
  private budget: Budget
  private reusable = true
  private running = false
  /** Operations take turns, and none rejects. */
  private last: Promise<unknown> = Promise.resolve()
  private readonly closing = new AbortController()

  constructor(
    private readonly pool: Pool,
    private readonly limits: SandboxLimits,
    private readonly depth: number
  ) {
    this.budget = { cpuTimeMs: limits.cpuTimeMs, bridgeCalls: limits.maxBridgeCalls }
  }

  private inTurn<A>(operation: () => Promise<A>): Promise<A> {
    const result = this.last.then(operation)
    this.last = result.catch(() => undefined)
    return result
  }

  private async attach(): Promise<Thread> {
    if (this.thread) return this.thread
    const { depth, parked } = this
    const thread = (this.thread = await this.pool.take({
      depth,
      returning: parked !== undefined,
      signal: this.closing.signal
    }))
    await thread.ask("open", Math.floor(this.limits.memoryMb * MB), parked)
    this.parked = undefined
    return thread
  }

  private async detach(): Promise<void> {
    const { thread, reusable } = this
    this.thread = undefined
    this.reusable = true
    if (thread) await this.pool.give(thread, reusable)
  }

  /** Waits for a thread. */
  open(): Promise<unknown> {
    return this.inTurn(() => this.attach())
  }

  run(batch: Batch): Promise<Slices> {
    this.pool.withdraw(this.park)
    return this.inTurn(async (): Promise<Slices> => {
      let overdue = false
      let watchdog: NodeJS.Timeout | undefined
      try {
        const thread = await this.attach()
        this.closing.signal.throwIfAborted()
        // The answer may be waiting behind the timer, if it was the host that stalled.
        const bark = () =>
          setImmediate(() => {
            if ((overdue = this.running)) void thread.kill()
          })
        watchdog = setTimeout(bark, this.budget.cpuTimeMs + WATCHDOG_GRACE_MS)
        this.running = true
        const answer = await thread.ask("run", batch, this.budget)
        this.budget = answer.left
        this.reusable &&= answer.fault === undefined && answer.peakBytes <= REUSABLE_BYTES
        return answer
      } catch (error) {
        const message = `The sandbox failed: ${(error as Error).message}`
        return {
          slices: [],
          fault: overdue ? { _tag: "Breach", limit: "cpuTimeMs" } : { _tag: "Crash", name: "Error", message, stack: "" }
        }
      } finally {
        this.running = false
        clearTimeout(watchdog)
      }
    })
  }

  private readonly park = (): Promise<void> =>
    this.inTurn(async () => {
      if (this.thread === undefined) return
      this.parked = await this.thread.ask("park")
      await this.detach()
    }).catch(() => undefined)

  /** Says, until the next `run`, that the VM waits for a child run, which may need its thread. */
  offerThread(): void {
    if (this.thread && !this.closing.signal.aborted) this.pool.offer(this.park)
  }

  close(): Promise<void> {
    this.closing.abort()
    this.pool.withdraw(this.park)
    if (this.running) void this.thread?.kill()
    return this.inTurn(() => this.detach())
  }
}
