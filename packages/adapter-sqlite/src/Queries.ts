/**
 * `list` and `claim`, at a cost that depends on the answer and not on how many other streams there are. Each takes the
 * first few streams from every index range that can match, and merges them.
 */
import type { ClaimRequest, StreamFilter, StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Connection, Statements } from "./Connection.ts"
import { COLUMNS, isBackdated, saveHeaders, selectStreams, shelfMayMatch, type StoredStream } from "./Rows.ts"

/** SQLite plans a statement anew whenever a bare `LIMIT ?` is bound. */
const LIMIT = "LIMIT CAST(@limit AS INTEGER)"

/** The values of an index's next column, by one seek for each. */
const distinct = (db: Connection, index: string, column: string, where: string, parameters: object) => {
  const first = `SELECT min(${column}) FROM streams INDEXED BY ${index} WHERE ${where}`
  const sql = `
    WITH RECURSIVE found (value) AS (
      SELECT (${first})
      UNION ALL SELECT (${first} AND ${column} > found.value) FROM found WHERE value IS NOT NULL
    )
    SELECT value FROM found WHERE value IS NOT NULL`
  return Effect.map(db.rows<[string]>(sql, [parameters]), (rows) => rows.flat())
}

const DUE = "streams INDEXED BY streams_by_due"
const FIRST_NAME = `SELECT min(name) FROM ${DUE} WHERE claimable_at IS NOT NULL`

/** A lane is one of `@routes` with one name that has claimable streams on it. Skipping a whole name then costs one seek. */
const LANES = `
  WITH RECURSIVE lanes (lane_route, lane_name) AS (
    SELECT given.value, (${FIRST_NAME} AND route = given.value) FROM json_each(@routes) AS given
    UNION ALL SELECT lane_route, (${FIRST_NAME} AND route = lane_route AND name > lane_name)
    FROM lanes WHERE lane_name IS NOT NULL
  )`
const IN_LANE = "route = lane_route AND name = lane_name"

const CLAIMABLE = `${LANES}
  SELECT ${COLUMNS} FROM lanes CROSS JOIN streams AS s
  WHERE lane_name = coalesce(@name, lane_name) AND lane_name NOT IN (SELECT value FROM json_each(@exceptNames))
    AND s.key IN (SELECT key FROM ${DUE} WHERE ${IN_LANE} AND claimable_at <= @now ORDER BY claimable_at ${LIMIT})
  ORDER BY s.claimable_at ${LIMIT}`

export const claimable = (db: Connection, request: ClaimRequest): Statements<ReadonlyArray<StoredStream>> =>
  selectStreams(db, CLAIMABLE, [
    {
      routes: JSON.stringify([...new Set(request.routes)]),
      name: request.name ?? null,
      exceptNames: JSON.stringify(request.exceptNames ?? []),
      now: request.now,
      limit: request.limit
    }
  ])

/** Needs the write lock. */
export const claim = (db: Connection, request: ClaimRequest): Statements<ReadonlyArray<StreamHeader>> =>
  Effect.flatMap(claimable(db, request), (found) => {
    const changes = found.map(({ key, header }) => ({
      key,
      before: header,
      after: { ...header, dueAt: request.until }
    }))
    return Effect.as(
      saveHeaders(db, changes),
      changes.map(({ after }) => after)
    )
  })

/** No UTF-8 text has the byte `ff`, so the bound lies above every id with the prefix. */
const HAS_PREFIX = "id >= @idPrefix AND id < @idPrefix || x'ff'"

/** A prefix that more streams have is quicker to find in list order. */
const RARE_PREFIX = 2000

const COUNT_PREFIX = `
  SELECT count(*) FROM (SELECT 1 FROM streams INDEXED BY streams_by_id WHERE ${HAS_PREFIX} LIMIT ${RARE_PREFIX + 1})`

const AFTER = "(created_at, id) < (@afterTime, @afterId)"
const NEWEST = `ORDER BY created_at DESC, id DESC ${LIMIT}`

