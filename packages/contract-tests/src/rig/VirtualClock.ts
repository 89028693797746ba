/** A `Clock` that stands still until it is moved, so that a test can skip days and always reads the same times. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

/** The longest delay that `setTimeout` takes. */
const MAX_TIMER_MS = 2 ** 31 - 1

interface Sleeper {
  readonly dueAt: number
  readonly wake: () => void
}

export class VirtualClock implements Clock.Clock {
  readonly [Clock.ClockTypeId]: Clock.ClockTypeId = Clock.ClockTypeId
  private readonly sleepers = new Set<Sleeper>()

  /** With `sitsOut`, a sleep that nobody skips ends after its length in real time, and moves the clock to its end. */
  constructor(
    public now: number,
    private readonly sitsOut = false
  ) {}

  readonly unsafeCurrentTimeMillis = (): number => this.now
  readonly unsafeCurrentTimeNanos = (): bigint => BigInt(Math.round(this.now)) * 1_000_000n
  readonly currentTimeMillis = Effect.sync(this.unsafeCurrentTimeMillis)
  readonly currentTimeNanos = Effect.sync(this.unsafeCurrentTimeNanos)

  sleep(duration: Duration.Duration): Effect.Effect<void> {
    const ms = Math.ceil(Duration.toMillis(duration))
    if (ms <= 0) return Effect.yieldNow()
    return Effect.async((resume) => {
      const dueAt = this.now + ms
      const timer = this.sitsOut && ms <= MAX_TIMER_MS ? setTimeout(() => this.moveTo(dueAt), ms) : undefined
      const forget = () => {
        clearTimeout(timer)
        this.sleepers.delete(sleeper)
      }
      const wake = () => {
        forget()
        resume(Effect.void)
      }
      const sleeper = { dueAt, wake }
      this.sleepers.add(sleeper)
      return Effect.sync(forget)
    })
  }

  /** Jumps to this time, unless it has passed, and ends the sleeps that are then due, earliest first. */
  moveTo(time: number): void {
    this.now = Math.max(this.now, time)
    const due = [...this.sleepers].filter(({ dueAt }) => dueAt <= this.now)
    for (const { wake } of due.sort((a, b) => a.dueAt - b.dueAt)) wake()
  }
}
