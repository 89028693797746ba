/** A worker on the SQLite file that it is given, with the engine's options as JSON. It runs until it is killed. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, Worker } from "@runfold/core"
import { Effect, Layer } from "effect"
import { workflows } from "./Workflows.ts"

const [filename, options] = process.argv.slice(2)

await Worker.layer({ pollInterval: 10 }).pipe(
  Layer.provide(InProcessWorkflowEngine.layer({ workflows, ...JSON.parse(options) })),
  Layer.provide(SqliteStore.layer({ filename })),
  Layer.tap(() => Effect.log("ready")),
  Layer.launch,
  Effect.runPromise
)
