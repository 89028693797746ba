/** The host's end of one worker thread. */
import * as Effect from "effect/Effect"
import { readFile } from "node:fs/promises"
import { createRequire } from "node:module"
import { fileURLToPath } from "node:url"
import { Worker } from "node:worker_threads"
import { build, LOWERED, showProblems } from "../code/Build.ts"
import { fixedLimits } from "../Limits.ts"
import type { Operations, ThreadData } from "./Messages.ts"

/** Node has it, and Node's types do not. */
declare const WebAssembly: { readonly compile: (bytes: Uint8Array) => Promise<object> }

export interface ThreadCode {
  readonly main: string
  readonly data: ThreadData
}

/** With no extension, so that it is found both as a source and as built. */
const entry = (path: string): Array<string> => [fileURLToPath(new URL(path, import.meta.url))]

const compileWasm = async () =>
  WebAssembly.compile(await readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")))

/** Made once a process. A thread that starts from one script loads no module, and so needs no loader of the host's. */
export const threadCode: Effect.Effect<ThreadCode> = Effect.all(
  {
    main: build({ entryPoints: entry("./ThreadMain"), platform: "node", format: "cjs", target: "node20" }),
    runtime: build({ ...LOWERED, entryPoints: entry("../guest/Runtime"), globalName: "runtime" }),
    wasm: Effect.promise(compileWasm)
  },
  { concurrency: "unbounded" }
).pipe(
  Effect.map(({ main, runtime, wasm }) => ({
    main: main.code,
    data: {
      wasm,
      runtime: `(() => { "use strict"; ${runtime.code}; return runtime.boot })()`,
      stackBytes: fixedLimits.stackKb * 1024
    }
  })),
  Effect.orDieWith((problems) => new Error(`Cannot build the sandbox's runtime: ${showProblems(problems)}`)),
  // The result is shared, and an interruption would be too.
  Effect.cached,
  Effect.runSync,
  Effect.uninterruptible
)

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
    this.worker.on("exit", () => this.end(new Error("The sandbox's thread has exited")))
  }

  get isAlive(): boolean {
    return this.ended === undefined
  }

  private end(error: Error): void {
    this.ended ??= error
    for (const { reject } of this.waiting.splice(0)) reject(this.ended)
  }

  ask<Name extends keyof Operations>(
    name: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended)
      this.waiting.push({ resolve, reject })
      this.worker.ref()
      this.worker.postMessage([name, ...args])
    })
  }

  /** Stops it whatever it is doing. */
  async kill(): Promise<void> {
    this.end(new Error("The sandbox's thread was stopped"))
    await this.worker.terminate()
  }
}
