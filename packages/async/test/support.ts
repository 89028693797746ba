import { onTestFinished, vi } from "vitest"
import { createRunfold, defineWorkflow } from "../src/index.ts"

export const KEY = Buffer.alloc(32, 7).toString("base64")
export const HOUR = 3_600_000

export const open = async (options = {}) => {
  const logs = []
  const runfold = await createRunfold({ store: "memory", onLog: (entry) => logs.push(entry), ...options })
  onTestFinished(() => runfold.close())
  return { ...runfold, logs }
}

/** Submits `run` as the run `r`. */
export const start = async (run, options = {}) => {
  const workflow = defineWorkflow({ name: "w", version: "1", run })
  const runfold = await open({ workflows: [workflow], ...options })
  return { runfold, first: runfold.submit(workflow, undefined, { runId: "r" }) }
}

export const all = async (iterable) => {
  const items = []
  for await (const item of iterable) items.push(item)
  return items
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 100_000, interval: 5 })

export const gate = () => {
  let open
  const promise = new Promise((resolve) => (open = resolve))
  return { promise, open }
}

/** Moves the clock forward, and lets it go on ticking. */
export const skip = (ms) => {
  const now = Date.now
  Date.now = () => now() + ms
  onTestFinished(() => void (Date.now = now))
}
