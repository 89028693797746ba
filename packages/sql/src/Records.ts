/**
 * The table in the application's database that says, for each step's key, whether its writes are committed. It is a
 * stored format. A row is in one of these states:
 *
 * - `open`: a transaction is running the body. No other transaction sees this.
 * - `done`: the writes are committed, and `result` is what the body gave.
 * - `failed`: nothing is written, and no attempt that began before `position` may write any more.
 * - `void`: nothing is written, and the run has undone the step, so no attempt may.
 */
import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Json } from "@runfold/core"
import * as Effect from "effect/Effect"

export const TABLE = "runfold_sql_steps"

/** The constraint is there for its index, which pruning pages through. */
export const CREATE_TABLE = `CREATE TABLE IF NOT EXISTS ${TABLE} (
  key text PRIMARY KEY,
  run_id text NOT NULL,
  step_id text,
  position bigint NOT NULL,
  state text NOT NULL,
  result text,
  recorded_at bigint NOT NULL,
  UNIQUE (run_id, position, key)
)`

/** One attempt's claim to a key. */
export interface Claim {
  readonly key: string
  readonly runId: string
  /** `null` for a compensation. */
  readonly stepId: string | null
  readonly position: number
}

/** `Marked`: the row now has the state that was asked for. `Closed`: this attempt is too late to write. */
export type Mark = { readonly _tag: "Marked" | "Closed" } | { readonly _tag: "Done"; readonly result: Json }

/** Gives the key's row this state, unless its outcome is settled. It waits for any transaction that has the row open. */
export const mark = (
  sql: SqlClient,
  { key, runId, stepId, position }: Claim,
  state: "open" | "failed" | "void"
): Effect.Effect<Mark, SqlError> =>
  Effect.gen(function* () {
    const now = yield* Effect.clockWith((clock) => clock.currentTimeMillis)
    const marked = yield* sql`
      INSERT INTO ${sql(TABLE)} AS old (key, run_id, step_id, position, state, recorded_at)
      VALUES (${key}, ${runId}, ${stepId}, ${position}, ${state}, ${now})
      ON CONFLICT (key) DO UPDATE
      SET position = excluded.position, state = excluded.state, recorded_at = excluded.recorded_at
      WHERE old.state = 'failed' AND (old.position <= excluded.position OR excluded.state = 'void')
      RETURNING key`
    if (marked.length > 0) return { _tag: "Marked" }
    const [done] = yield* sql<{
      result: string
    }>`SELECT result FROM ${sql(TABLE)} WHERE key = ${key} AND state = 'done'`
    return done ? { _tag: "Done", result: JSON.parse(done.result) as Json } : { _tag: "Closed" }
  })

/** Answers `false` if the row is not open, which means that the transaction that opened it is gone. */
export const complete = (sql: SqlClient, { key }: Claim, result: Json): Effect.Effect<boolean, SqlError> =>
  Effect.map(
    sql`UPDATE ${sql(TABLE)} SET state = 'done', result = ${JSON.stringify(result)}
        WHERE key = ${key} AND state = 'open' RETURNING key`,
    (rows) => rows.length > 0
  )

export type Row = Claim

/** Up to `limit` rows from before a time, by run and then position. */
export const olderThan = (
  sql: SqlClient,
  before: number,
  after: Row | undefined,
  limit: number
): Effect.Effect<ReadonlyArray<Row>, SqlError> =>
  Effect.map(
    sql<Row>`
      SELECT key, run_id AS "runId", step_id AS "stepId", position FROM ${sql(TABLE)}
      WHERE (run_id, position, key) > (${after?.runId ?? ""}, ${after?.position ?? 0}, ${after?.key ?? ""})
        AND recorded_at < ${before}
      ORDER BY run_id, position, key LIMIT ${limit}`,
    // PostgreSQL's client gives a bigint as text.
    (rows) => rows.map((row) => ({ ...row, position: Number(row.position) }))
  )

/** Leaves a row that was written again since `before`. Answers with how many it deleted. */
export const remove = (sql: SqlClient, keys: ReadonlyArray<string>, before: number): Effect.Effect<number, SqlError> =>
  Effect.map(
    sql`DELETE FROM ${sql(TABLE)} WHERE ${sql.in("key", keys)} AND recorded_at < ${before} RETURNING key`,
    (rows) => rows.length
  )
