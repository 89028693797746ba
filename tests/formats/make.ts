/** Writes `fixtures/NAME` with today's code, when a format gets a new version. It needs `pg_dump`. */
import { FsStore } from "@runfold/adapter-fs"
import { PostgresStore } from "@runfold/adapter-postgres"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { Deployments, Host, Replay, WorkflowEngine } from "@runfold/core"
import { Graph } from "@runfold/graph"
import { SandboxRunner } from "@runfold/sandbox"
import { Effect, Stream } from "effect"
import { execFileSync } from "node:child_process"
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { startPostgres } from "../support/postgres.ts"
import { answer, KINDS } from "./Answer.ts"
import { engineOn, GRAPH_FOLDER } from "./Released.ts"

const SCRIPT = `import { defineWorkflow, step } from "durable-workflows:workflow"
export default defineWorkflow({
  async run() {
    const drawn = Math.random()
    const first = await step.do("first", async () => ({ drawn, at: await step.do("inner", () => new Date(0)) }))
    return { at: first.at, sameDraw: first.drawn === drawn, answer: await step.signal("answer", "answer") }
  }
})`

const GRAPH = `name: graph
description: A gate between two nodes
returns: last
nodes:
  - { id: first, bash: echo one }
  - { id: gate, depends_on: [first], approval: { message: Go on? } }
  - { id: last, depends_on: [gate], bash: echo $first.output two }
`

const folder = fileURLToPath(new URL(`fixtures/${process.argv[2]}`, import.meta.url))
// Fails if it is there: a released fixture is never made again.
mkdirSync(folder)
mkdirSync(GRAPH_FOLDER, { recursive: true })
writeFileSync(join(GRAPH_FOLDER, "graph.yaml"), GRAPH)
writeFileSync(join(GRAPH_FOLDER, "script.js"), SCRIPT)

const populate = Effect.gen(function* () {
  yield* Graph.deploy(yield* Graph.load(join(GRAPH_FOLDER, "graph.yaml")))
  yield* (yield* Deployments).deploy(yield* SandboxRunner.fromFile(join(GRAPH_FOLDER, "script.js")))
  const engine = yield* WorkflowEngine
  for (const kind of KINDS) {
    for (const state of ["open", "ended"]) yield* engine.submit(kind, undefined, { runId: `${kind}-${state}` })
    yield* answer(`${kind}-ended`)
    writeFileSync(join(folder, `${kind}.jsonl`), yield* Stream.mkString((yield* Replay).export(`${kind}-open`)))
  }
  yield* engine.submit("coded", undefined, { runId: "coded-cancelled" })
  yield* engine.cancel("coded-cancelled", "not wanted")
  yield* engine.resume("coded-cancelled")
})

const postgres = await startPostgres()
const host = { ...Host.defaultValue(), process: () => ({ host: "fixture", pid: 1 }) }
for (const store of [
  FsStore.layer({ directory: join(folder, "fs") }),
  PostgresStore.layer({ url: postgres.url }),
  SqliteStore.layer({ filename: join(folder, "runs.db") })
]) {
  await Effect.runPromise(populate.pipe(Effect.provide(engineOn(store)), Effect.provideService(Host, host)))
}
// Git keeps no empty folder.
const folders = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isDirectory())
writeFileSync(join(folder, "fs-folders.json"), JSON.stringify(folders))
const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", postgres.url], { encoding: "utf8" })
writeFileSync(join(folder, "postgres.sql"), dump.replace(/^(\\|--).*\n/gm, "").replace(/\n{3,}/g, "\n\n"))
await postgres.close()
rmSync(GRAPH_FOLDER, { recursive: true })
