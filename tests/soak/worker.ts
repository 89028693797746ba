/** A worker process of the soak. It runs until it is killed or its parent goes. */
import { Worker } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { WorkerMessage, WorkerSetup } from "./Fleet.ts"
import { openLedger } from "./Ledger.ts"
import { engineLayer, storeLayer } from "./Node.ts"
import { makeWorkflows } from "./Workload.ts"

const { place, ledger, sampleEvery }: WorkerSetup = JSON.parse(process.env["RUNFOLD_SOAK_WORKER"] ?? "")
const tell = (message: WorkerMessage) => process.send?.(message)
const note = openLedger(ledger)

let asked = false
let bodies = 0
process.on("message", () => (asked = true))
process.on("disconnect", () => process.exit())

const sampleHeap = () => {
  globalThis.gc?.()
  const { heapUsed, external } = process.memoryUsage()
  tell({ _tag: "Heap", bytes: heapUsed + external })
}

const onBody = () => {
  if (sampleEvery !== undefined && ++bodies % sampleEvery === 0) sampleHeap()
  if (!asked) return false
  asked = false
  tell({ _tag: "Busy" })
  return true
}

const worker = Layer.provide(
  Worker.layer({ concurrency: 12, pollInterval: "500 millis" }),
  engineLayer(storeLayer(place), makeWorkflows(note, onBody), note)
)
const announce = Effect.sync(() => {
  if (sampleEvery !== undefined) sampleHeap()
  tell({ _tag: "Ready" })
})
await Effect.runPromise(Effect.provide(Effect.zipRight(announce, Effect.never), worker))
