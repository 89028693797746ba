/** One timer for all of an engine's leases. Most turns end long before a renewal, and those that remain share a commit. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"

export class Heartbeats {
  private readonly beats = new Set<() => void>()
  private fiber: Fiber.RuntimeFiber<never> | undefined

  constructor(
    private readonly intervalMs: number,
    private readonly fork: (effect: Effect.Effect<never>) => Fiber.RuntimeFiber<never>
  ) {}

  /** Calls `beat` within the interval by the `Clock`, and then at that interval. */
  add(beat: () => void): void {
    this.beats.add(beat)
    this.fiber ??= this.fork(
      Effect.forever(Effect.map(Effect.sleep(this.intervalMs), () => Array.from(this.beats).forEach((each) => each())))
    )
  }

  delete(beat: () => void): void {
    if (!this.beats.delete(beat) || this.beats.size > 0) return
    this.fiber?.unsafeInterruptAsFork(FiberId.none)
    this.fiber = undefined
  }
}
