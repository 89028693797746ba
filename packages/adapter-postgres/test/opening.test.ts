import * as PgClient from "@effect/sql-pg/PgClient"
import { EventStore } from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { inspect } from "node:util"
import { describe, expect, it, onTestFinished } from "vitest"
import { PostgresStore } from "../src/index.ts"
import * as T from "./support.ts"

describe.runIf(T.hasPostgres())("opening a PostgreSQL store", () => {
  const postgres = T.usePostgres()
  const fresh = () => ({ url: postgres.url, schema: T.uniqueName() })
  const schemasNamed = (name) => T.query(postgres.url, "SELECT FROM pg_namespace WHERE nspname = $1", [name])

  it.each(["read\\ committed", "serializable"])("lets many workers create it together, under %s", async (isolation) => {
    const url = new URL(postgres.url)
    url.searchParams.set("options", `-c default_transaction_isolation=${isolation}`)
    const options = { url: url.href, schema: T.uniqueName() }
    const stores = await Promise.all(T.range(12).map(() => T.open(options)))
    await T.run(stores[0].append(T.create("a")))
    await T.all(stores.map((store, index) => store.append(T.extend("a", [`${index}`]))))
    expect(await T.recordsOf(stores[0], "a")).toHaveLength(13)
    expect(await T.query(postgres.url, `SELECT * FROM ${options.schema}.runfold_format`)).toEqual([{ version: 1 }])
  })

  it("creates nothing when told not to, and opens what exists", async () => {
    const options = fresh()
    const error = await T.refusalOf({ ...options, create: false })
    expect(error).toMatchObject({ _tag: "StoreUnavailable", message: expect.stringContaining("does not exist") })
    expect(error.message).toContain(options.schema)
    expect(await schemasNamed(options.schema)).toEqual([])

    await T.run((await T.open(options)).append(T.create("a")))
    expect(await T.recordsOf(await T.open({ ...options, create: false }), "a")).toEqual(["1"])
  })

  it("refuses a newer format by name, and leaves it untouched", async () => {
    const options = fresh()
    await T.open(options)
    await T.query(postgres.url, `UPDATE ${options.schema}.runfold_format SET version = 2`)
    expect(await T.refusalOf(options)).toMatchObject({ _tag: "UnsupportedFormat", found: 2, supported: 1 })
    expect(await T.query(postgres.url, `SELECT * FROM ${options.schema}.runfold_format`)).toEqual([{ version: 2 }])
  })

  it("keeps stores apart by schema, whatever its name holds", async () => {
    const schemas = ["public", "Runs", "runs", `a"; DROP TABLE b; -- ' \\ $$ $1 é`]
    const stores = await Promise.all(schemas.map((schema) => T.open({ url: postgres.url, schema })))
    await T.all(stores.map((store, index) => store.append(T.create("a", { dueAt: 0 }, [`${index}`]))))
    for (const [index, store] of stores.entries()) {
      expect(await T.recordsOf(store, "a")).toEqual([`${index}`])
      expect(await T.run(store.claim({ now: 1, until: 2, routes: ["any"], limit: 9 }))).toHaveLength(1)
      expect(await schemasNamed(schemas[index])).toHaveLength(1)
    }
  })

  it("needs only a schema that it may create tables in", async () => {
    const schema = T.uniqueName()
    const url = await T.urlOfRole(postgres.url, (role) => `CREATE SCHEMA ${schema} AUTHORIZATION ${role}`)
    expect(await T.run((await T.open({ url, schema })).append(T.create("a")))).toBe(1)
    expect((await T.refusalOf({ url, schema: T.uniqueName() })).message).toContain("permission denied for database")
  })

  it.each([
    ["SELECT", "Left"],
    ["SELECT, INSERT, UPDATE, DELETE", "Right"]
  ])("opens a store that exists with only %s on its tables", async (rights, outcome) => {
    const { schema, ...admin } = fresh()
    await T.run((await T.open({ ...admin, schema })).append(T.create("a")))
    const url = await T.urlOfRole(
      postgres.url,
      (role) =>
        `GRANT USAGE ON SCHEMA ${schema} TO ${role}; GRANT ${rights} ON ALL TABLES IN SCHEMA ${schema} TO ${role}`
    )
    const store = await T.open({ url, schema })
    expect(await T.recordsOf(store, "a")).toEqual(["1"])
    expect((await T.run(Effect.either(store.append(T.create("b")))))._tag).toBe(outcome)
  })

  it("refuses a database that cannot hold all of Unicode", async () => {
    const url = new URL(postgres.url)
    const name = (url.pathname = T.uniqueName())
    await T.query(postgres.url, `CREATE DATABASE ${name} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`)
    onTestFinished(async () => void (await T.query(postgres.url, `DROP DATABASE ${name} WITH (FORCE)`)))
    expect((await T.refusalOf({ url: url.href })).message).toContain("encoding UTF8, and this one has LATIN1")
  })

  it("takes a redacted URL, and one with the line break that a secrets file leaves", async () => {
    const store = await T.open({ ...fresh(), url: Redacted.make(` ${postgres.url}\r\n`) })
    expect(await T.run(store.append(T.create("a")))).toBe(1)
  })

  it.each([
    [{ schema: "" }, "schema name"],
    [{ schema: "é".repeat(32) }, "63 bytes"],
    [{ schema: "a\0" }, "schema name"],
    [{ maxConnections: 0 }, "maxConnections"],
    [{ timeout: "soon" }, "timeout"],
    [{ url: undefined }, "either a url or a client"]
  ])("refuses the option %j", async (option, words) => {
    const error = await T.refusalOf({ ...fresh(), ...option })
    expect(error).toMatchObject({ _tag: "InvalidInput", message: expect.stringContaining(words) })
  })

  it("provides the store and no SQL client", async () => {
    const { context } = await T.build(PostgresStore.layer(fresh()))
    expect([...context.unsafeMap.keys()]).toEqual([EventStore.key])
  })

  it("stores what was accepted before it closed, and then has no connection", async () => {
    const url = await postgres.createDatabase()
    const store = await T.open({ url })
    await store.within(store.watchDue(() => {}))
    const appended = Promise.all(T.range(20).map((index) => T.run(store.append(T.create(`s${index}`)))))
    await store.close()
    expect(await appended).toEqual(T.range(20).map(() => 1))
    expect((await T.failureOf(store.append(T.create("late"))))._tag).toBe("StoreUnavailable")
    expect((await T.failureOf(store.read("s0", { after: 0, limit: 1 })))._tag).toBe("StoreUnavailable")
    const sessions = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'runfold'"
    await T.until(async () => expect(await T.query(url, sessions)).toEqual([]))
  })

  describe("beside the application's client", () => {
    const application = async (url) => {
      const layer = PgClient.layer({ url: Redacted.make(url), transformResultNames: (name) => name.toUpperCase() })
      return Context.get((await T.build(layer)).context, PgClient.PgClient)
    }

    it.each(["client", "url"])("never joins its transaction, given a %s", async (given) => {
      const sql = await application(await postgres.createDatabase())
      const store = await T.open(given === "client" ? { client: sql } : fresh())
      await T.run(sql`CREATE TABLE orders (id int)`)
      const work = Effect.gen(function* () {
        yield* sql`INSERT INTO orders VALUES (1)`
        yield* store.append(T.create("kept", { dueAt: 0 }))
        yield* store.append(T.create("removed"))
        yield* store.remove({ streamId: "removed", incarnation: "first", version: 1 })
        yield* store.claim({ now: 1, until: 77, routes: ["any"], limit: 1 })
        return yield* Effect.fail("rolled back")
      })
      expect(await T.failureOf(sql.withTransaction(work))).toBe("rolled back")
      expect(await T.run(store.list({ kind: "run", limit: 9 }))).toMatchObject([{ streamId: "kept", dueAt: 77 }])
      await store.close()
      expect(await T.run(sql`SELECT * FROM orders`)).toEqual([])
    })

    it("hears hints", async () => {
      const options = fresh()
      const store = await T.open({ client: await application(options.url), schema: options.schema })
      const hints = []
      await store.within(store.watch("a", (version) => hints.push(version)))
      await T.until(() => expect(hints).toEqual([undefined]))
      await T.run((await T.open(options)).append(T.create("a")))
      await T.until(() => expect(hints).toEqual([undefined, 1]))
    })
  })

  describe("keeps the password out of its errors", () => {
    it.each([
      ["a wrong password", "postgres://runfold:hunter2@SERVER/postgres", "StoreUnavailable"],
      ["a password as a parameter", "postgres://runfold@SERVER/postgres?password=hunter2", "StoreUnavailable"],
      ["a bad port", "postgres://runfold:hunter2@127.0.0.1:port/postgres", "InvalidInput"],
      ["a bad escape", "postgres://runfold:hunter2%ff@SERVER/postgres", "InvalidInput"],
      ["a missing certificate", "postgres://runfold:hunter2@SERVER/postgres?sslrootcert=no.pem", "InvalidInput"],
      ["a slash in the password", "postgres://SERVER/hunter2@SERVER/postgres", "InvalidInput"],
      ["a question mark in the password", "postgres://SERVER?hunter2@SERVER/postgres", "InvalidInput"],
      ["a password like a port and a parameter", "postgres://SERVER?a=hunter2@SERVER/postgres", "InvalidInput"],
      ["a hash in the password", "postgres://SERVER#hunter2@SERVER/postgres", "InvalidInput"],
      ["keywords in place of a URL", "host=127.0.0.1 password=hunter2", "InvalidInput"]
    ])("for %s", async (_, url, tag) => {
      const error = await T.refusalOf({ url: url.replaceAll("SERVER", new URL(postgres.url).host) })
      expect(error._tag).toBe(tag)
      expect(inspect({ ...error, stack: error.stack }, { depth: null, showHidden: true })).not.toContain("hunter2")
    })
  })
})
