import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import { SqlClient } from "@effect/sql/SqlClient"
import { EventStore } from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { checkSqliteVersion } from "../src/Settings.ts"
import { SqliteStore } from "../src/index.ts"
import { create, recordsOf } from "./Requests.ts"
import { newFile, observed, observedWith, openingError, outsider, tamper, withStore } from "./Support.ts"

it("makes missing folders, and leaves only the database and its reserve once it is closed", async () => {
  const filename = newFile("a b/\u00e9/runs?x=1.db")
  await withStore({ filename }, (store) => create(store, "a"))
  expect(readdirSync(dirname(filename))).toEqual(["runs?x=1.db", "runs?x=1.db-reserve"])
})

it("uses WAL, syncs each commit, and never waits inside SQLite", async () => {
  const settings = Effect.flatMap(observed, ({ query }) =>
    Effect.forEach(["journal_mode", "synchronous", "busy_timeout"], (name) => query(`PRAGMA ${name}`))
  )
  expect((await Effect.runPromise(Effect.scoped(settings))).flat(2)).toEqual(["wal", 2, 0])
})

it("without fsync, still has macOS flush its checkpoints to the drive", async () => {
  const settings = Effect.flatMap(observedWith({ fsync: false }), ({ query }) =>
    Effect.forEach(["synchronous", "fullfsync"], (name) => query(`PRAGMA ${name}`))
  )
  expect((await Effect.runPromise(Effect.scoped(settings))).flat(2)).toEqual([1, 1])
})

it.each([
  ["3.9.0", "Left"],
  ["3.51.2", "Left"],
  ["3.51.3", "Right"],
  ["3.100.0", "Right"]
])("tells whether SQLite %s can share a WAL safely", (version, verdict) => {
  const connection = { subject: "SQLite store", rows: () => Effect.succeed([[version]]) }
  expect(Effect.runSync(Effect.either(checkSqliteVersion(connection)))._tag).toBe(verdict)
})

it("with create: false opens a store that exists, and makes none", async () => {
  const filename = newFile("folder/runs.db")
  const missing = { _tag: "StoreUnavailable", message: `SQLite store ${filename} does not exist` }
  expect(await openingError({ filename, create: false })).toMatchObject(missing)
  expect(existsSync(dirname(filename))).toBe(false)

  await withStore({ filename }, (store) => create(store, "a"))
  expect(await withStore({ filename, create: false }, (store) => recordsOf(store, "a"))).toEqual(["1"])

  writeFileSync(filename, "")
  expect(await openingError({ filename, create: false })).toMatchObject(missing)
  expect(readFileSync(filename)).toHaveLength(0)
})

it("keeps nothing in :memory:", async () => {
  const options = { filename: ":memory:" }
  expect(await withStore(options, (store) => create(store, "a"))).toBe(1)
  expect(await withStore(options, (store) => recordsOf(store, "a"))).toBeUndefined()
})

it("says why a path cannot hold a store", async () => {
  const file = newFile()
  writeFileSync(file, "")
  for (const [filename, reason] of [
    ["", "is a folder"],
    [dirname(file), "is a folder"],
    [join(file, "runs.db"), "not a directory"]
  ]) {
    expect(await openingError({ filename })).toMatchObject({
      _tag: "StoreUnavailable",
      message: expect.stringContaining(reason)
    })
  }
})

it.each([
  [{ filename: undefined }, "filename"],
  [{ filename: ":memory:", lockTimeout: "soon" }, "lockTimeout"]
])("refuses the options %o by name", async (options, name) => {
  expect(await openingError(options)).toMatchObject({ _tag: "InvalidInput", message: expect.stringContaining(name) })
})

const refusesUntouched = async (filename, error) => {
  const [before, names] = [readFileSync(filename), readdirSync(dirname(filename))]
  expect(await openingError({ filename })).toMatchObject(error)
  expect(readFileSync(filename).equals(before)).toBe(true)
  expect(readdirSync(dirname(filename))).toEqual(names)
}

it("refuses a newer format, untouched", async () => {
  const filename = newFile()
  await withStore({ filename }, (store) => create(store, "a"))
  tamper(filename, "PRAGMA journal_mode = DELETE; PRAGMA user_version = 2")
  await refusesUntouched(filename, {
    _tag: "UnsupportedFormat",
    subject: `SQLite store ${filename}`,
    found: 2,
    supported: 1
  })
})

it("refuses another application's database, untouched", async () => {
  const filename = newFile()
  tamper(filename, "CREATE TABLE customers (name TEXT)")
  await refusesUntouched(filename, { _tag: "StoreCorrupt", message: expect.stringContaining("another application's") })
})

it("refuses a file that is no database, untouched", async () => {
  const filename = newFile()
  writeFileSync(filename, "name: not a database\n".repeat(20))
  await refusesUntouched(filename, { _tag: "StoreCorrupt", message: expect.stringContaining(filename) })
})

it("provides no SqlClient", async () => {
  const context = await Effect.runPromise(Effect.scoped(Layer.build(SqliteStore.layer({ filename: newFile() }))))
  expect(Context.getOption(context, SqlClient)._tag).toBe("None")
  expect(Context.getOption(context, SqliteClient.SqliteClient)._tag).toBe("None")
})

it("stays out of the application's transaction, even if it is built inside it", async () => {
  const [filename, application] = [newFile(), newFile("application.db")]
  const program = Effect.gen(function* () {
    const sql = yield* SqlClient
    yield* sql`CREATE TABLE orders (id TEXT)`
    const rolledBack = Effect.gen(function* () {
      yield* sql`INSERT INTO orders VALUES ('a')`
      yield* create(yield* EventStore, "a")
      return yield* Effect.fail("changed my mind")
    })
    return yield* Effect.flip(sql.withTransaction(Effect.provide(rolledBack, SqliteStore.layer({ filename }))))
  })
  expect(await Effect.runPromise(Effect.provide(program, SqliteClient.layer({ filename: application })))).toBe(
    "changed my mind"
  )
  expect(await withStore({ filename }, (store) => recordsOf(store, "a"))).toEqual(["1"])
  const db = outsider(application)
  expect(db.prepare("SELECT name FROM sqlite_schema").pluck().all()).toEqual(["orders"])
  expect(db.prepare("SELECT * FROM orders").all()).toEqual([])
})

it("answers StoreUnavailable once it is closed", async () => {
  const store = await withStore({ filename: newFile() }, (store) => Effect.as(create(store, "a"), store))
  for (const operation of [create(store, "b"), recordsOf(store, "a"), store.list({ kind: "run", limit: 1 })]) {
    expect(await Effect.runPromise(Effect.flip(operation))).toMatchObject({ _tag: "StoreUnavailable" })
  }
})
