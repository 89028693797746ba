/** Bundles the two scripts that a worker thread runs, from this package's files. */
import * as Effect from "effect/Effect"
import { fileURLToPath } from "node:url"
import { build, LOWERED } from "../code/Build.ts"

/** With no extension, so that it is found both as a source and as built. */
const entry = (path: string): Array<string> => [fileURLToPath(new URL(path, import.meta.url))]

/** The shared `step` is bundled from its source when this package runs from its own. */
const conditions = import.meta.url.endsWith(".ts") ? ["runfold-source"] : []

/** `main` is the thread's own script, and `runtime` the one that it evaluates in each VM. */
export const buildScripts = Effect.all(
  {
    main: build({ entryPoints: entry("./ThreadMain"), platform: "node", format: "cjs", target: "node20" }),
    runtime: build({ ...LOWERED, entryPoints: entry("../guest/Runtime"), globalName: "runtime", conditions })
  },
  { concurrency: "unbounded" }
).pipe(Effect.map(({ main, runtime }) => ({ main: main.code, runtime: runtime.code })))
