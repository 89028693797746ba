/** Puts the texts of the sandbox's thread scripts in place of the module that would bundle them at run time. */
import * as Effect from "effect/Effect"
import { readFileSync, writeFileSync } from "node:fs"
import { buildScripts } from "../packages/sandbox/dist/isolate/BuildScripts.js"

const scripts = await Effect.runPromise(buildScripts)

// The libraries in the scripts ask that their licences go with them. esbuild heads each file's code with its path.
const libraries = new Set(scripts.main.match(/(?<=^\/\/ )\S*node_modules\/[^/.]+(?=\/(?!\S*node_modules))/gm))
const licences = [...libraries].map(
  (folder) => `${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/LICENSE`, "utf8")}`
)

writeFileSync(
  "packages/sandbox/dist/isolate/Scripts.js",
  `/*!
${licences.join("\n")}*/
import * as Effect from "effect/Effect"
export const scripts = Effect.succeed(${JSON.stringify(scripts)})
`
)
