/** The page's files. They hold nothing of any run. */
import * as HttpRouter from "@effect/platform/HttpRouter"
import * as HttpServerResponse from "@effect/platform/HttpServerResponse"
import * as Effect from "effect/Effect"
import { readFile } from "node:fs/promises"

const FILES = [
  { path: "/", name: "index.html", contentType: "text/html; charset=utf-8" },
  { path: "/app.js", name: "app.js", contentType: "text/javascript; charset=utf-8" },
  { path: "/app.css", name: "app.css", contentType: "text/css; charset=utf-8" },
  { path: "/icon.svg", name: "icon.svg", contentType: "image/svg+xml" }
] as const

/** A built package has the files beside this module. A source checkout has no build, and bundles them now. */
const fileReader = async (): Promise<(name: string) => Promise<Uint8Array>> => {
  if (!import.meta.url.endsWith(".ts")) return (name) => readFile(new URL(`page/${name}`, import.meta.url))
  const { bundle } = await import(new URL("../../ui/bundle.js", import.meta.url).href)
  const files = await bundle()
  return async (name) => files.get(name)
}

export const pageRoutes: Effect.Effect<HttpRouter.HttpRouter> = Effect.promise(async () => {
  const read = await fileReader()
  const routes = FILES.map(async ({ path, name, contentType }) =>
    HttpRouter.makeRoute("GET", path, HttpServerResponse.uint8Array(await read(name), { contentType }))
  )
  return HttpRouter.fromIterable(await Promise.all(routes))
})
