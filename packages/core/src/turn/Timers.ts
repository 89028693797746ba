/** A live turn's deadlines by step, behind one sleep on the `Clock`. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type { Env } from "./Env.ts"

export class Timers {
  private readonly timers = new Map<string, { readonly dueAt: number; readonly fire: () => void }>()
  /** No timer is due before this. Clearing one leaves it, which costs a spurious wake-up and saves a scan. */
  private earliest = Infinity
  private alarm: { readonly dueAt: number; readonly fiber: Fiber.RuntimeFiber<void> } | undefined

  constructor(
    private readonly env: Env,
    private readonly wake: () => void
  ) {}

  set(stepId: string, dueAt: number, fire: () => void): void {
    this.timers.set(stepId, { dueAt, fire })
    if (dueAt < this.earliest) this.wake()
    this.earliest = Math.min(this.earliest, dueAt)
  }

  clear(stepId: string): void {
    this.timers.delete(stepId)
  }

  /** Fires those due by `time`, earliest first, and answers whether there were any. */
  fire(time: number): boolean {
    if (time < this.earliest) return false
    const due = [...this.timers].filter(([, { dueAt }]) => dueAt <= time).sort(([, a], [, b]) => a.dueAt - b.dueAt)
    for (const [stepId] of due) this.timers.delete(stepId)
    this.earliest = Infinity
    for (const { dueAt } of this.timers.values()) this.earliest = Math.min(this.earliest, dueAt)
    for (const [, { fire }] of due) fire()
    return due.length > 0
  }

  /** Sees to it that the turn wakes for the earliest timer. */
  arm(): void {
    const dueAt = this.earliest
    if (dueAt === Infinity || this.alarm?.dueAt === dueAt) return
    this.disarm()
    const ring = Effect.sync(() => {
      this.alarm = undefined
      this.wake()
    })
    this.alarm = {
      dueAt,
      fiber: this.env.fork(Effect.zipRight(Effect.sleep(Math.max(1, dueAt - this.env.now())), ring))
    }
  }

  disarm(): void {
    this.alarm?.fiber.unsafeInterruptAsFork(FiberId.none)
    this.alarm = undefined
  }
}
