/** What a worker thread starts from. It is one script, so the thread loads no module and needs no loader of the host's. */
import { RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import { readFile } from "node:fs/promises"
import { createRequire } from "node:module"
import { fileURLToPath } from "node:url"
import { build, LOWERED, showProblems } from "../code/Build.ts"
import { fixedLimits } from "../Limits.ts"
import type { ThreadData } from "./Messages.ts"

/** Node has it, and Node's types do not. */
declare const WebAssembly: { readonly compile: (bytes: Uint8Array) => Promise<object> }

export interface ThreadCode {
  readonly main: string
  readonly data: ThreadData
}

/** With no extension, so that it is found both as a source and as built. */
const entry = (path: string): Array<string> => [fileURLToPath(new URL(path, import.meta.url))]

/** The shared `step` is bundled from its source when this package runs from its own. */
const conditions = import.meta.url.endsWith(".ts") ? ["runfold-source"] : []

const compileWasm = async () =>
  WebAssembly.compile(await readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")))

const cannotBuild = (why: string) => new RunnerUnavailable({ message: `Cannot build the sandbox's runtime: ${why}` })

const makeThreadCode: Effect.Effect<ThreadCode, RunnerUnavailable> = Effect.all(
  {
    main: build({ entryPoints: entry("./ThreadMain"), platform: "node", format: "cjs", target: "node20" }),
    runtime: build({ ...LOWERED, entryPoints: entry("../guest/Runtime"), globalName: "runtime", conditions }),
    wasm: Effect.tryPromise({ try: compileWasm, catch: (error) => cannotBuild(String(error)) })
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
  Effect.catchTag("BuildFailed", ({ problems }) => cannotBuild(showProblems(problems)))
)

let made: ThreadCode | undefined
const making = Effect.unsafeMakeSemaphore(1)

/** Made once a process. A failure is not kept, so the next call tries again. */
export const threadCode: Effect.Effect<ThreadCode, RunnerUnavailable> = making.withPermits(1)(
  Effect.suspend(() => (made ? Effect.succeed(made) : Effect.map(makeThreadCode, (code) => (made = code))))
)
