/**
 * The command, built once for a test file. A bundle starts several times faster than the sources, and these tests start
 * it hundreds of times. The sandbox and the inspector find files beside their modules, so their tests use the sources.
 */
import { build } from "esbuild"
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { afterAll } from "vitest"

const root = fileURLToPath(new URL("../..", import.meta.url))
export const fixture = (name: string) => join(root, "test/fixtures", name)

mkdirSync(join(root, "temp"), { recursive: true })
const outdir = mkdtempSync(join(root, "temp/binary-"))
afterAll(() => rmSync(outdir, { recursive: true }))

await build({
  entryPoints: { bin: join(root, "src/bin.ts"), app: fixture("app.ts"), "app-changed": fixture("app-changed.ts") },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  conditions: ["runfold-source"],
  external: ["@runfold/sandbox", "tsx", "*/inspector/index.ts"],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url)' },
  plugins: [
    {
      name: "native addons",
      setup: (bundler) =>
        bundler.onResolve({ filter: /^(better-sqlite3|fs-native-extensions)$/ }, ({ importer, path }) => ({
          path: createRequire(importer).resolve(path),
          external: true
        }))
    }
  ]
})

export const bundled = [process.execPath, join(outdir, "bin.js")]

const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href
export const fromSources = [process.execPath, "--conditions=runfold-source", "--import", tsx, join(root, "src/bin.ts")]

/** For `--module`. They share the bundle's copy of Effect. */
export const app = join(outdir, "app.js")
export const changedApp = join(outdir, "app-changed.js")
