import * as PgClient from "@effect/sql-pg/PgClient"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { writeFileSync } from "node:fs"
import { inspect } from "node:util"
import { describe, expect, it } from "vitest"
import * as T from "./support.ts"

/** Watches stream `a`, and waits for the hint that comes once the store listens. */
const watching = async (store) => {
  const hints = []
  await store.within(store.watch("a", (version) => hints.push(version)))
  await T.until(() => expect(hints).toEqual([undefined]))
  return hints
}

const expectNoPassword = (url, ...things) =>
  expect(inspect(things, { depth: null, showHidden: true })).not.toContain(`:${new URL(url).password}@`)

describe.runIf(T.hasPostgres())("change hints", () => {
  const postgres = T.usePostgres()
  const fresh = () => ({ url: postgres.url, schema: T.uniqueName() })

  it("reach other processes for every stream, also from a writer that closes at once", async () => {
    const options = fresh()
    const [store, writer] = [await T.open(options), await T.open(options)]
    await watching(store)
    const heard = new Set()
    const ids = T.range(900).map((index) => `${index} `.padEnd(1000, "x"))
    for (const id of ids) await store.within(store.watch(id, () => heard.add(id)))
    await T.all(ids.map((id) => writer.append(T.create(id))))
    await writer.close()
    await T.until(() => expect(heard.size).toBe(900))
  })

  it("say that something is due only when it is", async () => {
    const options = fresh()
    const [store, writer] = [await T.open(options), await T.open(options)]
    const hints = await watching(store)
    let due = 0
    await store.within(store.watchDue(() => due++))
    await T.run(writer.append(T.create("a", { dueAt: 0, leaseUntil: 99 })))
    await T.until(() => expect(hints).toContain(1))
    expect(due).toBe(0)
    await T.run(writer.append({ ...T.extend("a", []), patch: { leaseUntil: null } }))
    await T.until(() => expect(due).toBe(1))
  })

  it("are neither sent nor offered when turned off, and stay within their schema", async () => {
    const options = fresh()
    const [store, quiet] = [await T.open(options), await T.open({ ...options, hints: false })]
    const neighbour = await T.open(fresh())
    const hints = await watching(store)
    expect(quiet.watch).toBeUndefined()
    await T.all([quiet.append(T.create("a")), neighbour.append(T.create("a"))])
    await Promise.all([quiet.close(), neighbour.close()])
    await T.run(store.append(T.extend("a", ["2"])))
    await T.until(() => expect(hints).toEqual([undefined, 2]))
  })

  it.each([
    ["the server ends the connections", () => postgres.dropConnections()],
    ["the network resets them", (proxy) => proxy.cut()],
    ["the network goes silent", (proxy) => proxy.silence()]
  ])("come back after %s, with one for what was missed", async (_, fault) => {
    const options = fresh()
    await T.open(options)
    const proxy = await T.proxyTo(postgres.url)
    const store = await T.open({ ...options, url: proxy.url, timeout: "3 seconds" })
    const hints = await watching(store)
    await fault(proxy)
    await T.until(() => expect(hints).toEqual([undefined, undefined]))
    await T.run((await T.open(options)).append(T.create("a")))
    await T.until(() => expect(hints).toContain(1))
    expect(store.logs).toEqual([expect.stringContaining("Polling until change hints are back")])
    expectNoPassword(postgres.url, store.logs)
  })

  describe("and a failing network", () => {
    it("reports an append whose answer was lost as unavailable, and has it once", async () => {
      const proxy = await T.proxyTo(postgres.url)
      const store = await T.open({ ...fresh(), url: proxy.url })
      await T.run(store.append(T.create("a")))
      proxy.loseAnswerTo("runfold_append")
      const error = await T.failureOf(store.append(T.extend("a", ["2"])))
      expect(error._tag).toBe("StoreUnavailable")
      expectNoPassword(postgres.url, { ...error })
      await T.until(async () => expect(await T.recordsOf(store, "a")).toEqual(["1", "2"]))
    })

    it("gives up on a silent connection, and goes on with another", async () => {
      const options = fresh()
      await T.open(options)
      const proxy = await T.proxyTo(postgres.url)
      const store = await T.open({ ...options, url: proxy.url, maxConnections: 1, timeout: "3 seconds" })
      proxy.silence()
      expect((await T.failureOf(store.append(T.create("a")))).message).toContain("no answer within 3000 ms")
      expect(await T.run(store.append(T.create("a")))).toBe(1)
    })
  })
})

