/** The web process. It queues runs, streams their words to the page and takes approvals, and runs no step itself. */
import { createRunfold, secret } from "@runfold/async"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { Agent, Reviewed, Status, Words } from "./agent.ts"

const { PORT = "3000", RUNFOLD_STORE = "sqlite:.runfold/agent-service.db" } = process.env
const MAX_BODY_BYTES = 64 * 1024
const API_KEYS = new Map([
  ["acme", secret("sk-acme-4f1d9c27")],
  ["globex", secret("sk-globex-b83e60aa")]
])
const STATUS_CODES: Record<string, number> = { InvalidInput: 400, SyntaxError: 400, RunNotFound: 404, RunEnded: 409 }

const page = readFileSync(new URL("page.html", import.meta.url))
const runfold = await createRunfold({ store: RUNFOLD_STORE })

const invalid = (message: string) => Object.assign(new Error(message), { name: "InvalidInput" })

/** The schemas check what is in it. A page of another site cannot send JSON without asking first. */
const bodyOf = (request: IncomingMessage): Promise<any> => {
  const { "content-type": type, "content-length": length } = request.headers
  if (type === "application/json" && Number(length) <= MAX_BODY_BYTES) return json(request)
  throw invalid(`Send application/json, of at most ${MAX_BODY_BYTES} bytes`)
}

const ask = async (request: IncomingMessage) => {
  const { tenant, question } = { ...(await bodyOf(request)) }
  const apiKey = API_KEYS.get(tenant)
  if (apiKey === undefined) throw invalid("There is no such tenant")
  const { runId } = await runfold.submit(Agent, { tenant, question, apiKey }, { detach: true, labels: { tenant } })
  return { runId }
}

/** A browser that reconnects sends the id of its last event, which is the feed's cursor. */
const streamWords = async (runId: string, request: IncomingMessage, response: ServerResponse) => {
  const gone = new AbortController()
  response.on("close", () => gone.abort())
  response.setHeader("content-type", "text/event-stream")
  const after = request.headers["last-event-id"] as string | undefined
  for await (const item of runfold.feed(runId, Words, { after, signal: gone.signal })) {
    const [event, data] = item._tag === "Chunk" ? ["word", item.chunk] : ["reset", ""]
    const hasRoom = response.write(`id: ${item.cursor}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`)
    if (!hasRoom) await once(response, "drain", gone)
  }
  response.end("event: end\ndata: null\n\n")
}

const statusOf = async (runId: string) => {
  const { status } = await runfold.get(runId)
  const hasStopped = ["failed", "cancelled", "terminated"].includes(status)
  return { status: hasStopped ? status : ((await runfold.state(runId, Status)) ?? "queued") }
}

const route = async (request: IncomingMessage, response: ServerResponse) => {
  const reply = (code: number, body: object) =>
    response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body))
  const [, collection, runId = "", part] = (request.url ?? "").split("/")
  try {
    switch (`${request.method} /${collection}${runId && "/ID"}${part ? `/${part}` : ""}`) {
      case "GET /":
        return response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page)
      case "POST /runs":
        return reply(201, await ask(request))
      case "GET /runs/ID":
        return reply(200, await statusOf(runId))
      case "GET /runs/ID/words":
        return await streamWords(runId, request, response)
      case "POST /runs/ID/review":
        await runfold.signal(runId, Reviewed, await bodyOf(request), { id: "review" })
        return reply(202, {})
      default:
        return reply(404, { error: "There is no such route" })
    }
  } catch (error) {
    const { name, message } = error as Error
    return response.headersSent ? response.destroy() : reply(STATUS_CODES[name] ?? 500, { error: message })
  }
}

const server = createServer((request, response) => void route(request, response))
await once(server.listen(Number(PORT), "127.0.0.1"), "listening")
console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}`)
