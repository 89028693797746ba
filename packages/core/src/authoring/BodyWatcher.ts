/**
 * Tells when a body only waits for its nested steps, so that its run may pause. A pause interrupts the body, so each of
 * its fibers must be known to await a step or another of them. Any other wait, as on a promise, a timer, a `Deferred`
 * or a queue, could be ended from outside, and keeps the turn.
 */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type * as Scheduler from "effect/Scheduler"
import * as Supervisor from "effect/Supervisor"
import type { StepScope } from "./StepScope.ts"

type AnyFiber = Fiber.RuntimeFiber<any, any>

/** It is the body's scheduler too, since no supervisor hears of a fiber that has been woken and has yet to run. */
export class BodyWatcher extends Supervisor.AbstractSupervisor<void> implements Scheduler.Scheduler {
  readonly value = Effect.void
  /** The live fibers. One that joins awaits one other; one that gathers awaits the branches of an `all` or a race. */
  private readonly fibers = new Map<AnyFiber, "joins" | "gathers" | "unknown">()
  private scheduledTasks = 0
  private lastFork: { readonly by: AnyFiber; readonly opCount: number } | undefined

  constructor(
    readonly scope: StepScope,
    private readonly scheduler: Scheduler.Scheduler
  ) {
    super()
  }

  get onlyWaits(): boolean {
    if (this.scheduledTasks > 0 || !this.scope.hasPendingCalls) return false
    for (const [fiber, wait] of this.fibers) {
      if (fiber.currentScheduler !== this || (wait === "unknown" && !this.scope.isCalling(fiber))) return false
    }
    return true
  }

  shouldYield(fiber: AnyFiber): number | false {
    return this.scheduler.shouldYield(fiber)
  }

  scheduleTask(task: Scheduler.Task, priority: number, fiber?: AnyFiber): void {
    const counted = () => {
      task()
      this.scheduledTasks--
      this.onSuspend()
    }
    this.scheduledTasks++
    this.scheduler.scheduleTask(counted, priority, fiber)
  }

  override onStart(_context: unknown, _effect: unknown, parent: Option.Option<AnyFiber>, fiber: AnyFiber): void {
    if (this.fibers.size > 0) this.watchJoins(fiber)
    this.fibers.set(fiber, "unknown")
    if (Option.isNone(parent)) return
    // A plain fork is one operation of its parent. Only a race forks several fibers in one operation, and only the
    // helper of a concurrent `all` forks in another's name. Both go straight on to await those fibers.
    const by = Option.getOrElse(Fiber.getCurrentFiber(), () => parent.value)
    const isSameOp = this.lastFork?.by === by && this.lastFork.opCount === by.currentOpCount
    if (isSameOp || by !== parent.value) this.mark(by, "gathers")
    this.lastFork = { by, opCount: by.currentOpCount }
  }

  override onResume(fiber: AnyFiber): void {
    this.lastFork = undefined
    if (this.fibers.get(fiber) === "gathers") this.mark(fiber, "unknown")
  }

  override onSuspend(): void {
    if (this.scheduledTasks === 0 && this.scope.hasPendingCalls) this.scope.turn.journal.wake()
  }

  override onEnd(_exit: unknown, fiber: AnyFiber): void {
    this.fibers.delete(fiber)
  }

  private mark(fiber: AnyFiber, wait: "joins" | "gathers" | "unknown"): void {
    if (this.fibers.has(fiber)) this.fibers.set(fiber, wait)
  }

  /**
   * Every join goes through the fork's `await`, which is wrapped for that reason. `Fiber.status` would not do: it shows
   * the same for a join as for a `Deferred` that the fork made, which anyone may complete.
   */
  private watchJoins(fork: AnyFiber): void {
    const exit = fork.await
    const watched = Effect.withFiberRuntime((joiner: AnyFiber) => {
      const mark = (wait: "joins" | "unknown") => Effect.sync(() => this.mark(joiner, wait))
      return Effect.ensuring(Effect.zipRight(mark("joins"), exit), mark("unknown"))
    })
    Object.defineProperty(fork, "await", { value: watched, configurable: true })
  }
}
