/** What a worker thread starts from. It is one script, so the thread loads no module and needs no loader of the host's. */
import { RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import { readFile } from "node:fs/promises"
import { createRequire } from "node:module"
import { showProblems } from "../code/Build.ts"
import { fixedLimits } from "../Limits.ts"
import type { ThreadData } from "./Messages.ts"
import { scripts } from "./Scripts.ts"

/** Node has it, and Node's types do not. */
declare const WebAssembly: { readonly compile: (bytes: Uint8Array) => Promise<object> }

export interface ThreadCode {
  readonly main: string
  readonly data: ThreadData
}

const compileWasm = async () =>
  WebAssembly.compile(await readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")))

const cannotBuild = (why: string) => new RunnerUnavailable({ message: `Cannot build the sandbox's runtime: ${why}` })

const makeThreadCode: Effect.Effect<ThreadCode, RunnerUnavailable> = Effect.all(
  [scripts, Effect.tryPromise({ try: compileWasm, catch: (error) => cannotBuild(String(error)) })],
  { concurrency: "unbounded" }
).pipe(
  Effect.map(([{ main, runtime }, wasm]) => ({
    main,
    data: {
      wasm,
      runtime: `(() => { "use strict"; ${runtime}; return runtime.boot })()`,
      stackBytes: fixedLimits.stackKb * 1024
    }
  })),
  Effect.catchTag("BuildFailed", ({ problems }) => cannotBuild(showProblems(problems)))
)

let made: ThreadCode | undefined
const making = Effect.unsafeMakeSemaphore(1)

/** Made once a process. A failure is not kept, so the next call tries again. */
export const threadCode: Effect.Effect<ThreadCode, RunnerUnavailable> = making.withPermits(1)(
  Effect.suspend(() => (made ? Effect.succeed(made) : Effect.map(makeThreadCode, (code) => (made = code))))
)
