import { EventStore } from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import pg from "pg"
import { beforeAll, onTestFinished, vi } from "vitest"
import { query, startPostgres, uniqueName } from "../../../tests/support/postgres.ts"
import { startProxy } from "../../../tests/support/proxy.ts"
import { PostgresStore } from "../src/index.ts"

export { hasOwnPostgres, hasPostgres, query, startOwnPostgres, uniqueName } from "../../../tests/support/postgres.ts"

export const run = Effect.runPromise
export const failureOf = (effect) => run(Effect.flip(effect))
export const until = (check) => vi.waitFor(check, { timeout: 100_000, interval: 20 })

/** A server for the tests of the enclosing block. Its fields are there once they run. */
export const usePostgres = (start = startPostgres) => {
  const postgres: any = {}
  beforeAll(async () => Object.assign(postgres, await start()).close)
  return postgres
}

export const proxyTo = async (url) => {
  const proxy = await startProxy(url)
  onTestFinished(proxy.close)
  return proxy
}

/** Builds a layer that stays open until `close`, or the end of the test. */
export const build = async (layer) => {
  const scope = await run(Scope.make())
  const close = () => run(Scope.close(scope, Exit.void))
  onTestFinished(close)
  const logs: Array<string> = []
  const logger = Logger.replace(
    Logger.defaultLogger,
    Logger.map(Logger.logfmtLogger, (line) => logs.push(line))
  )
  const context: any = await run(Effect.provide(Layer.buildWithScope(layer, scope), logger))
  return { context, logs, close, within: (effect) => run(Scope.extend(effect, scope)) }
}

export const open = async (options) => {
  const { context, ...rest } = await build(PostgresStore.layer(options))
  return { ...Context.get(context, EventStore), ...rest }
}

export const refusalOf = (options) => failureOf(Effect.scoped(Layer.build(PostgresStore.layer(options))))

/** A session of the test's own, for holding locks. */
export const session = async (url) => {
  const client = new pg.Client(url)
  await client.connect()
  onTestFinished(() => client.end())
  return client
}

/** A role with no rights beyond those that `grants` gives it. */
export const urlOfRole = async (adminUrl, grants: (role: string) => string) => {
  const url = new URL(adminUrl)
  const role = (url.username = uniqueName())
  url.password = uniqueName()
  await query(adminUrl, `CREATE ROLE ${role} LOGIN PASSWORD '${url.password}'; ${grants(role)}`)
  onTestFinished(async () => void (await query(adminUrl, `DROP OWNED BY ${role}; DROP ROLE ${role}`)))
  return url.href
}

export const create = (streamId, header = {}, records = ["1"]) => ({
  streamId,
  incarnation: "first",
  expect: {
    _tag: "New" as const,
    header: {
      kind: "run",
      name: "order",
      parent: null,
      root: streamId,
      createdAt: 1,
      status: "pending",
      open: true,
      held: false,
      route: "any",
      dueAt: null,
      leaseUntil: null,
      owner: null,
      ...header
    }
  },
  records,
  now: 1
})

/** At an exact version if one is given, else on "still open". */
export const extend = (streamId, records, version?: number) => ({
  streamId,
  incarnation: "first",
  expect: version === undefined ? { _tag: "Open" as const } : { _tag: "Exact" as const, version },
  records,
  now: 2
})

export const recordsOf = async (store, streamId) => {
  const page: any = await run(store.read(streamId, { after: 0, limit: 10_000 }))
  return Option.getOrUndefined<any>(page)?.records
}

export const all = (effects) => run(Effect.all(effects, { concurrency: "unbounded" })) as Promise<Array<any>>

export const range = (count) => Array.from({ length: count }, (_, index) => index)
