import { EventStore } from "@runfold/core"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import * as Database from "../src/Database.ts"
import { SqliteStore } from "../src/index.ts"
import { serviceOn } from "../src/Service.ts"

/** A path in a folder that is deleted after the test. */
export const newFile = (name = "runs.db") => {
  const folder = mkdtempSync(join(tmpdir(), "runfold-sqlite-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return join(folder, name)
}

export const withStore = (options, use) =>
  Effect.runPromise(Effect.provide(Effect.flatMap(EventStore, use), SqliteStore.layer(options)))

export const openingError = (options) =>
  Effect.runPromise(Effect.flip(Effect.scoped(Layer.build(SqliteStore.layer(options)))))

/** A connection that is not the store's, as another process or a person with a shell has. */
export const outsider = (filename) => {
  const db = new Sqlite(filename)
  onTestFinished(() => void db.close())
  return db
}

export const tamper = (filename, sql) => new Sqlite(filename).exec(sql).close()

/** The store on a new file, with its connection and a log of the statements that it runs. */
export const observedWith = ({ fsync }) =>
  Effect.gen(function* () {
    const filename = newFile()
    const real = yield* Database.open({ filename, create: true, fsync, lockTimeoutMs: 60_000 })
    const log = []
    const logged = (method) => (sql, parameters) =>
      Effect.suspend(() => {
        log.push({ sql, parameters })
        return method(sql, parameters)
      })
    const transaction = (mode, work) =>
      Effect.tap(real.transaction(mode, work), () => log.push({ sql: `${mode} COMMIT` }))
    const store = yield* serviceOn({ ...real, rows: logged(real.rows), run: logged(real.run), transaction })
    return {
      filename,
      store,
      log,
      query: (sql) => real.whenUnlocked(() => real.read(real.rows(sql)))
    }
  })

export const observed = observedWith({ fsync: true })

export const eventLoopRound = Effect.promise(() => new Promise((resolve) => setTimeout(resolve)))
