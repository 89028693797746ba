/** One life of the indexer: it submits the run, or finds it in the store, and takes it as far as it goes. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, RunQuery, WorkflowEngine } from "@runfold/core"
import { Effect, Layer } from "effect"
import { IndexFolder, Reader, workflows } from "./Indexer.ts"

const [filename = "", runId = "", folder = "", stopAt] = process.argv.slice(2)
const report = (message: object) =>
  Effect.async<void>((resume) => void process.send?.(message, () => resume(Effect.void)))

let reads = 0
const reader = Layer.succeed(Reader, {
  // It waits here to be killed, so that the kill lands midway however fast the machine is.
  willRead: (path) =>
    ++reads >= Number(stopAt)
      ? Effect.zipRight(report({ read: path, midway: true }), Effect.never)
      : report({ read: path })
})

const main = Effect.gen(function* () {
  const result = yield* (yield* WorkflowEngine).submit(IndexFolder, { folder }, { runId })
  if (!result.success) return yield* Effect.dieMessage(result.error)
  if ("paused" in result) yield* report({ waitsFor: result.pending[0]?.signal })
  yield* Effect.promise(() => new Promise((resolve) => process.once("message", resolve)))
  yield* (yield* WorkflowEngine).resume(runId)
  yield* report({ output: yield* (yield* RunQuery).result(result) })
})

const engine = Layer.provide(InProcessWorkflowEngine.layer({ workflows }), [SqliteStore.layer({ filename }), reader])
await Effect.runPromise(Effect.provide(main, engine))
process.disconnect()
