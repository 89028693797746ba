/**
 * The jobs that measure streams of chunks. A subject's `open(store, produce)` yields `run(id, size)`, whose one step calls
 * `produce(size, emit)`, and `read(id, onChunk)`, which follows that run's stream to its end.
 */
import { setImmediate as nextTask, setTimeout as sleep } from "node:timers/promises"

const WARM_UP_MS = 3000
/** The share of a stream that comes while its reader connects and the code is compiled. */
const WARM_UP_SHARE = 0.2

const wallClock = () => performance.timeOrigin + performance.now()
const each = (runs, task) => Promise.all(Array.from({ length: runs }, (_, n) => task(`run-${n}`)))

/** Each chunk comes in a task of its own, as from a socket, and its write is awaited. */
const produce = async ({ chunks, gapMs }, emit) => {
  for (let n = 0; n < chunks; n++) {
    await (gapMs ? sleep(gapMs) : nextTask())
    await emit({ n, text: " token", at: wallClock() })
  }
}

export const streamingJobs = (open) => ({
  /** Until every run has completed, and so every chunk is durable. */
  emitRate: async ({ runs, chunks }, store) => {
    const engine = await open(store, produce)
    for (let round = 0, end = performance.now() + WARM_UP_MS; performance.now() < end; round++) {
      await each(runs, (id) => engine.run(`warm-${round}-${id}`, { chunks: Math.min(chunks, 20) }))
    }
    const start = performance.now()
    await each(runs, (id) => engine.run(id, { chunks }))
    const rate = (runs * chunks * 1000) / (performance.now() - start)
    let stored = 0
    await engine.read("run-0", () => stored++)
    if (stored !== chunks) throw new Error(`A stream has ${stored} of its ${chunks} chunks`)
    return { rate }
  },

  emitSteadily: async ({ runs, ...size }, store) => {
    const engine = await open(store, produce)
    await each(runs, (id) => engine.run(id, size))
    return {}
  },

  readDelay: async ({ runs, chunks }, store) => {
    const engine = await open(store, produce)
    process.send({ ready: {} })
    const delays = []
    await each(runs, async (id) => {
      while (!(await engine.exists(id))) await sleep(50)
      await engine.read(id, ({ n, at }) => n >= chunks * WARM_UP_SHARE && delays.push(wallClock() - at))
    })
    delays.sort((a, b) => a - b)
    return { median: delays[delays.length >> 1], p99: delays[Math.floor(delays.length * 0.99)] }
  }
})
