/** The inspector's HTTP server: it listens on loopback, and serves the page and the API behind the guards. */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as HttpRouter from "@effect/platform/HttpRouter"
import * as HttpServer from "@effect/platform/HttpServer"
import type { Definitions, RunControl, RunQuery, Schedules, WorkflowEngine } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { randomBytes } from "node:crypto"
import { createServer } from "node:http"
import { apiRoutes } from "./Api.ts"
import { ownOriginOnly, refusal, tokenOnly } from "./Guard.ts"
import { pageRoutes } from "./Page.ts"
import { type Lacks, remembering } from "./Requirements.ts"

export interface InspectorOptions {
  /** 0 takes any free port. */
  readonly port: number
  readonly lacks?: Lacks
}

/** The port cannot be listened on. */
export class InspectorUnavailable extends Data.TaggedError("InspectorUnavailable")<{ readonly message: string }> {}

const unavailable = (port: number, cause: unknown): InspectorUnavailable => {
  const { code, message } = cause as NodeJS.ErrnoException
  const why = code === "EADDRINUSE" ? "it is in use. Choose another with --port" : message
  return new InspectorUnavailable({ message: `The inspector cannot listen on port ${port}: ${why}` })
}

/** Serves the inspector until the scope closes. Yields its address, which holds the token. */
export const serveInspector = ({
  port,
  lacks = () => Effect.succeed(undefined)
}: InspectorOptions): Effect.Effect<
  string,
  InspectorUnavailable,
  RunQuery | RunControl | WorkflowEngine | Definitions | Schedules | Scope.Scope
> =>
  Effect.gen(function* () {
    const token = randomBytes(24).toString("base64url")
    const app = HttpRouter.concat(
      yield* pageRoutes,
      HttpRouter.use(yield* apiRoutes(yield* remembering(lacks)), tokenOnly(token))
    ).pipe(
      Effect.catchTag("RouteNotFound", () => Effect.succeed(refusal(404, "There is nothing at this address"))),
      ownOriginOnly
    )
    const node = createServer()
    const server = yield* NodeHttpServer.make(() => node, { host: "127.0.0.1", port }).pipe(
      Effect.mapError((error) => unavailable(port, error.cause))
    )
    // An open page would otherwise keep the server from closing.
    yield* Effect.addFinalizer(() => Effect.sync(() => node.close().closeAllConnections()))
    yield* server.serve(app)
    return `${HttpServer.formatAddress(server.address)}/?token=${token}`
  })
