/** Runs that the release left in awkward states go on to the results that the release gave them. */
import { MemoryStore } from "@runfold/adapter-memory"
import { Replay } from "@runfold/core"
import { Effect, ManagedRuntime } from "effect"
import { readdirSync, readFileSync, rmSync } from "node:fs"
import { basename, join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest"
import { hasPostgres } from "../../support/postgres.ts"
import { openCopy, STORES } from "../Stores.ts"
import { finish, finishSchedule, LATER, RUN_IDS } from "./Finish.ts"
import { engineOn, GRAPH_FOLDER } from "./Released.ts"

const folder = fileURLToPath(new URL("../fixtures/1-states", import.meta.url))
const read = (file) => readFileSync(join(folder, file), "utf8")
const results = JSON.parse(read("results.json"))

vi.stubEnv("FIXTURE_PHASE", "after")
afterAll(() => rmSync(GRAPH_FOLDER, { recursive: true, force: true }))

/** One engine for the tests of a `describe`. */
const sharedEngine = (open) => {
  let runtime
  beforeAll(async () => {
    const { layer, close } = await open()
    runtime = ManagedRuntime.make(engineOn(layer, LATER))
    return () => runtime.dispose().then(close)
  })
  return (effect) => runtime.runPromise(effect)
}
const inMemory = () => ({ layer: MemoryStore.layer() })
const importFile = (file) => Effect.flatMap(Replay, (replay) => replay.import(read(file)))

describe.each(STORES.filter((store) => store !== "postgres" || hasPostgres()))("on %s", (store) => {
  const run = sharedEngine(() => openCopy(folder, store))
  const problems = Effect.map(
    Effect.flatMap(Replay, (replay) => replay.verify()),
    (report) => report.problems
  )

  it("the store is whole", async () => expect(await run(problems)).toEqual([]))
  it.each(RUN_IDS)("the run %s goes on", async (id) => expect(await run(finish(id))).toEqual(results[store][id]))
  it("the schedule goes on from its mark", async () =>
    expect(await run(finishSchedule)).toEqual(results[store].schedule))
  it("the store is still whole", async () => expect(await run(problems)).toEqual([]))
})

describe("from an export", () => {
  const run = sharedEngine(inMemory)

  it.each(RUN_IDS)("the run %s goes on", async (id) => {
    await run(importFile(`open/${id}.jsonl`))
    expect(await run(finish(id))).toEqual(results.sqlite[id])
  })
})

describe("as the release ended it", () => {
  const run = sharedEngine(inMemory)

  it.each(readdirSync(join(folder, "ended")).map((file) => basename(file, ".jsonl")))(
    "the run %s replays",
    async (id) => {
      await run(importFile(`ended/${id}.jsonl`))
      expect((await run(Effect.flatMap(Replay, (replay) => replay.replay(id)))).divergence).toBeUndefined()
    }
  )
})
