/** A worker on the SQLite file or PostgreSQL URL that it is given. It runs until it is killed. */
import { PostgresStore } from "@runfold/adapter-postgres"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, Worker } from "@runfold/core"
import { Effect, Layer } from "effect"
import { makeTalk } from "./Workflows.ts"

const [place] = process.argv.slice(2)

await Worker.layer({ pollInterval: 10 }).pipe(
  Layer.provide(InProcessWorkflowEngine.layer({ workflows: [makeTalk(true)] })),
  Layer.provide(
    place.startsWith("postgres") ? PostgresStore.layer({ url: place }) : SqliteStore.layer({ filename: place })
  ),
  Layer.launch,
  Effect.runPromise
)
