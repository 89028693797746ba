/** A small HTTP service that takes workflow code, runs it in the sandbox, and collects approvals. See README.md. */
import { SqliteStore } from "@runfold/adapter-sqlite"
import { durableWorkflows, workflowStore } from "@runfold/sandbox"
import { readFileSync } from "node:fs"
import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { makeApprovals } from "./approvals.ts"

const { PORT = "3000", DATA = ".runfold/approval-service" } = process.env
const MAX_BODY_BYTES = 1024 * 1024

const approvals = makeApprovals(join(DATA, "decisions"))
const store = workflowStore(SqliteStore.layer({ filename: join(DATA, "runs.db") }))
const workflows = durableWorkflows({
  store,
  plugins: { "acme:approvals": approvals.plugin },
  limits: { memoryMb: 32, cpuTimeMs: 5000 },
  // Fires timers, and recovers the instances that a crash cut off.
  worker: true,
  onEvent: (event) => event.type !== "step" && console.log(JSON.stringify(event))
})

if (!(await store.getDefinition("expense"))) {
  await store.deploy("expense", "1", readFileSync(new URL("expense.js", import.meta.url), "utf8"))
}

type Reply = readonly [status: number, body: unknown]

const decide = async (
  id: string,
  body: { readonly stepId?: unknown; readonly approved?: unknown } | null
): Promise<Reply> => {
  const { stepId, approved } = body ?? {}
  if (typeof stepId !== "string" || typeof approved !== "boolean") {
    return [400, { error: "Send { stepId: string, approved: boolean }" }]
  }
  const now = await workflows.continueWorkflow(id)
  const isAsked =
    now.status === "waiting" && now.pending.some((step) => step.stepId === stepId && step.operation === "approve")
  if (!isAsked || !approvals.decide(id, stepId, approved))
    return [409, { error: "That step is not waiting for a decision" }]
  return [200, await workflows.continueWorkflow(id)]
}

const route = async (request: IncomingMessage): Promise<Reply> => {
  const { "content-length": length = 0, "transfer-encoding": isChunked, origin } = request.headers
  if (origin !== undefined) return [403, { error: "This service does not answer web pages" }]
  if (isChunked || Number(length) > MAX_BODY_BYTES) return [413, { error: "Send a Content-Length of at most 1 MiB" }]
  const url = new URL(request.url ?? "/", "http://localhost")
  const [collection, id = "", part = "", version = ""] = url.pathname.slice(1).split("/").map(decodeURIComponent)
  const body = await text(request)
  switch (`${request.method} ${collection}/${part}`) {
    case "PUT workflows/versions":
      await workflows.validate(body)
      await store.deploy(id, version, body)
      return [200, { workflow: id, version }]
    case "POST workflows/instances":
      return [
        200,
        await workflows.create(id, JSON.parse(body), { instanceId: url.searchParams.get("id") ?? undefined })
      ]
    case "POST instances/decisions":
      return decide(id, JSON.parse(body))
    case "GET instances/": {
      const instance = await workflows.get(id)
      if (instance === null) return [404, { error: "There is no such instance" }]
      return [200, { status: await instance.status(), outcome: await instance.outcome() }]
    }
    default:
      return [404, { error: "There is no such route" }]
  }
}

const STATUS: Readonly<Record<string, number>> = {
  SyntaxError: 400,
  URIError: 400,
  InvalidInput: 400,
  InvalidDefinition: 400,
  LimitExceeded: 400,
  WorkflowNotFound: 404,
  RunNotFound: 404,
  DefinitionChanged: 409,
  RunIdConflict: 409,
  RunEnded: 409,
  RunnerUnavailable: 503
}

const server = createServer(async (request, response) => {
  const [status, body] = await route(request).catch((error: Error): Reply => [
    STATUS[error.name] ?? 500,
    { error: error.message }
  ])
  const json = JSON.stringify(body, (_key, value: unknown) => (typeof value === "bigint" ? String(value) : value))
  response.writeHead(status, { "content-type": "application/json" }).end(`${json}\n`)
})

server.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`)
})

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(() => void workflows.dispose()))
