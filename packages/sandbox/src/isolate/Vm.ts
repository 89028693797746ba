/** One QuickJS VM under its limits. It runs in a worker thread, and is dropped after a fault. */
import { Intrinsics, JSException, type JSValueHandle, QuickJS, type QuickJSOptions } from "quickjs-wasi"
import { SCRIPT } from "../guest/Names.ts"
import type { GuestRuntime } from "../guest/Runtime.ts"
import type { LimitName } from "../Limits.ts"
import type { Batch, Budget, GuestFault, ThreadOperations, VmImage, ThreadData } from "./Messages.ts"

/** The only functions of the host that a VM has. */
const EMIT = "emit"
const OUT_OF_MEMORY = "outOfMemory"
/** A speculative batch stops once its answers are this large. */
const SPECULATIVE_BYTES = 1024 * 1024

const STACK_OVERFLOW = "Maximum call stack size exceeded"

const optionsOf = ({ wasm, stackBytes }: ThreadData): QuickJSOptions => ({
  wasm,
  maxStackSize: stackBytes,
  timezoneOffset: 0,
  // Weak references and `performance` would behave differently on replay.
  intrinsics: Intrinsics.ALL & ~Intrinsics.WEAK_REF & ~Intrinsics.PERFORMANCE
})

/** A VM that holds the guest runtime and nothing else. */
export const baseImage = async (data: ThreadData): Promise<VmImage> => {
  const vm = await QuickJS.create(optionsOf(data))
  const boot = vm.evalCode(data.runtime, "<runtime>")
  const hostFunctions = [EMIT, OUT_OF_MEMORY].map((name) => vm.newFunction(name, () => vm.undefined))
  const runtime = vm.callFunction(boot, vm.undefined, ...hostFunctions)
  const image = { runtime: vm.exportHandle(runtime), snapshot: vm.snapshot() }
  vm.dispose()
  return image
}

export class Vm {
  private breach: LimitName | undefined
  private deadline = Infinity
  private bridgeCalls = 0
  private messages: Array<string> = []
  private messageBytes = 0
  private peakBytes = 0
  private hasAsked = false
  private readonly runtime: Readonly<Record<keyof GuestRuntime, JSValueHandle>>

  private constructor(
    private readonly vm: QuickJS,
    private readonly token: number,
    private readonly memoryBytes: number
  ) {
    const runtime = vm.importHandle(token)
    this.runtime = {
      dispatch: runtime.getProp("dispatch"),
      onIdle: runtime.getProp("onIdle"),
      onRejection: runtime.getProp("onRejection")
    }
    vm.registerHostCallback(OUT_OF_MEMORY, () => {
      this.breach ??= "memoryMb"
      return vm.undefined
    })
    vm.registerHostCallback(EMIT, (message, counted, asks) => {
      this.hasAsked ||= asks.toNumber() === 1
      this.hear(message.toString(), counted.toNumber() === 1)
      return vm.undefined
    })
  }

  static async restore(data: ThreadData, image: VmImage, memoryBytes: number): Promise<Vm> {
    let self: Vm | undefined = undefined
    const vm = await QuickJS.restore(image.snapshot, {
      ...optionsOf(data),
      // The allocator counts garbage too, so the budget itself is checked after a collection.
      memoryLimit: 2 * memoryBytes,
      // Guest code can swallow the error of a handler that answers `true`. A throw unwinds the whole VM.
      interruptHandler: () => self?.check() ?? false,
      onUnhandledRejection: (promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean) =>
        self?.trackRejection(promise, reason, isHandled)
    })
    return (self = new Vm(vm, image.runtime, memoryBytes))
  }

  private hear(message: string, counted: boolean): void {
    if (counted && --this.bridgeCalls < 0) this.breach ??= "maxBridgeCalls"
    // What has left the VM still takes memory until the host has read it.
    if ((this.messageBytes += message.length) > this.memoryBytes) this.breach ??= "memoryMb"
    if (this.breach === undefined) this.messages.push(message)
  }

  private ask(name: keyof GuestRuntime, ...args: Array<JSValueHandle>): boolean {
    return this.vm
      .callFunction(this.runtime[name], this.vm.undefined, ...args)
      .consume((result) => result.toNumber() === 1)
  }

  private trackRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void {
    try {
      this.ask("onRejection", promise, reason, isHandled ? this.vm.true : this.vm.false)
    } catch (error) {
      // Code may catch a stack overflow, and the promise that it rejects leaves no room for this call.
      if (!(error instanceof JSException && error.message === STACK_OVERFLOW)) throw error
    }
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

  private faultOf(error: unknown): GuestFault {
    const isGuests = error instanceof JSException
    const { name, message, stack = "" } = error as Error
    if (isGuests && message === "out of memory") this.breach ??= "memoryMb"
    if (message === STACK_OVERFLOW) this.breach ??= "stackKb"
    return this.breach
      ? { _tag: "Breach", limit: this.breach }
      : { _tag: "Crash", name, message, stack: isGuests ? stack : "" }
  }

  /** Runs one command and all the promise jobs that follow from it. Handles are not freed after a fault. */
  private runCommand(command: string, script: string | undefined): boolean {
    const { vm } = this
    const args = [vm.newString(command)]
    if (script !== undefined) args.push(vm.evalCode(`(function () { "use strict"; ${script}\n})`, SCRIPT))
    const found = this.ask("dispatch", ...args)
    for (const handle of args) handle.dispose()
    do vm.executePendingJobs()
    while (this.ask("onIdle"))
    this.check()
    return found
  }

  run({ commands, script, speculative }: Batch, budget: Budget): ReturnType<ThreadOperations["run"]> {
    const answers: Array<Array<string>> = []
    let fault: GuestFault | undefined
    let missed = false
    this.deadline = performance.now() + budget.cpuTimeMs
    this.bridgeCalls = budget.bridgeCalls
    this.messageBytes = 0
    this.hasAsked = false
    try {
      for (const [index, command] of commands.entries()) {
        answers.push((this.messages = []))
        missed = !this.runCommand(command, index === 0 ? script : undefined) && speculative === true
        if (missed) answers.pop()
        const isLarge = this.messageBytes > Math.min(SPECULATIVE_BYTES, this.memoryBytes / 8)
        if (missed || (speculative && (isLarge || this.hasAsked))) break
      }
    } catch (error) {
      fault = this.faultOf(error)
    }
    const left = { cpuTimeMs: this.deadline - performance.now(), bridgeCalls: this.bridgeCalls }
    return { answers, missed, fault, left, peakBytes: this.peakBytes }
  }

  park(): VmImage {
    return { snapshot: this.vm.snapshot(), runtime: this.token }
  }

  dispose(): void {
    this.vm.dispose()
  }
}
