import { SqlClient } from "@effect/sql"
import { SqliteClient } from "@effect/sql-sqlite-node"
import { expect, it } from "@effect/vitest"
import { FileSystem } from "@effect/platform"
import { NodeFileSystem } from "@effect/platform-node"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, Signal, Step, Workflow } from "@runfold/core"
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { ports } from "../packages/core/test/support.ts"

const note = (text) =>
  Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.asVoid(sql`INSERT INTO notes VALUES (${text})`))
const inTransaction = Effect.map(Effect.serviceOption(SqlClient.TransactionConnection), ({ _tag }) => _tag === "Some")

const Noting = Workflow.make({
  name: "noting",
  version: "1",
  run: () =>
    Effect.gen(function* () {
      const joined = yield* Step.run("look", inTransaction)
      yield* Step.signal("wait", Signal.make("go"))
      yield* Step.run("note", Effect.orDie(note("from the step")))
      return { joined }
    })
})

it.scopedLive("a run that is submitted inside the application's transaction outlives its rollback", () =>
  Effect.gen(function* () {
    const directory = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped()
    const application = InProcessWorkflowEngine.layer({ workflows: [Noting] }).pipe(
      Layer.provide(SqliteStore.layer({ filename: join(directory, "runs.db") })),
      Layer.provideMerge(SqliteClient.layer({ filename: join(directory, "application.db") }))
    )
    yield* Effect.gen(function* () {
      const [sql, { engine, control }] = yield* Effect.all([SqlClient.SqlClient, ports])
      yield* sql`CREATE TABLE notes (text)`
      const rolledBack = Effect.gen(function* () {
        yield* note("from the caller")
        expect(yield* inTransaction).toBe(true)
        yield* engine.submit(Noting, undefined, { runId: "r" })
        yield* control.signal("r", "go")
        yield* Effect.fail("changed my mind")
      })
      expect(yield* Effect.flip(sql.withTransaction(rolledBack))).toBe("changed my mind")
    }).pipe(Effect.provide(application))

    yield* Effect.gen(function* () {
      const [sql, { engine }] = yield* Effect.all([SqlClient.SqlClient, ports])
      expect(yield* engine.resume("r")).toMatchObject({ output: { joined: false } })
      expect(yield* sql`SELECT name FROM sqlite_schema`).toEqual([{ name: "notes" }])
      expect(yield* sql`SELECT text FROM notes`).toEqual([{ text: "from the step" }])
    }).pipe(Effect.provide(application))
  }).pipe(Effect.provide(NodeFileSystem.layer))
)
