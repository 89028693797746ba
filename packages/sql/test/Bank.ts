/** The application of the crash tests. On SQLite each run has a file of its own, so that one's lock holds up no other. */
import { SqlClient } from "@effect/sql"
import { InProcessWorkflowEngine, Workflow } from "@runfold/core"
import { Context, Effect, Layer } from "effect"
import { join } from "node:path"
import { SqlStep } from "../src/index.ts"
import { clientAt, isUrl, write } from "./support.ts"

/** Gives a function from a run's id to its client. `database` is a URL or a folder. */
export const openBank = (database) =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const open = yield* Effect.cachedFunction((place) =>
      Effect.gen(function* () {
        const layer = clientAt(place, { maxConnections: 45 })
        const sql = Context.get(yield* Layer.buildWithScope(layer, scope), SqlClient.SqlClient)
        // Only the step's own transaction should pay for an fsync.
        if (!isUrl(place)) yield* sql`PRAGMA synchronous = OFF`
        return sql
      })
    )
    return (run) => open(isUrl(database) ? database : join(database, `${run}.db`))
  })

export const bankEngine = (clientOf, { idleTimeout, ...options } = {}) => {
  const make = (name, steps) =>
    Workflow.make({
      name,
      version: "1",
      run: (run) => Effect.provideService(steps(run), SqlClient.SqlClient, clientOf(run))
    })
  const workflows = [
    // The step's start is not in the log before its body runs.
    make("deposit", (run) => SqlStep.run("credit", write(run, "credit"), { idleTimeout })),
    // The run fails with the step's result, and so undoes it.
    make("transfer", (run) =>
      Effect.flatMap(
        SqlStep.run("debit", write(run, "debit"), { compensate: (mark) => write(run, `refund ${mark}`), idleTimeout }),
        Effect.fail
      )
    )
  ]
  return InProcessWorkflowEngine.layer({ workflows, ...options })
}
