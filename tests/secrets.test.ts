/** The errors of real clients, and sealed values, leave no secret in the bytes of a store or an export. */
import { FsStore } from "@runfold/adapter-fs"
import { MemoryStore } from "@runfold/adapter-memory"
import { SqliteStore } from "@runfold/adapter-sqlite"
import {
  InProcessWorkflowEngine,
  Replay,
  RunControl,
  RunQuery,
  Signal,
  Step,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import axios from "axios"
import { ConfigProvider, Effect, Layer, Redacted, Schema, Stream } from "effect"
import { once } from "node:events"
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import pg from "pg"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { hasPostgres, query, startPostgres, uniqueName } from "./support/postgres.ts"

const SECRET = "s3cr3t-0123456789"
const KEY = Buffer.alloc(32, 7).toString("base64")
const folder = mkdtempSync(join(tmpdir(), "runfold-secrets-"))
const server = createServer((request, response) =>
  request.url.startsWith("/drop")
    ? request.socket.destroy()
    : response.writeHead(401).end(request.headers.authorization)
)
let address
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  address = `127.0.0.1:${server.address().port}`
})
afterAll(() => {
  server.close()
  rmSync(folder, { recursive: true })
})

const bytesIn = (directory) =>
  readdirSync(directory, { recursive: true })
    .map((name) => join(directory, name))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, "latin1"))
    .join()

class Failed extends Schema.TaggedError()("Failed", { message: Schema.String, cause: Schema.Defect }) {}

const headers = { Authorization: `Bearer ${SECRET}` }
const engineOn = (store, options) => Layer.provideMerge(InProcessWorkflowEngine.layer(options), store)
const exportOf = (runId) => Effect.flatMap(Replay, (replay) => Stream.mkString(replay.export(runId)))

describe.each([
  ["SQLite", (directory) => SqliteStore.layer({ filename: join(directory, "runs.db") })],
  ["the filesystem", (directory) => FsStore.layer({ directory })]
])("on %s", (_, storeIn) => {
  /** Searches while the store is open, so that SQLite's WAL is there too. */
  const run = async (workflow, input) => {
    const directory = mkdtempSync(join(folder, "store-"))
    return Effect.gen(function* () {
      const result = yield* (yield* WorkflowEngine).submit(workflow, input, { runId: "r" })
      const everything = [bytesIn(directory), yield* exportOf("r"), JSON.stringify(yield* (yield* RunQuery).get("r"))]
      for (const text of everything) expect(text).toContain(workflow.name)
      for (const secret of [SECRET, btoa(`app:${SECRET}`)]) expect(everything.join().includes(secret)).toBe(false)
      return result
    }).pipe(Effect.provide(engineOn(storeIn(directory), { secretKeys: [KEY] })), Effect.runPromise)
  }
  const calling = (body, options) =>
    Workflow.make({ name: "calling", version: "1", error: Failed, run: () => Step.run("call", body, options) })
  const failure = async (call) => (await run(calling(Effect.promise(call)))).cause

  it("keeps the code and status of an axios error", async () => {
    const options = { headers, proxy: false, params: { api_key: SECRET } }
    expect(await failure(() => axios.get(`http://${address}/`, options))).toMatchObject({
      name: "AxiosError",
      data: { code: "ERR_BAD_REQUEST", status: 401 }
    })
    expect(await failure(() => axios.get(`http://app:${SECRET}@${address}/drop`, { proxy: false }))).toMatchObject({
      data: { code: "ECONNRESET" }
    })
  })

  it("keeps the reasons of a fetch error", async () => {
    const sync = () =>
      fetch(`http://${address}/drop`, { headers }).catch((cause) => Promise.reject(new Error("sync failed", { cause })))
    expect(await failure(sync)).toMatchObject({
      message: "sync failed",
      cause: { message: "fetch failed", cause: { data: { code: "UND_ERR_SOCKET" } } }
    })
    expect((await failure(() => fetch(`http://app:${SECRET}@${address}/`))).message).toContain("app:***@")
    expect((await failure(() => fetch(`http://app:${SECRET}@127.0.0.1:port/`))).cause.data.code).toBe("ERR_INVALID_URL")
  })

  it("masks a client's message inside a typed error", async () => {
    const call = Effect.tryPromise({
      try: () => fetch(`http://app:${SECRET}@${address}/`),
      catch: (cause) => new Failed({ message: cause.message, cause })
    })
    expect((await run(calling(call, { error: Failed }))).failure).toBeInstanceOf(Failed)
  })

  it.runIf(hasPostgres())("keeps the code of a pg error, and not its client", async ({ onTestFinished }) => {
    const postgres = await startPostgres()
    onTestFinished(postgres.close)
    const username = uniqueName()
    await query(postgres.url, `CREATE ROLE ${username} LOGIN PASSWORD '${SECRET}'`)
    const connectionString = Object.assign(new URL(postgres.url), { username, password: SECRET }).href
    const pool = new pg.Pool({ connectionString })
    onTestFinished(() => pool.end())
    // A pool attaches the client, with its password, to the error of an idle connection.
    const lose = async () => {
      const client = await pool.connect()
      const other = await pool.connect()
      const lost = once(pool, "error")
      client.release()
      await other.query("SELECT pg_terminate_backend($1)", [client.processID]).finally(() => other.release())
      throw (await lost)[0]
    }
    expect((await failure(lose)).data.code).toBe("57P01")
  })

  it("seals a Redacted input and output", async () => {
    const Token = Schema.Redacted(Schema.String)
    const Echo = Workflow.make({
      name: "echoing",
      version: "1",
      input: Token,
      output: Token,
      run: (token) => Step.run("echo", Effect.succeed(token), { output: Token })
    })
    expect(Redacted.value((await run(Echo, Redacted.make(SECRET))).output)).toBe(SECRET)
  })
})

const Holding = Workflow.make({
  name: "holding",
  version: "1",
  run: (secret) => Effect.as(Step.signal("go", Signal.make("go")), secret)
})

it("takes its keys from RUNFOLD_SECRET_KEYS, and replays and compares runs by their opened secrets", () =>
  Effect.gen(function* () {
    const [engine, control, replay] = yield* Effect.all([WorkflowEngine, RunControl, Replay])
    for (const [runId, secret] of Object.entries({ a: "same", b: "same", c: "other" })) {
      yield* Effect.all([
        engine.submit(Holding, Redacted.make(secret), { runId }),
        control.signal(runId, "go"),
        engine.resume(runId)
      ])
    }
    expect((yield* replay.replay("a")).divergence).toBeUndefined()
    expect(yield* replay.diff("a", "b")).toEqual([])
    expect(JSON.stringify((yield* replay.diff("a", "c"))[0])).toBe(
      '{"subject":"input","a":"<redacted>","b":"<redacted>"}'
    )
    expect(JSON.parse((yield* exportOf("a")).split("\n")[2]).v).toBe(2)
  }).pipe(
    Effect.provide(engineOn(MemoryStore.layer(), {})),
    Effect.withConfigProvider(ConfigProvider.fromMap(new Map([["RUNFOLD_SECRET_KEYS", ` ${KEY}, ${KEY}\n`]]))),
    Effect.runPromise
  ))
