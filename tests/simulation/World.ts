/** Virtual time and processes. Every task and timer goes through one queue, so a seed decides everything. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

export const makeDice = (seed) => {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1
  const next = () => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return (state >>> 0) / 2 ** 32
  }
  const int = (below) => Math.floor(next() * below)
  return { int, chance: (odds) => next() < odds, pick: (items) => items[int(items.length)] }
}

export class World {
  now = 1_000_000_000
  /** Latest first. */
  timers = []
  tasks = []
  ids = 0

  at(time, fire) {
    const timer = { time, fire }
    this.timers.splice(this.timers.findLastIndex((other) => other.time > time) + 1, 0, timer)
    return () => void (timer.fire = undefined)
  }

  /** Runs for `ms` of virtual time, or until `done`. */
  run(ms, done = () => false) {
    const end = this.now + ms
    for (;;) {
      for (let rounds = 0; this.tasks.length > 0; rounds++) {
        if (rounds > 100_000) throw new Error("Tasks go on for ever without time passing")
        for (const task of this.tasks.splice(0)) task()
      }
      if (done()) return
      if ((this.timers.at(-1)?.time ?? Infinity) > end) return void (this.now = end)
      const { time, fire } = this.timers.pop()
      this.now = time
      fire?.()
    }
  }
}

/** A process can be stalled, which holds its tasks and timers back, or crashed, which drops them. */
export class Process {
  state = "up"
  backlog = []

  constructor(world, pid, skew, isDead) {
    this.world = world
    this.pid = pid
    const after = (ms, callback) => {
      let wanted = true
      const cancel = world.at(world.now + ms, () => this.perform(() => wanted && callback()))
      return () => {
        wanted = false
        cancel()
      }
    }
    const millis = () => world.now + skew
    const nanos = () => BigInt(millis()) * 1_000_000n
    this.sleep = (ms) => Effect.async((resume) => Effect.sync(after(ms, () => resume(Effect.void))))
    this.scheduler = { shouldYield: () => false, scheduleTask: (task) => world.tasks.push(() => this.perform(task)) }
    this.host = { uuid: () => `id-${++world.ids}`, after, process: () => ({ host: "sim", pid }), isDead }
    this.clock = {
      [Clock.ClockTypeId]: Clock.ClockTypeId,
      unsafeCurrentTimeMillis: millis,
      unsafeCurrentTimeNanos: nanos,
      currentTimeMillis: Effect.sync(millis),
      currentTimeNanos: Effect.sync(nanos),
      sleep: (duration) => this.sleep(Duration.toMillis(duration))
    }
  }

  perform(task) {
    if (this.state === "up") task()
    else if (this.state === "stalled") this.backlog.push(task)
  }

  stall(ms) {
    if (this.state !== "up") return
    this.state = "stalled"
    this.world.at(this.world.now + ms, () => {
      if (this.state !== "stalled") return
      this.state = "up"
      for (const task of this.backlog.splice(0)) this.perform(task)
    })
  }
}