describe.runIf(T.hasPostgres())("a connection that can only read", () => {
  const postgres = T.usePostgres()
  const applicationClient = async (url) => {
    const { context } = await T.build(PgClient.layer({ url: Redacted.make(url), maxConnections: 1 }))
    return { client: Context.get(context, PgClient.PgClient) }
  }

  it.each([
    ["the store's pool", (url) => ({ url, maxConnections: 1 })],
    ["the application's", applicationClient]
  ])("is dropped from %s", async (_, connect) => {
    const url = await postgres.createDatabase()
    const alter = (change) => T.query(postgres.url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} ${change}`)
    await T.open({ url, hints: false })
    await alter("SET default_transaction_read_only = on")
    const store = await T.open({ ...(await connect(url)), hints: false })
    await alter("RESET default_transaction_read_only")
    expect((await T.failureOf(store.append(T.create("a")))).message).toContain("read-only transaction")
    expect(await T.run(store.append(T.create("a")))).toBe(1)
  })
})

describe.runIf(T.hasOwnPostgres())("a standby", () => {
  const postgres = T.usePostgres(T.startOwnPostgres)

  it("is not read from, since it may be behind, and is used once it is promoted", async () => {
    const store = await T.open({ url: postgres.url, hints: false })
    await T.run(store.append(T.create("a")))
    const [{ data_directory }] = await T.query(postgres.url, "SHOW data_directory")
    writeFileSync(`${data_directory}/standby.signal`, "")
    await postgres.restart()
    expect((await T.failureOf(store.read("a", { after: 0, limit: 1 }))).message).toContain("standby")
    await T.query(postgres.url, "SELECT pg_promote()")
    expect(await T.run(store.append(T.extend("a", ["2"])))).toBe(2)
  })
})

describe.runIf(T.hasOwnPostgres())("a server that crashes", () => {
  const postgres = T.usePostgres(T.startOwnPostgres)

  it("loses no acknowledged append, fails calls while it is down, and is used again when it is back", async () => {
    // On its own the server would acknowledge a commit before writing it, and write it late.
    await T.query(postgres.url, "ALTER SYSTEM SET synchronous_commit = off")
    await T.query(postgres.url, "ALTER SYSTEM SET wal_writer_delay = '10s'")
    await postgres.restart()
    const store = await T.open({ url: postgres.url })
    const hints = await watching(store)
    const acknowledged = T.range(8).map(() => 0)
    const writeUntilDown = (index) =>
      store
        .append(T.create(`s${index}`))
        .pipe(
          Effect.zipRight(
            Effect.forever(Effect.map(store.append(T.extend(`s${index}`, ["2"])), (at) => (acknowledged[index] = at)))
          ),
          Effect.flip
        )
    const errors = T.all(T.range(8).map(writeUntilDown))
    await T.until(() => expect(Math.min(...acknowledged)).toBeGreaterThan(20))
    await postgres.crash()

    const whileDown = [
      ...(await errors),
      await T.failureOf(store.list({ kind: "run", limit: 1 })),
      await T.refusalOf({ url: postgres.url })
    ]
    expect(new Set(whileDown.map((error) => error._tag))).toEqual(new Set(["StoreUnavailable"]))
    expect(whileDown.at(-1).message).toContain("ECONNREFUSED")

    await postgres.start()
    for (const [index, version] of acknowledged.entries()) {
      expect([version, version + 1]).toContain((await T.recordsOf(store, `s${index}`))?.length)
    }
    await T.until(() => expect(hints).toEqual([undefined, undefined]))
    await T.run(store.append(T.create("a")))
    await T.until(() => expect(hints).toContain(1))
    expectNoPassword(postgres.url, store.logs, ...whileDown.map((error) => ({ ...error })))
  })
})
