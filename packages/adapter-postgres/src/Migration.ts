/** Finds the store in its schema, or creates it. A store that exists is only read, so its users need no right to DDL. */
import { StoreCorrupt, type StoreError, StoreUnavailable, UnsupportedFormat } from "@runfold/core"
import * as Effect from "effect/Effect"
import pg from "pg"
import type { Database } from "./Database.ts"
import { createRoutines } from "./Routines.ts"
import { createTables, FORMAT } from "./Tables.ts"

const storeExists = (name: string): string =>
  `EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = ${pg.escapeLiteral(name)} AND tablename = 'runfold_format')`

/**
 * Workers that start together queue at the lock, and all but the first find the work done. The script is sent whole and
 * is one transaction, so a worker that stalls or dies leaves neither the lock held nor half a store.
 */
const creation = (name: string): string => {
  const schema = pg.escapeIdentifier(name)
  const block = `
    BEGIN
      IF ${storeExists(name)} THEN RETURN; END IF;
      -- IF NOT EXISTS would need the right to create schemas even when this one exists.
      IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = ${pg.escapeLiteral(name)}) THEN
        CREATE SCHEMA ${schema};
      END IF;
      ${createTables(schema)}
      ${createRoutines(schema)}
    END`
  return `
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SELECT pg_advisory_xact_lock(hashtext('runfold'), hashtext(${pg.escapeLiteral(name)}));
    DO ${pg.escapeLiteral(block)}`
}

export const migrate = (database: Database, name: string, create: boolean): Effect.Effect<void, StoreError> =>
  Effect.gen(function* () {
    const { subject } = database
    const [[exists, encoding] = []] = yield* database.query(
      `SELECT ${storeExists(name)}, current_setting('server_encoding')`
    )
    if (encoding !== "UTF8") {
      const message = `${subject} needs a database with the encoding UTF8, and this one has ${String(encoding)}`
      return yield* new StoreUnavailable({ message })
    }
    if (!exists) {
      if (!create) return yield* new StoreUnavailable({ message: `${subject} does not exist` })
      yield* database.query(creation(name))
    }
    const [format] = yield* database.query(`SELECT version FROM ${pg.escapeIdentifier(name)}.runfold_format`)
    if (format === undefined) return yield* new StoreCorrupt({ message: `${subject} has no row in runfold_format` })
    const found = Number(format[0])
    return found > FORMAT ? yield* new UnsupportedFormat({ subject, found, supported: FORMAT }) : undefined
  })