/** A filter's fields as SQL conditions, all but `after`. */
const conditionsOf = (filter: StreamFilter): string =>
  [
    "kind = @kind",
    filter.name !== undefined && "name = @name",
    filter.status !== undefined && "status IN (SELECT value FROM json_each(@status))",
    filter.parent !== undefined && (filter.parent === null ? "parent IS NULL" : "parent = @parent"),
    filter.root !== undefined && "root = @root",
    filter.open !== undefined && "open = @open",
    filter.idPrefix !== undefined && HAS_PREFIX,
    filter.updatedBefore !== undefined && "updated_at < @updatedBefore",
    filter.dueBy !== undefined && "claimable_at <= @dueBy"
  ]
    .filter((condition) => condition !== false)
    .join(" AND ")

/** Later than any time, and one that JSON can hold. */
const END_OF_TIME = Number.MAX_SAFE_INTEGER + 1

export const list = (db: Connection, filter: StreamFilter): Statements<ReadonlyArray<StreamHeader>> =>
  Effect.gen(function* () {
    const conditions = conditionsOf(filter)
    const { createdAt: afterTime, streamId: afterId } = filter.after ?? { createdAt: END_OF_TIME, streamId: "" }
    const named = { ...filter, open: Number(filter.open), status: JSON.stringify(filter.status), afterTime, afterId }
    const keysIn = (index: string, where: string) =>
      `SELECT key FROM streams INDEXED BY ${index} WHERE ${where} AND ${conditions} ${NEWEST}`
    const select = (sql: string, more?: object) =>
      Effect.map(selectStreams(db, `${sql} ${NEWEST}`, [{ ...named, ...more }]), (all) =>
        all.map(({ header }) => header)
      )
    const withKeys = (keys: string) => select(`SELECT ${COLUMNS} FROM streams AS s WHERE s.key IN (${keys})`)

    if (typeof filter.parent === "string") return yield* withKeys(keysIn("streams_by_parent", AFTER))

    if (filter.root !== undefined) {
      const top = keysIn("streams_by_id", `id = @root AND ${AFTER}`)
      const rest = keysIn("streams_by_root", `root <> id AND ${AFTER}`)
      return yield* withKeys(`SELECT key FROM (${top}) UNION ALL SELECT key FROM (${rest})`)
    }

    if (filter.dueBy !== undefined) {
      const routes = yield* distinct(db, "streams_by_due", "route", "claimable_at IS NOT NULL", {})
      const keys = keysIn("streams_by_due", `${IN_LANE} AND ${AFTER}`)
      const sql = `${LANES} SELECT ${COLUMNS} FROM lanes CROSS JOIN streams AS s WHERE s.key IN (${keys})`
      return yield* select(sql, { routes: JSON.stringify(routes) })
    }

    if (filter.idPrefix !== undefined) {
      const [[count] = [0]] = yield* db.rows<[number]>(COUNT_PREFIX, [named])
      if (count <= RARE_PREFIX) return yield* withKeys(keysIn("streams_by_id", AFTER))
    }

    const [index, where] =
      filter.name === undefined
        ? ["streams_by_shelf", "kind = @kind"]
        : ["streams_by_name", "kind = @kind AND name = @name"]
    const ranges = (yield* distinct(db, index, "shelf", where, named))
      .filter((shelf) => shelfMayMatch(shelf, filter))
      .map((shelf) => {
        // Unless it is backdated, a stream that was updated before a time was also created before it.
        const before = isBackdated(shelf) ? undefined : filter.updatedBefore
        return before !== undefined && before <= afterTime ? [shelf, before, ""] : [shelf, afterTime, afterId]
      })
    const sql = `
      WITH ranges (on_shelf, before_time, before_id) AS MATERIALIZED (
        SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(@ranges)
      )
      SELECT ${COLUMNS} FROM ranges CROSS JOIN streams AS s
      WHERE s.key IN (${keysIn(index, "shelf = on_shelf AND (created_at, id) < (before_time, before_id)")})`
    return yield* select(sql, { ranges: JSON.stringify(ranges) })
  })
