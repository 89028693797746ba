/** Data that a release stored opens, whole, and its open runs go on. */
import { FsStore } from "@runfold/adapter-fs"
import { MemoryStore } from "@runfold/adapter-memory"
import { PostgresStore } from "@runfold/adapter-postgres"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { fold, Replay, RunQuery, WorkflowEngine } from "@runfold/core"
import { idempotencyKey } from "@runfold/core/internal"
import { Effect, Stream } from "effect"
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll, describe, expect, it } from "vitest"
import { hasPostgres, query, startPostgres } from "../support/postgres.ts"
import { answer, KINDS } from "./Answer.ts"
import { engineOn, GRAPH_FOLDER, VALUE } from "./Released.ts"

const fixtures = fileURLToPath(new URL("fixtures", import.meta.url))
const copy = mkdtempSync(join(tmpdir(), "runfold-formats-"))
cpSync(fixtures, copy, { recursive: true })
afterAll(() => [copy, GRAPH_FOLDER].forEach((folder) => rmSync(folder, { recursive: true, force: true })))

const OUTPUTS = {
  coded: { value: VALUE, sameDraw: true, doubled: 42, answer: "yes" },
  script: { at: new Date(0), sameDraw: true, answer: "yes" },
  graph: "one two"
}

const resumes = (kind) =>
  Effect.gen(function* () {
    const runId = `${kind}-open`
    const { status, position } = yield* (yield* RunQuery).get(runId)
    expect(status).toBe("paused")
    expect((yield* answer(runId)).output).toEqual(OUTPUTS[kind])
    const added = yield* Stream.runCollect((yield* RunQuery).history(runId, { after: position }))
    expect([...added].filter(({ stepId }) => stepId === "first")).toEqual([])
  })

const opens = async (store) => {
  const check = Effect.gen(function* () {
    const [engine, runs, replay] = yield* Effect.all([WorkflowEngine, RunQuery, Replay])
    expect(yield* replay.verify()).toEqual({ checked: 12, problems: [] })
    expect((yield* runs.list({ status: "paused" })).runs).toHaveLength(3)
    expect(yield* runs.get("coded-cancelled")).toMatchObject({ status: "cancelled", compensated: true })
    const state = fold(yield* Stream.runCollect(runs.history("coded-open")))
    expect(idempotencyKey(state, "first")).toBe(state.steps.get("first").result.output.idempotencyKey)
    for (const kind of KINDS) {
      expect((yield* engine.resume(`${kind}-ended`)).output).toEqual(OUTPUTS[kind])
      expect((yield* replay.replay(`${kind}-ended`)).divergence).toBeUndefined()
      yield* resumes(kind)
    }
  })
  await Effect.runPromise(Effect.provide(check, engineOn(store)))
}

describe.each(readdirSync(fixtures))("format %s", (name) => {
  const path = (file) => join(copy, name, file)

  it("opens on SQLite", () => opens(SqliteStore.layer({ filename: path("runs.db"), create: false })))

  it("opens on the filesystem", async () => {
    for (const folder of JSON.parse(readFileSync(path("fs-folders.json"), "utf8")))
      mkdirSync(path(folder), { recursive: true })
    await opens(FsStore.layer({ directory: path("fs"), create: false }))
  })

  it.runIf(hasPostgres())("opens on PostgreSQL", async ({ onTestFinished }) => {
    const { url, close } = await startPostgres()
    onTestFinished(close)
    await query(url, readFileSync(path("postgres.sql"), "utf8"))
    await opens(PostgresStore.layer({ url, create: false }))
  })

  it.each(KINDS)("imports the export of a %s run", (kind) =>
    Effect.flatMap(Replay, (replay) => replay.import(readFileSync(path(`${kind}.jsonl`), "utf8"))).pipe(
      Effect.zipRight(resumes(kind)),
      Effect.provide(engineOn(MemoryStore.layer())),
      Effect.runPromise
    )
  )
})
