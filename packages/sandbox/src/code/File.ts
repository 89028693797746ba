/** Turns a JavaScript or TypeScript file, with what it imports, into the code of one definition. */
import { type Definition, InvalidDefinition } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Plugin } from "esbuild"
import { createHash } from "node:crypto"
import { access } from "node:fs/promises"
import * as Path from "node:path"
import { toDefinition } from "../Definition.ts"
import type { SandboxLimits } from "../Limits.ts"
import type { ModuleOptions } from "../Plugin.ts"
import { build, showProblems } from "./Build.ts"

export interface FileOptions extends ModuleOptions {
  /** Defaults to the file's name without its extension. */
  readonly name?: string | undefined
  /** Defaults to a hash of the content, so that the same file is the same version. */
  readonly version?: string | undefined
  readonly limits?: Partial<SandboxLimits> | undefined
}

/** Installed packages are bundled. Any other bare specifier is left for the host that runs the workflow to mount. */
const leaveMounts = ({ plugins = {}, alias = {} }: ModuleOptions): Plugin => ({
  name: "mounts",
  setup(bundler) {
    const asked = Symbol()
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === asked || Path.isAbsolute(path)) return undefined
      if (Object.hasOwn(plugins, path) || Object.hasOwn(alias, path)) return { external: true }
      const { errors } = await bundler.resolve(path, { kind, resolveDir, pluginData: asked })
      return errors.length > 0 ? { external: true } : undefined
    })
  }
})

/**
 * Strips types and bundles the file's own imports. The code carries a source map, so errors keep the author's lines.
 * It reads whatever the file imports: use it on your own files, never on uploaded code.
 */
export const fromFile = (file: string, options: FileOptions = {}): Effect.Effect<Definition, InvalidDefinition> =>
  Effect.gen(function* () {
    const path = Path.resolve(file)
    const { name = Path.parse(path).name, limits } = options
    const invalid = (message: string) => new InvalidDefinition({ workflow: name, message })
    yield* Effect.tryPromise({
      try: () => access(path),
      catch: (error) => invalid(`Cannot read ${file}: ${(error as NodeJS.ErrnoException).code}`)
    })
    const { code } = yield* build({
      entryPoints: [path],
      absWorkingDir: Path.dirname(path),
      format: "esm",
      platform: "neutral",
      mainFields: ["module", "main"],
      sourcemap: "inline",
      plugins: [leaveMounts(options)]
    }).pipe(Effect.mapError((problems) => invalid(showProblems(problems))))
    const definition = yield* Effect.mapError(toDefinition({ name, version: "", code, limits }), invalid)
    const hash = createHash("sha256").update(JSON.stringify([code, definition.options])).digest("hex")
    return { ...definition, version: options.version ?? hash.slice(0, 12) }
  })
