/** The world that workflow code runs in: a scheduler that tells when every branch waits, and time and chance from the log. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberRef from "effect/FiberRef"
import * as HashSet from "effect/HashSet"
import * as Logger from "effect/Logger"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"
import * as Supervisor from "effect/Supervisor"
import { startFiber, refValue } from "../runtime/Refs.ts"
import { currentFrame, type Frame } from "./Frame.ts"
import { NonDurableWait } from "./StepErrors.ts"

export const foreignWait = () =>
  new NonDurableWait({
    message:
      "Workflow code waited for something that is not a step, such as a promise or a callback, which the log cannot replay. Put that work inside Step.run"
  })

const clockWait = () =>
  new NonDurableWait({
    message:
      "Workflow code used Effect.sleep, Effect.timeout or a delayed Schedule outside a step, which the log cannot replay. Use Step.sleep, or a step's `timeout` and `retry`"
  })

export class Stage extends Supervisor.AbstractSupervisor<void> implements Scheduler.Scheduler {
  readonly value = Effect.void
  private readonly tasks = new Scheduler.PriorityBuckets()
  private state: "idle" | "own" | "foreign" = "idle"
  private closed = false
  /** The code that now runs has run before, and has logged then. */
  private quiet = false
  violation: NonDurableWait | undefined
  onViolation: (() => void) | undefined

  constructor(
    private readonly frame: Frame,
    private time: number
  ) {
    super()
    // Its fibers never yield, so only an answer or an interruption resumes one that is parked.
    frame.watcher = this
  }

  /** Yielding by operation count would let an added span or log line flip a race. */
  shouldYield(): false {
    return false
  }

  scheduleTask(task: Scheduler.Task, priority: number): void {
    this.tasks.scheduleTask(task, priority)
    if (this.state === "idle") queueMicrotask(() => this.drain("foreign"))
  }

  /** Not every task from outside moves the code on: some only ask a fiber for its status. */
  override onResume(fiber: Fiber.RuntimeFiber<any, any>): void {
    this.frame.abandon(fiber)
    if (this.state === "foreign") this.violate(foreignWait())
  }

  private violate(violation: NonDurableWait): NonDurableWait {
    if (this.closed) return violation
    this.violation ??= violation
    this.onViolation?.()
    return violation
  }

  private drain(state: "own" | "foreign", first?: () => void): void {
    this.state = state
    first?.()
    for (let { buckets } = this.tasks; buckets.length > 0; { buckets } = this.tasks) {
      this.tasks.buckets = []
      for (const [, tasks] of buckets) for (const task of tasks) task()
    }
    this.state = "idle"
    this.quiet = false
  }

  /** Moves the code on by one event, until every branch waits again. */
  advance(at: number, quiet: boolean, move: () => void): void {
    this.drain("foreign")
    this.time = Math.max(this.time, at)
    this.quiet = quiet
    this.drain("own", move)
  }

  /** From here only finalizers run, and they may wait for what they like. */
  close(quiet: boolean, move: () => void): void {
    this.closed = true
    this.advance(0, quiet, move)
  }

  private clock(): Clock.Clock {
    const unsafeCurrentTimeMillis = () => this.time
    const unsafeCurrentTimeNanos = () => BigInt(this.time) * 1_000_000n
    return {
      [Clock.ClockTypeId]: Clock.ClockTypeId,
      unsafeCurrentTimeMillis,
      unsafeCurrentTimeNanos,
      currentTimeMillis: Effect.sync(unsafeCurrentTimeMillis),
      currentTimeNanos: Effect.sync(unsafeCurrentTimeNanos),
      sleep: (duration) =>
        Duration.isZero(duration) ? Effect.yieldNow() : Effect.suspend(() => Effect.die(this.violate(clockWait())))
    }
  }

  /** Call it within `advance`. */
  fork<A, E>(seed: string, code: Effect.Effect<A, E>): Fiber.RuntimeFiber<A, E> {
    const { frame } = this
    const { ordinary } = frame.calls
    const loggers = refValue(ordinary, FiberRef.currentLoggers)
    const unlessQuiet = Logger.make((entry) => {
      if (!this.quiet) for (const logger of loggers) logger.log(entry)
    })
    const services = refValue(ordinary, DefaultServices.currentServices).pipe(
      Context.add(Clock.Clock, this.clock()),
      Context.add(Random.Random, Random.make(seed))
    )
    return startFiber(ordinary, code, [
      [currentFrame, frame],
      [FiberRef.currentScheduler, this],
      [FiberRef.currentSupervisor, this],
      [DefaultServices.currentServices, services],
      [FiberRef.currentLoggers, HashSet.make(unlessQuiet)]
    ])
  }
}
