/**
 * Links a workflow's code with the mounted modules into one script for the VM. Every module is virtual, so untrusted
 * code makes the bundler read no file, and the VM needs no module loader.
 */
import type { RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { BuildOptions, OnResolveArgs, OnResolveResult, Plugin } from "esbuild"
import { RUNTIME_GLOBAL, SCRIPT } from "../guest/Names.ts"
import { checkSyntaxInThread } from "../isolate/SyntaxThread.ts"
import { INTERNAL_MODULE, type Mounts, WORKFLOW_MODULE } from "../Mounts.ts"
import { build, BuildFailed, LOWERED, type Place, type Problem } from "./Build.ts"
import { authorFrames, inlineLocator, locator } from "./SourceMaps.ts"

export interface Compiled {
  readonly script: string
  /** The frames of one of the VM's stacks, in the author's lines. */
  readonly frames: (stack: string) => Array<string>
  /** Where the default export is, or should be. */
  readonly exportPlace: () => Place
}

/** The extension makes it an ES module even when it has no import or export. */
const AUTHOR = { namespace: "author", path: "workflow.mjs" }
/** What the bundler calls it, and what the author sees. */
const AUTHOR_ID = `${AUTHOR.namespace}:${AUTHOR.path}`
const AUTHOR_FILE = "workflow.js"

const GLUE: Readonly<Record<string, string>> = {
  main: `import runtime from "runtime"; import workflow from "author"; runtime.register(workflow)`,
  // Runs first, so that only these modules ever hold the runtime.
  runtime: `export default globalThis.${RUNTIME_GLOBAL}; delete globalThis.${RUNTIME_GLOBAL}`,
  [WORKFLOW_MODULE]: `import runtime from "runtime"; export const { defineWorkflow, step } = runtime`,
  [INTERNAL_MODULE]: `import runtime from "runtime"; export const { boundary, operation } = runtime`
}

const LINKED: BuildOptions = {
  ...LOWERED,
  entryPoints: ["main"],
  sourcemap: "external",
  // Linking renames classes and functions, and code reads their names.
  keepNames: true,
  // The bundler would supply a `require` of its own, which libraries take for a sign of Node.
  define: { require: "globalThis.require" }
}

const resolve = ({ core, shims }: Mounts, { path, namespace, kind }: OnResolveArgs): OnResolveResult => {
  if (kind === "entry-point" || namespace === "glue") return path === "author" ? AUTHOR : { namespace: "glue", path }
  if (shims.has(path)) return { namespace: "shim", path }
  const target = core.get(path)
  const refuse = (why: string) => ({ errors: [{ text: `Cannot import ${JSON.stringify(path)}: ${why}` }] })
  if (target === INTERNAL_MODULE && namespace !== "shim") return refuse("it is only for plugins' shims")
  if (target !== undefined) return { namespace: "glue", path: target }
  const mounted = [...[...core.keys()].filter((key) => core.get(key) === WORKFLOW_MODULE), ...shims.keys()]
  return refuse(`no such module is mounted. There ${mounted.length > 1 ? "are" : "is"} ${mounted.join(", ")}`)
}

const modules = (code: string, mounts: Mounts): Plugin => ({
  name: "modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^/ }, (args) => resolve(mounts, args))
    bundler.onLoad({ filter: /^/ }, ({ namespace, path }) => ({
      loader: "js",
      contents: (namespace === "author" ? code : namespace === "shim" ? mounts.shims.get(path) : GLUE[path]) ?? ""
    }))
  }
})

/** Problems are placed in the author's lines. */
export const compile = (code: string, mounts: Mounts): Effect.Effect<Compiled, BuildFailed | RunnerUnavailable> => {
  const locateInSource = inlineLocator(code)
  const original = (place: Place): Place =>
    place.file === AUTHOR_ID
      ? (locateInSource?.(place.line, place.column) ?? { ...place, file: AUTHOR_FILE })
      : { ...place, file: place.file.replace(/^shim:/, "") }

  const exportPlace = (): Place => {
    const found = [/\bexport\s+default\b/, /\bdefineWorkflow\s*\(/, /\S/].map((mark) => code.search(mark))
    const lines = code.slice(0, found.find((index) => index >= 0) ?? 0).split("\n")
    return original({ file: AUTHOR_ID, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 })
  }

  const explain = ({ text, place }: Problem): Problem => {
    if (place?.file === "glue:main") {
      return { place: exportPlace(), text: "There is no default export. Write: export default defineWorkflow({ run })" }
    }
    return {
      place: place && original(place),
      text: text.startsWith("Top-level await")
        ? "Top-level await is not supported. Await inside run"
        : text.replace(/"(?:glue|shim):/, '"')
    }
  }

  return Effect.gen(function* () {
    const found = yield* checkSyntaxInThread(code)
    if (found) {
      const { text, line, column } = found
      return yield* new BuildFailed({ problems: [{ text, place: { file: AUTHOR_ID, line, column } }] })
    }
    const { code: script, map } = yield* build({ ...LINKED, plugins: [modules(code, mounts)] })
    const locateInScript = locator(map)
    const locate = (line: number, column: number) => {
      const place = locateInScript(line, column)
      return place && !place.file.startsWith("glue:") ? original(place) : undefined
    }
    return { script, exportPlace, frames: (stack: string) => authorFrames(stack, SCRIPT, locate) }
  }).pipe(Effect.catchTag("BuildFailed", ({ problems }) => new BuildFailed({ problems: problems.map(explain) })))
}
