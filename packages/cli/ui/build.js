/** Writes the page beside the compiled server, where it looks for it. */
import { mkdir, writeFile } from "node:fs/promises"
import { bundle } from "./bundle.js"

const folder = new URL("../dist/inspector/page/", import.meta.url)
await mkdir(folder, { recursive: true })
for (const [name, contents] of await bundle()) await writeFile(new URL(name, folder), contents)
