/** Keeps other sites, and other users of the machine, away from the runs. */
import type * as HttpApp from "@effect/platform/HttpApp"
import { HttpServerRequest } from "@effect/platform/HttpServerRequest"
import * as HttpServerResponse from "@effect/platform/HttpServerResponse"
import * as Effect from "effect/Effect"
import { createHash, timingSafeEqual } from "node:crypto"

/** Any port, so that a tunnel works. A name that a site has rebound to loopback does not match. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store"
}

export const refusal = (status: number, message: string): HttpServerResponse.HttpServerResponse =>
  HttpServerResponse.unsafeJson({ message }, { status })

export const ownOriginOnly = <E, R>(app: HttpApp.Default<E, R>): HttpApp.Default<E, R> =>
  Effect.gen(function* () {
    const { host = "", origin } = (yield* HttpServerRequest).headers
    if (!LOOPBACK.test(host)) return refusal(403, "The Host header must be 127.0.0.1 or localhost")
    if (origin !== undefined && origin !== `http://${host}`) return refusal(403, "The Origin header names another site")
    return yield* app
  }).pipe(Effect.map(HttpServerResponse.setHeaders(HEADERS)))

const digest = (text: string): Buffer => createHash("sha256").update(text).digest()

/** The token is a header and not a cookie, which a browser would also send to every other port of this host. */
export const tokenOnly =
  (token: string) =>
  <E, R>(app: HttpApp.Default<E, R>): HttpApp.Default<E, R> =>
    Effect.flatMap(HttpServerRequest, ({ headers }) =>
      timingSafeEqual(digest(headers["authorization"] ?? ""), digest(`Bearer ${token}`))
        ? app
        : Effect.succeed(refusal(401, "The token is missing or wrong. Open the address that `runfold ui` printed"))
    )
