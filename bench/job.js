/**
 * One measurement, in a process of its own and on built code. A subject's `open(store, last)` yields `run(id, steps)`,
 * and perhaps `hold(id, steps)`, `recover(id)` and `cancel(id)`. A held run's final step calls `last(abortSignal)`.
 */
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"

const { subject, store, job, ...size } = JSON.parse(process.argv[2])
const module = await import(subject)
const WARM_UP_MS = 3000

const wallClock = () => performance.timeOrigin + performance.now()
const tell = (message) => new Promise((resolve) => process.send(message, resolve))

const inParallel = async (count, width, task) => {
  let next = 0
  const lane = async () => {
    while (next < count) await task(next++)
  }
  await Promise.all(Array.from({ length: width }, lane))
}

const jobs = {
  async throughput({ runs, steps, width }) {
    const engine = await module.open(store)
    // Every subject gets the same time for its code to be compiled.
    for (let round = 0, end = performance.now() + WARM_UP_MS; performance.now() < end; round++) {
      await inParallel(width, width, (n) => engine.run(`warm-${round}-${n}`, Math.min(steps, 200)))
    }
    const start = performance.now()
    await inParallel(runs, width, (n) => engine.run(`run-${n}`, steps))
    const rate = (runs * steps * 1000) / (performance.now() - start)
    return { rate, peakMb: process.resourceUsage().maxRSS / 1024 }
  },

  /** Says when the run has reached its final step, and then when that step is interrupted. */
  hold: ({ steps }) =>
    new Promise((resolve) => {
      const last = (signal) => {
        void tell({ held: true })
        return once(signal, "abort").then(() => resolve({ at: wallClock() }))
      }
      void module.open(store, last).then((engine) => engine.hold("held", steps))
    }),

  async recover() {
    await module.beforeRecovery?.(store)
    const start = performance.now()
    return new Promise((resolve) => {
      void module
        .open(store, async () => resolve({ ms: performance.now() - start }))
        .then((engine) => engine.recover?.("held"))
    })
  },

  /**
   * A subject's `listen(store, onStep)` yields `start(id, waits)`, whose run takes a step after each wait, and `signal(id)`.
   * Each signal follows a gap that is not counted, so that the run really waits. The gap is longer where times are reported.
   */
  async signals({ waits }) {
    let onStep
    const engine = await module.listen(store, () => onStep())
    const timesOf = async (id, count) => {
      const times = []
      await engine.start(id, count)
      for (let wait = 1; wait <= count; wait++) {
        await sleep(wait <= 20 || wait > count - 20 ? 50 : 3)
        const stepped = new Promise((resolve) => (onStep = resolve)).then(() => performance.now())
        const from = performance.now()
        times.push((await Promise.all([stepped, engine.signal(id)]))[0] - from)
      }
      return times
    }
    await timesOf("warm", Math.min(waits, 300))
    const times = await timesOf("measured", waits)
    const median = (some) => some.sort((a, b) => a - b)[some.length >> 1]
    const seconds = times.reduce((sum, ms) => sum + ms) / 1000
    return { seconds, early: median(times.slice(0, 19)), late: median(times.slice(-19)) }
  },

  /**
   * A subject's `queue(store, limit, onStep)` yields `enqueue(id, tenant)`, whose run has one step that awaits `onStep(id)`.
   * Each tenant has at most `limit` runs under way. The time includes the queueing.
   */
  async limited({ runs, limit }) {
    let onStep
    const { enqueue } = await module.queue(store, limit, async () => onStep())
    const secondsFor = async (name, count) => {
      const from = performance.now()
      let left = count
      const done = new Promise((resolve) => (onStep = () => --left === 0 && resolve()))
      await Promise.all([done, inParallel(count, 100, (n) => enqueue(`${name}-${n}`))])
      return (performance.now() - from) / 1000
    }
    for (let round = 0, end = performance.now() + WARM_UP_MS; performance.now() < end; round++) {
      await secondsFor(`warm-${round}`, Math.min(runs, 200))
    }
    return { rate: runs / (await secondsFor("run", runs)) }
  },

  /** From queueing one tenant's run until its step begins: first alone, then while another tenant's runs wait. */
  async tenants({ waiting }) {
    let onStep
    const { enqueue } = await module.queue(store, 1, (id) => (id.startsWith("busy") ? new Promise(() => {}) : onStep()))
    const medianWait = async (name, count) => {
      const times = []
      for (let n = 0; n < count; n++) {
        await sleep(20 + Math.random() * 40)
        const stepped = new Promise((resolve) => (onStep = resolve)).then(() => performance.now())
        const from = performance.now()
        times.push((await Promise.all([stepped, enqueue(`${name}-${n}`, "quiet")]))[0] - from)
      }
      return times.sort((a, b) => a - b)[count >> 1]
    }
    await medianWait("warm", 60)
    const alone = await medianWait("alone", 31)
    await inParallel(waiting + 1, 100, (n) => enqueue(`busy-${n}`, "busy"))
    return { alone, behind: await medianWait("behind", 31) }
  },

  async cancel() {
    const client = await module.client(store)
    // A peer that polls is met at a random point of its interval.
    await sleep(200 + Math.random() * 1000)
    const at = wallClock()
    await client.cancel("held")
    return { at }
  }
}

await tell({ result: await (jobs[job] ?? module[job])(size, store) })
process.exit(0)
