/** What is asked of one run's log, done one job at a time and in order. */
import * as Exit from "effect/Exit"
import { type Call, type Done, interrupted, type Stop } from "./Calls.ts"

/** A chain of calls that ends in `finish`. What one of its links throws is the job's defect. */
export class Job<A, E> {
  private stopCall: Stop | undefined
  private stopped = false

  constructor(
    private readonly queue: Array<Job<any, any>>,
    private readonly work: (job: Job<A, E>) => void,
    private done: Done<A, E> | undefined
  ) {}

  start(): void {
    this.guarded(this.work, this)
  }

  private guarded<B>(link: (value: B) => void, value: B): void {
    try {
      link(value)
    } catch (defect) {
      this.finish(Exit.die(defect))
    }
  }

  call<B, E2>(call: Call<B, E2>, then: Done<B, E2>): void {
    if (this.stopped) return this.finish(interrupted)
    let answered = false
    const stop = call((exit) => {
      answered = true
      this.stopCall = undefined
      this.guarded(then, exit)
    })
    if (!answered) this.stopCall = stop
  }

  finish(exit: Exit.Exit<A, E>): void {
    const { queue, done } = this
    if (done === undefined) return
    this.done = undefined
    const place = queue.indexOf(this)
    queue.splice(place, 1)
    if (place === 0) queue[0]?.start()
    done(exit)
  }

  stop(): void {
    this.stopped = true
    if (this.queue[0] === this) this.stopCall?.()
    else this.finish(interrupted)
  }
}

export class Jobs {
  /** The one at work first. */
  private readonly queue: Array<Job<any, any>> = []

  get isEmpty(): boolean {
    return this.queue.length === 0
  }

  add<A, E>(work: (job: Job<A, E>) => void, done: Done<A, E>): Stop {
    const job = new Job(this.queue, work, done)
    if (this.queue.push(job) === 1) job.start()
    return () => job.stop()
  }

  /** Last first, so that none starts. */
  stopAll(): void {
    for (const job of this.queue.toReversed()) job.stop()
  }
}
