/** Workers start hundreds of times, and one bundled file loads several times faster than the sources. */
import { build, type Plugin } from "esbuild"
import { createRequire } from "node:module"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

/** Native modules find their binaries from where they are installed, so they stay there. */
const nativeModules: Plugin = {
  name: "native-modules",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(better-sqlite3|fs-native-extensions)$/ }, ({ path, importer }) => ({
      path: createRequire(importer).resolve(path),
      external: true
    }))
}

/** Answers with the path of the script. The source is a `worker.ts`, by default the soak's. */
export const bundleWorker = async (
  directory: string,
  source = new URL("worker.ts", import.meta.url)
): Promise<string> => {
  await build({
    entryPoints: [fileURLToPath(source)],
    outdir: directory,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    conditions: ["runfold-source"],
    plugins: [nativeModules],
    banner: { js: `const require = (await import("node:module")).createRequire(import.meta.url);` }
  })
  return join(directory, "worker.mjs")
}
