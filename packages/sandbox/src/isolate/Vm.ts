/** One QuickJS VM under its limits. It runs in a worker thread, and is dropped after a fault. */
import { Intrinsics, JSException, type JSValueHandle, QuickJS, type QuickJSOptions } from "quickjs-wasi"
import { SCRIPT } from "../guest/Protocol.ts"
import type { LimitName } from "../Limits.ts"
import type { Batch, Budget, Fault, Image, Operations, ThreadData } from "./Messages.ts"

/** The only functions of the host that a VM has. */
const EMIT = "emit"
const EXHAUSTED = "exhausted"
const SPECULATIVE_BYTES = 1024 * 1024

const optionsOf = ({ wasm, stackBytes }: ThreadData): QuickJSOptions => ({
  wasm,
  maxStackSize: stackBytes,
  timezoneOffset: 0,
  // The collector and the real clock would differ on replay.
  intrinsics: Intrinsics.ALL & ~Intrinsics.WEAK_REF & ~Intrinsics.PERFORMANCE
})

/** A VM that holds the guest runtime and nothing else. */
export const baseImage = async (data: ThreadData): Promise<Image> => {
  const vm = await QuickJS.create(optionsOf(data))
  const boot = vm.evalCode(data.runtime, "<runtime>")
  const hostFunctions = [EMIT, EXHAUSTED].map((name) => vm.newFunction(name, () => vm.undefined))
  const dispatch = vm.callFunction(boot, vm.undefined, ...hostFunctions)
  const image = { dispatch: vm.exportHandle(dispatch), snapshot: vm.snapshot() }
  vm.dispose()
  return image
}

export class Vm {
  private breach: LimitName | undefined
  private deadline = Infinity
  private bridgeCalls = 0
  private said: Array<string> = []
  private saidBytes = 0
  private peakBytes = 0
  private readonly dispatch: JSValueHandle

  private constructor(
    private readonly vm: QuickJS,
    private readonly token: number,
    private readonly memoryBytes: number
  ) {
    this.dispatch = vm.importHandle(token)
    vm.registerHostCallback(EXHAUSTED, () => {
      this.breach ??= "memoryMb"
      return vm.undefined
    })
    vm.registerHostCallback(EMIT, (message, counted) => {
      this.hear(message.toString(), counted.toNumber() === 1)
      return vm.undefined
    })
  }

  static async restore(data: ThreadData, image: Image, memoryBytes: number): Promise<Vm> {
    let self: Vm | undefined = undefined
    const vm = await QuickJS.restore(image.snapshot, {
      ...optionsOf(data),
      // The allocator counts garbage too, so the budget itself is checked after a collection.
      memoryLimit: 2 * memoryBytes,
      // Guest code can swallow the error of a handler that answers `true`. A throw unwinds the whole VM.
      interruptHandler: () => self?.check() ?? false
    })
    return (self = new Vm(vm, image.dispatch, memoryBytes))
  }

  private hear(message: string, counted: boolean): void {
    if (counted && --this.bridgeCalls < 0) this.breach ??= "maxBridgeCalls"
    // What has left the VM still takes memory until the host has read it.
    if ((this.saidBytes += message.length) > this.memoryBytes) this.breach ??= "memoryMb"
    if (this.breach === undefined) this.said.push(message)
  }

  private isOverBudget(): boolean {
    const allocated = this.vm.getAllocatedSize()
    this.peakBytes = Math.max(this.peakBytes, allocated)
    if (allocated <= this.memoryBytes) return false
    this.vm.runGC()
    return this.vm.getAllocatedSize() > this.memoryBytes
  }

  private check(): false {
    if (performance.now() > this.deadline) this.breach ??= "cpuTimeMs"
    if (this.breach === undefined && this.isOverBudget()) this.breach = "memoryMb"
    if (this.breach !== undefined) throw new Error(this.breach)
    return false
  }

  private faultOf(error: unknown): Fault {
    const isGuests = error instanceof JSException
    const { name, message, stack = "" } = error as Error
    if (isGuests && message === "out of memory") this.breach ??= "memoryMb"
    if (message === "Maximum call stack size exceeded") this.breach ??= "stackKb"
    return this.breach
      ? { _tag: "Breach", limit: this.breach }
      : { _tag: "Crash", name, message, stack: isGuests ? stack : "" }
  }

  /** Runs one command and all the promise jobs that follow from it. Handles are not freed after a fault. */
  private slice(command: string, script: string | undefined): boolean {
    const { vm } = this
    const args = [vm.newString(command)]
    if (script !== undefined) args.push(vm.evalCode(`(function () { "use strict"; ${script}\n})`, SCRIPT))
    const found = vm.callFunction(this.dispatch, vm.undefined, ...args).consume((result) => result.toNumber() === 1)
    for (const handle of args) handle.dispose()
    vm.executePendingJobs()
    this.check()
    return found
  }

  run({ commands, script, speculative }: Batch, budget: Budget): ReturnType<Operations["run"]> {
    const slices: Array<Array<string>> = []
    let fault: Fault | undefined
    let missed = false
    this.deadline = performance.now() + budget.cpuTimeMs
    this.bridgeCalls = budget.bridgeCalls
    this.saidBytes = 0
    try {
      for (const [index, command] of commands.entries()) {
        slices.push((this.said = []))
        missed = !this.slice(command, index === 0 ? script : undefined) && speculative === true
        if (missed) slices.pop()
        if (missed || (speculative && this.saidBytes > Math.min(SPECULATIVE_BYTES, this.memoryBytes / 8))) break
      }
    } catch (error) {
      fault = this.faultOf(error)
    }
    const left = { cpuTimeMs: this.deadline - performance.now(), bridgeCalls: this.bridgeCalls }
    return { slices, missed, fault, left, peakBytes: this.peakBytes }
  }

  park(): Image {
    return { snapshot: this.vm.snapshot(), dispatch: this.token }
  }

  dispose(): void {
    this.vm.dispose()
  }
}
