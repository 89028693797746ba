/** What real clients throw in a plugin's handler reaches workflow code and the log with its reasons, and no credential. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { durableWorkflows, workflowStore } from "@runfold/sandbox"
import axios from "axios"
import { once } from "node:events"
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import pg from "pg"
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest"
import { hasPostgres, query, startPostgres, uniqueName } from "./support/postgres.ts"

const SECRET = "s3cr3t-0123456789"
const headers = { Authorization: `Bearer ${SECRET}` }

const server = createServer((request, response) =>
  request.url === "/drop" ? request.socket.destroy() : response.writeHead(401).end()
)
let address
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  address = `127.0.0.1:${server.address().port}`
})
afterAll(() => void server.close())

const CODE = `
  import { call } from "host"
  const describe = (error) => error && { ...error, message: error.message, stack: error.stack, cause: describe(error.cause) }
  export default { run: () => call().catch((error) => { console.log(describe(error)); throw error }) }`

/** Gives the error as workflow code saw it, once the store has been searched for the secret. */
const caught = async (call) => {
  const directory = mkdtempSync(join(tmpdir(), "runfold-errors-"))
  const store = workflowStore(SqliteStore.layer({ filename: join(directory, "runs.db") }))
  const shim = `import { operation } from "durable-workflows:internal"; export const call = () => operation("call")`
  let seen
  const workflows = durableWorkflows({
    store,
    plugins: { host: { id: "host", shim, handlers: { call } } },
    onEvent: (event) => (seen ??= event.message)
  })
  onTestFinished(() => workflows.dispose().then(() => rmSync(directory, { recursive: true })))
  await store.deploy("w", "1", CODE)
  const { error } = await workflows.create("w")
  const stored = readdirSync(directory).map((name) => readFileSync(join(directory, name), "latin1"))
  expect(stored.join()).toContain(error.name)
  for (const text of [...stored, seen, JSON.stringify(error)]) {
    for (const hidden of [SECRET, btoa(`app:${SECRET}`), "node_modules"])
      expect(text.includes(hidden), hidden).toBe(false)
  }
  return JSON.parse(seen)
}

it("keeps the code and status of an axios error", async () => {
  expect(await caught(() => axios.get(`http://${address}/`, { headers, proxy: false }))).toMatchObject({
    code: "ERR_BAD_REQUEST",
    status: 401
  })
  expect(await caught(() => axios.get(`http://app:${SECRET}@${address}/drop`, { proxy: false }))).toMatchObject({
    code: "ECONNRESET"
  })
})

it("keeps the reasons of a fetch error", async () => {
  expect(await caught(() => fetch(`http://${address}/drop`, { headers }))).toMatchObject({
    message: "fetch failed",
    cause: { code: "UND_ERR_SOCKET" }
  })
  expect((await caught(() => fetch(`http://app:${SECRET}@${address}/`))).message).toContain(address)
})

it.runIf(hasPostgres())("keeps the code of a pg error, and not its client", async () => {
  const postgres = await startPostgres()
  onTestFinished(postgres.close)
  const username = uniqueName()
  await query(postgres.url, `CREATE ROLE ${username} LOGIN PASSWORD '${SECRET}'`)
  const pool = new pg.Pool({
    connectionString: Object.assign(new URL(postgres.url), { username, password: SECRET }).href
  })
  onTestFinished(() => pool.end())
  // A pool attaches the client, with its connection's settings, to the error of an idle connection.
  const lose = async () => {
    const { rows } = await pool.query("SELECT pg_backend_pid() AS pid")
    const lost = once(pool, "error")
    await query(postgres.url, "SELECT pg_terminate_backend($1)", [rows[0].pid])
    throw (await lost)[0]
  }
  const error = await caught(lose)
  expect([error.code, error.client]).toEqual(["57P01", undefined])
})
