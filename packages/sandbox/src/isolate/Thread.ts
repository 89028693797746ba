/** The host's end of one worker thread. */
import * as Predicate from "effect/Predicate"
import { Worker } from "node:worker_threads"
import type { ThreadOperations } from "./Messages.ts"
import type { ThreadCode } from "./ThreadCode.ts"

/** A thread that fills its heap was given too much by the workflow, and would do so again. */
export const isOutOfMemory = (error: unknown): boolean =>
  Predicate.hasProperty(error, "code") && error.code === "ERR_WORKER_OUT_OF_MEMORY"

/** With less, deep recursion in the VM's built-ins overflows the thread's stack before the VM's own. */
const THREAD_STACK_MB = 16

export class Thread {
  private readonly worker: Worker
  /** In the order of asking, which is the order of the answers. */
  private readonly waiting: Array<{
    readonly resolve: (answer: never) => void
    readonly reject: (error: Error) => void
  }> = []
  private ended: Error | undefined

  constructor({ main, data }: ThreadCode) {
    this.worker = new Worker(main, {
      eval: true,
      workerData: data,
      execArgv: [],
      env: {},
      resourceLimits: { stackSizeMb: THREAD_STACK_MB }
    })
    this.worker.on("message", (answer: unknown) => {
      this.waiting.shift()?.resolve(answer as never)
      // An idle thread must not keep the process alive.
      if (this.waiting.length === 0 && this.isAlive) this.worker.unref()
    })
    this.worker.on("error", (error) => this.end(error))
    this.worker.on("exit", () => this.end(new Error("it has exited")))
  }

  get isAlive(): boolean {
    return this.ended === undefined
  }

  private end(error: Error): void {
    this.ended ??= error
    for (const { reject } of this.waiting.splice(0)) reject(this.ended)
  }

  ask<Name extends keyof ThreadOperations>(
    name: Name,
    ...args: Parameters<ThreadOperations[Name]>
  ): Promise<Awaited<ReturnType<ThreadOperations[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended)
      this.waiting.push({ resolve, reject })
      this.worker.ref()
      this.worker.postMessage([name, ...args])
    })
  }

  /** Stops it whatever it is doing. */
  async kill(): Promise<void> {
    this.end(new Error("it was stopped"))
    await this.worker.terminate()
  }
}
