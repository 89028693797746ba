/** A worker process of the soak. It runs until it is killed or its parent goes. */
import { Worker } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { WorkerMessage, WorkerSetup } from "./Fleet.ts"
import { type Note, openLedger } from "./Ledger.ts"
import { engineLayer } from "./Node.ts"
import { makeWorkflows } from "./Workload.ts"

const { place, ledger, sampleEvery }: WorkerSetup = JSON.parse(process.env["RUNFOLD_SOAK_WORKER"] ?? "")
const tell = (message: WorkerMessage) => process.send?.(message)
const write = openLedger(ledger)

let asked = false
let bodies = 0
process.on("message", () => (asked = true))
process.on("disconnect", () => process.exit())

const sampleHeap = () => {
  globalThis.gc?.()
  tell({ _tag: "Heap", bytes: process.memoryUsage().heapUsed + process.memoryUsage().external })
}

const note: Note = (entry) => {
  write(entry)
  if (entry._tag !== "Ran") return
  if (asked) tell({ _tag: "Busy" })
  asked = false
  if (sampleEvery !== undefined && ++bodies % sampleEvery === 0) sampleHeap()
}

const worker = Layer.provide(
  Worker.layer({ concurrency: 12, pollInterval: "500 millis" }),
  engineLayer(place, makeWorkflows(note), note)
)
const announce = Effect.sync(() => {
  if (sampleEvery !== undefined) sampleHeap()
  tell({ _tag: "Ready" })
})
await Effect.runPromise(Effect.provide(Effect.zipRight(announce, Effect.never), worker))
