import { PostgresStore } from "@runfold/adapter-postgres"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, RunQuery, Step, Workflow, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Runtime from "effect/Runtime"
import * as Stream from "effect/Stream"
import { streamingJobs } from "../streaming.js"

export const { emitRate, emitSteadily, readDelay } = streamingJobs(async ({ path, url }, produce) => {
  const body = (size) =>
    Effect.flatMap(Effect.runtime(), (runtime) =>
      Effect.promise(() => produce(size, (chunk) => Runtime.runPromise(runtime, Step.emit("tokens", chunk))))
    )
  const workflow = Workflow.make({ name: "talk", version: "1", run: (size) => Step.run("talk", body(size)) })
  const store = url ? PostgresStore.layer({ url }) : SqliteStore.layer({ filename: path })
  const { runPromise } = ManagedRuntime.make(
    Layer.provide(InProcessWorkflowEngine.layer({ workflows: [workflow] }), store)
  )
  const [engine, query] = await runPromise(Effect.all([WorkflowEngine, RunQuery]))
  return {
    run: async (runId, size) => {
      const result = await runPromise(engine.submit(workflow, size, { runId }))
      if (!result.success) throw new Error(result.error)
    },
    exists: (id) => runPromise(Effect.isSuccess(query.get(id))),
    read: (id, onChunk) =>
      runPromise(Stream.runForEach(query.feed(id, "tokens"), ({ chunk }) => Effect.sync(() => onChunk(chunk))))
  }
})
