/** The entry of a worker thread, which holds one VM at a time. An error here ends the thread, and the host reports it. */
import { parentPort, workerData } from "node:worker_threads"
import { checkSyntax } from "../code/SyntaxCheck.ts"
import type { ThreadRequest, VmImage, ThreadOperations, ThreadData } from "./Messages.ts"
import { baseImage, Vm } from "./Vm.ts"

const data = workerData as ThreadData
let base: VmImage | undefined
let vm: Vm | undefined

const opened = (): Vm => {
  if (vm === undefined) throw new Error("The thread has no VM")
  return vm
}

const operations: ThreadOperations = {
  checkSyntax,
  open: async (memoryBytes, parked) => {
    vm = await Vm.restore(data, parked ?? (base ??= await baseImage(data)), memoryBytes)
  },
  run: (batch, budget) => opened().run(batch, budget),
  park: () => opened().park(),
  close: () => {
    vm?.dispose()
    vm = undefined
  }
}

parentPort?.on("message", async ([name, ...args]: ThreadRequest) => {
  parentPort?.postMessage(await Reflect.apply(operations[name], undefined, args))
})
