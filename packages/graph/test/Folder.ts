import * as Effect from "effect/Effect"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"
import { formatProblem, Graph } from "../src/index.ts"

/** A list is the nodes of a workflow, and an object a workflow. Both are named after their file. */
export type Files = Record<string, string | Uint8Array | ReadonlyArray<object> | object>

const contentOf = (path: string, content: Files[string]) => {
  if (typeof content === "string" || content instanceof Uint8Array) return content
  const name = path.replace(/^.*\/|\.ya?ml$/g, "")
  return JSON.stringify({ name, description: "A test", ...(Array.isArray(content) ? { nodes: content } : content) })
}

/** A project on disk that lasts as long as the test. Its name would trip careless quoting. */
export const folder = (files: Files, prefix = "runfold gräph ") => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), prefix)))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const path = (name: string) => join(root, name)
  const write = (name: string, content: Files[string] = "") => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), contentOf(name, content))
  }
  for (const [name, content] of Object.entries(files)) write(name, content)
  const has = (name: string) => existsSync(path(name))
  const lines = (name: string) => (has(name) ? readFileSync(path(name), "utf8").split("\n").filter(Boolean) : [])
  const load = (name = "main.yaml") => Effect.runPromise(Graph.load(name, { cwd: root }))
  const problems = (name = "main.yaml") =>
    Graph.load(name, { cwd: root }).pipe(
      Effect.match({ onFailure: (error) => error.problems, onSuccess: (loaded) => loaded.warnings }),
      Effect.map((found) => found.map(formatProblem)),
      Effect.runPromise
    )
  return { root, path, write, has, lines, load, problems }
}
