/** One turn's VM as the host sees it, whichever thread holds it, with what is left of its budget. */
import { RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { MB, type SandboxLimits } from "../Limits.ts"
import type { Claim } from "./ClaimQueue.ts"
import type { Batch, Budget, BatchResult, VmImage } from "./Messages.ts"
import type { Pool } from "./Pool.ts"
import { isOutOfMemory, type Thread } from "./Thread.ts"

/** Some built-ins ignore interrupts. A VM that is this late past its CPU budget loses its thread. */
const WATCHDOG_GRACE_MS = 1000
/** A thread keeps its peak memory, so one that has held more is replaced. */
const REUSABLE_BYTES = 16 * MB

const describeLoss = (error: unknown): string => `The sandbox has lost its thread: ${(error as Error).message}`

export class Isolate {
  private thread: Thread | undefined
  private parked: VmImage | undefined
  private budget: Budget
  private reusable = true
  private running = false
  /** The end of the latest operation. They run one at a time, and this never rejects. */
  private last: Promise<unknown> = Promise.resolve()
  private readonly closing = new AbortController()

  constructor(
    private readonly pool: Pool,
    private readonly limits: SandboxLimits,
    private readonly place: Omit<Claim, "returning">
  ) {
    this.budget = { cpuTimeMs: limits.cpuTimeMs, bridgeCalls: limits.maxBridgeCalls }
  }

  private enqueue<A>(operation: () => Promise<A>): Promise<A> {
    const result = this.last.then(operation)
    this.last = result.catch(() => undefined)
    return result
  }

  private async attach(): Promise<Thread> {
    if (this.thread) return this.thread
    const { place, parked, closing } = this
    const thread = (this.thread = await this.pool.take({ ...place, returning: parked !== undefined }, closing.signal))
    this.pool.parked.delete(this)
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
    return this.enqueue(() => this.attach())
  }

  run(batch: Batch): Promise<BatchResult> {
    this.pool.withdraw(this.park)
    return this.enqueue(async (): Promise<BatchResult> => {
      let overdue = false
      let watchdog: NodeJS.Timeout | undefined
      try {
        const thread = await this.attach()
        this.closing.signal.throwIfAborted()
        // The answer may be waiting behind the timer, if it was the host that stalled.
        const killIfBusy = () =>
          setImmediate(() => {
            if ((overdue = this.running)) void thread.kill()
          })
        watchdog = setTimeout(killIfBusy, this.budget.cpuTimeMs + WATCHDOG_GRACE_MS)
        this.running = true
        const answer = await thread.ask("run", batch, this.budget)
        this.budget = answer.left
        this.reusable &&= answer.fault === undefined && answer.peakBytes <= REUSABLE_BYTES
        return answer
      } catch (error) {
        if (overdue) return { answers: [], fault: { _tag: "Breach", limit: "cpuTimeMs" } }
        if (isOutOfMemory(error)) return { answers: [], fault: { _tag: "Breach", limit: "memoryMb" } }
        return { answers: [], fault: { _tag: "ThreadLost", message: describeLoss(error) } }
      } finally {
        this.running = false
        clearTimeout(watchdog)
      }
    })
  }

  private readonly park = (): Promise<void> =>
    this.enqueue(async () => {
      if (this.thread === undefined) return
      this.parked = await this.thread.ask("park")
      this.pool.parked.add(this)
      await this.detach()
      // A thread that was lost meanwhile is reported by the next `run`.
    }).catch(() => undefined)

  /** Says, until the next `run`, that the VM only waits for child runs, and may be parked. */
  offerThread(): void {
    if (this.thread && !this.closing.signal.aborted) this.pool.offer(this.park)
  }

  close(): Promise<void> {
    this.closing.abort()
    this.pool.withdraw(this.park)
    if (this.running) void this.thread?.kill()
    return this.enqueue(() => {
      this.pool.parked.delete(this)
      return this.detach()
    })
  }
}

/** Waits for a thread. The isolate is closed with the scope. */
export const openIsolate = (
  pool: Pool,
  limits: SandboxLimits,
  place: Omit<Claim, "returning">
): Effect.Effect<Isolate, RunnerUnavailable, Scope.Scope> =>
  Effect.gen(function* () {
    const isolate = new Isolate(pool, limits, place)
    const close = Effect.promise(() => isolate.close())
    yield* Effect.addFinalizer(() => close)
    const open = Effect.tryPromise({
      try: () => isolate.open(),
      catch: (error) => new RunnerUnavailable({ message: describeLoss(error) })
    })
    // A turn that is stopped while it queues gives up its place at once, since its scope may stay open for long.
    yield* Effect.onError(open, () => close)
    return isolate
  })
