/** A live turn's deadlines by step, behind one sleep on the `Clock`. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import { ByPosition } from "../kernel/turn/ByPosition.ts"
import type { Env } from "../Env.ts"

export class Timers {
  private readonly timers = new Map<string, { readonly order: number; readonly fire: () => void }>()
  /** By deadline. Clearing a timer leaves its entry, which is dropped when it comes first. */
  private readonly queue = new ByPosition<{
    readonly position: number
    readonly order: number
    readonly stepId: string
  }>()
  private order = 0
  private alarm: { readonly dueAt: number; readonly fiber: Fiber.RuntimeFiber<void> } | undefined

  constructor(
    private readonly env: Env,
    private readonly wake: () => void
  ) {}

  /** No timer is due before this. */
  private get earliest(): number {
    return this.queue.peek()?.position ?? Infinity
  }

  set(stepId: string, dueAt: number, fire: () => void): void {
    const order = this.order++
    this.timers.set(stepId, { order, fire })
    if (dueAt < this.earliest) this.wake()
    this.queue.push({ position: dueAt, order, stepId })
  }

  clear(stepId: string): void {
    this.timers.delete(stepId)
  }

  /** Fires those due by `time`, earliest first, and answers whether there were any. */
  fire(time: number): boolean {
    if (time < this.earliest) return false
    const due = []
    for (let next = this.queue.peek(); next; next = this.queue.peek()) {
      const timer = this.timers.get(next.stepId)
      if (timer?.order === next.order) {
        if (next.position > time) break
        this.timers.delete(next.stepId)
        due.push({ dueAt: next.position, ...timer })
      }
      this.queue.pop()
    }
    for (const { fire } of due.sort((a, b) => a.dueAt - b.dueAt || a.order - b.order)) fire()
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
