/** Bundles the page. The server calls this in a source checkout, and build.js for the package. */
import { build } from "esbuild"
import { readFile } from "node:fs/promises"
import { basename, join } from "node:path"
import { fileURLToPath } from "node:url"

const here = fileURLToPath(new URL(".", import.meta.url))

/** The libraries in the bundle ask that their licences go with it. */
const licences = async (inputs) => {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []))
  const texts = [...folders].map(
    async (folder) => `${basename(folder)}\n\n${await readFile(join(here, folder, "LICENSE"), "utf8")}`
  )
  return Buffer.from((await Promise.all(texts)).join("\n"))
}

/** Yields the contents of the page's files by name. */
export const bundle = async () => {
  const { outputFiles, metafile } = await build({
    absWorkingDir: here,
    entryPoints: { app: "src/main.tsx", index: "index.html", icon: "icon.svg" },
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "page",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    metafile: true,
    write: false
  })
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]))
  return files.set("LICENSES.txt", await licences(Object.keys(metafile.inputs)))
}
