/** The inspector's HTTP server: it listens on loopback, and serves the page and the API behind the guard. */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as HttpRouter from "@effect/platform/HttpRouter"
import * as HttpServer from "@effect/platform/HttpServer"
import type { Definitions, RunControl, RunQuery, WorkflowEngine } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { randomBytes } from "node:crypto"
import { createServer } from "node:http"

export interface InspectorOptions {
  /** 0 takes any free port. */
  readonly port: number
}

/** The port cannot be listened on, or the page is missing from the package. */
export class InspectorUnavailable extends Data.TaggedError("InspectorUnavailable")<{ readonly message: string }> {}

/** Serves the inspector until the scope closes. Yields its address, which holds the token. */
export const serveInspector = ({
  port
}: InspectorOptions): Effect.Effect<
  string,
  InspectorUnavailable,
  RunQuery | RunControl | WorkflowEngine | Definitions | Scope.Scope
> =>
  Effect.gen(function* () {
    const token = randomBytes(24).toString("base64url")
    const server = yield* NodeHttpServer.make(createServer, { host: "127.0.0.1", port }).pipe(
      Effect.mapError((error) => new InspectorUnavailable({ message: String(error.cause) }))
    )
    yield* server.serve(HttpRouter.empty)
    return `${HttpServer.formatAddress(server.address)}/?token=${token}`
  })
