/** `pnpm demo [FOLDER]`: starts the indexer, kills it midway, starts it again, signals it, and shows the log. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { InProcessWorkflowEngine, RunControl, RunQuery } from "@runfold/core"
import { Effect, Layer, Stream } from "effect"
import { type ChildProcess, fork } from "node:child_process"
import { once } from "node:events"
import { join, resolve } from "node:path"
import { listFiles, Publish } from "./Indexer.ts"

interface Report {
  readonly read?: string
  readonly midway?: true
  readonly waitsFor?: string
  readonly output?: { readonly files: number; readonly bytes: number }
}

// pnpm starts scripts in the checkout, and says in INIT_CWD where it was called.
const [given] = process.argv.slice(2)
const folder = given === undefined ? process.cwd() : resolve(process.env["INIT_CWD"] ?? ".", given)
const filename = join(".runfold", "demo.db")
const runId = `index-${Date.now()}`
const indexFile = join(".runfold", "index.json")

const start = (reads: Array<string>, ...stopAt: Array<string>) => {
  const child = fork(new URL("process.ts", import.meta.url), [filename, runId, folder, ...stopAt])
  return child.on("message", ({ read }: Report) => read !== undefined && reads.push(read))
}

const hear = (child: ChildProcess, field: keyof Report) =>
  Effect.async<Report, Error>((resume) => {
    child.on("message", (report: Report) => field in report && resume(Effect.succeed(report)))
    child.on("close", () => resume(Effect.fail(new Error("The indexer stopped early"))))
  })

/** The files whose step has a result in the log. */
const recordedFiles = Effect.gen(function* () {
  const query = yield* RunQuery
  const children = yield* Effect.forEach(yield* query.children(runId), (child) => query.get(child.runId))
  return new Set(
    children.flatMap(({ steps }) => steps.flatMap(({ output }) => (output as { path: string } | undefined)?.path ?? []))
  )
})

const showLog = Effect.flatMap(RunQuery, (query) =>
  Stream.runForEach(query.history(runId), (event) => {
    const detail =
      "stepId" in event
        ? event.stepId
        : event._tag === "TurnStarted"
          ? `pid ${event.owner.pid}${event.takeover ? ", taking over" : ""}`
          : ""
    return Effect.sync(() =>
      console.log(`${String(event.position).padStart(6)}  ${event._tag.padEnd(16)} ${detail}`.trimEnd())
    )
  })
)

const demo = Effect.gen(function* () {
  const { length: total } = yield* Effect.tryPromise({ try: () => listFiles(folder), catch: (error) => error as Error })
  if (total === 0) return yield* Effect.fail(new Error(`${JSON.stringify(folder)} has no files to index`))

  const first = start([], String(Math.floor(total / 2) + 1))
  console.log(`1. Process ${first.pid} indexes ${total} files through child runs, on SQLite.`)
  yield* hear(first, "midway")
  first.kill("SIGKILL")
  yield* Effect.promise(() => once(first, "close"))
  const recorded = yield* recordedFiles
  console.log(`2. Killed with ${first.signalCode}. The log holds ${recorded.size} finished files.`)

  const reads: Array<string> = []
  const second = start(reads)
  const { waitsFor } = yield* hear(second, "waitsFor")
  const redone = reads.filter((path) => recorded.has(path)).length
  console.log(
    `3. Process ${second.pid} took over and read ${reads.length} files. Finished steps done again: ${redone}.`
  )

  console.log(`4. The run waits for the signal "${waitsFor}". Sending it from this process.`)
  yield* (yield* RunControl).signal(runId, Publish, { file: indexFile })
  second.send("signalled")
  const { output } = yield* hear(second, "output")
  console.log(`5. Done: ${output?.files} files and ${output?.bytes} bytes, indexed in ${indexFile}. The run's log:\n`)
  yield* showLog
  console.log(`\nLook further: pnpm runfold --store sqlite:${filename} ui`)
})

await demo.pipe(
  Effect.provide(Layer.provide(InProcessWorkflowEngine.layer(), SqliteStore.layer({ filename }))),
  Effect.catchAll((error) =>
    Effect.sync(() => {
      console.error(`The demo cannot go on: ${error.message}`)
      process.exitCode = 1
    })
  ),
  Effect.runPromise
)
