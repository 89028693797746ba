/** Appends that arrive together, or while others are being written, share one statement and one flush. */
import {
  AppendConflict,
  type AppendRequest,
  type EventStoreService,
  GroupCommit,
  type StoreUnavailable
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { type Database, unavailable } from "./Database.ts"
import { LOCK_TIMEOUT_SECONDS } from "./Routines.ts"
import type { Row } from "./Tables.ts"

/** One group can be prepared and sent while another is flushed. More would only make them smaller. */
const GROUPS_IN_FLIGHT = 2

/** Locked appends share their tries, so this is also the longest that one stuck stream delays a briefly locked one. */
const MAX_RETRY_MS = 50

/** `due` says that the append left its stream claimable. */
export type OnCommit = (request: AppendRequest, version: number, due: boolean) => void

export interface AppendOptions {
  /** Quoted. */
  readonly schema: string
  readonly onCommit: OnCommit
  /** Whether other work can go on while one connection waits for a lock. */
  readonly hasSpareConnection: boolean
}

/** The arguments of `runfold_append`. A record has no line break, so records travel as lines, with no escaping. */
const argumentsOf = (group: ReadonlyArray<AppendRequest>): [string, string] => {
  let total = 0
  const appends = group.map(({ streamId, incarnation, expect, records, patch, now }, item) => {
    const skip = total
    total += records.length
    const version = expect._tag === "Exact" ? expect.version : undefined
    const fields = expect._tag === "New" ? expect.header : patch
    return { item, id: streamId, incarnation, expect: expect._tag, version, now, skip, count: records.length, fields }
  })
  return [JSON.stringify(appends), group.flatMap(({ records }) => records).join("\n")]
}

/**
 * Locks the streams `$3` without waiting. Appends to those that another transaction holds lose their id, and so match no
 * stream. Every row, of which there is at least one, ends with the ids of those streams.
 */
const appendSkippingLocked = (schema: string): string => `
  WITH locked AS MATERIALIZED (
    SELECT ARRAY(
      SELECT stream_id FROM ${schema}.runfold_streams WHERE stream_id = ANY ($3)
      EXCEPT (SELECT * FROM (
        SELECT stream_id FROM ${schema}.runfold_streams WHERE stream_id = ANY ($3) FOR NO KEY UPDATE SKIP LOCKED
      ) free)
    ) AS ids
  )
  SELECT item, reached, due, ids FROM locked LEFT JOIN ${schema}.runfold_append(
    CASE WHEN ids = '{}' THEN $1::jsonb ELSE (
      SELECT jsonb_agg(CASE WHEN a ->> 'id' = ANY (ids) THEN a - 'id' - 'expect' ELSE a END)
      FROM jsonb_array_elements($1::jsonb) a
    ) END, $2
  ) ON true`

/** Closing the scope waits for the appends that were accepted. */
export const makeAppend = (
  { query, subject }: Database,
  { schema, onCommit, hasSpareConnection }: AppendOptions
): Effect.Effect<EventStoreService["append"], never, Scope.Scope> =>
  Effect.suspend(() => {
    const waiting = `SELECT item, reached, due FROM ${schema}.runfold_append($1, $2)`
    const skipping = appendSkippingLocked(schema)
    let mayWait = hasSpareConnection

    // A group for one stream has no neighbour to hold up, so it takes the cheaper statement, which queues for the lock.
    // Only one at a time does, or two locked streams would stop all appends.
    const send = (group: ReadonlyArray<AppendRequest>) => {
      const ids = [...new Set(group.map(({ streamId }) => streamId))]
      const values = argumentsOf(group)
      if (ids.length > 1 || !mayWait) return query(skipping, [...values, ids])
      mayWait = false
      return Effect.ensuring(
        query(waiting, values),
        Effect.sync(() => (mayWait = true))
      )
    }

    const outcomesOf = (group: ReadonlyArray<AppendRequest>, rows: ReadonlyArray<Row>) => {
      const landed = new Map(rows.flatMap((row) => (row[0] === null ? [] : [[Number(row[0]), row]])))
      const locked = new Set(rows[0]?.[3] as ReadonlyArray<string> | undefined)
      return group.map((request, item): GroupCommit.Outcome<number, AppendConflict> => {
        const { streamId } = request
        const row = landed.get(item)
        if (row === undefined) return locked.has(streamId) ? "locked" : Exit.fail(new AppendConflict({ streamId }))
        onCommit(request, Number(row[1]), row[2] === true)
        return Exit.succeed(Number(row[1]))
      })
    }

    return GroupCommit.make<AppendRequest, number, AppendConflict | StoreUnavailable>({
      commit: (group) => Effect.map(send(group), (rows) => outcomesOf(group, rows)),
      sizeOf: ({ records }) => records.reduce((sum, record) => sum + record.length, 0),
      concurrency: GROUPS_IN_FLIGHT,
      retryDelay: (waitedMs) =>
        waitedMs < LOCK_TIMEOUT_SECONDS * 1000
          ? Either.right(Math.min(1 + waitedMs / 4, MAX_RETRY_MS))
          : Either.left(
              unavailable(subject, new Error(`another transaction has locked the stream for ${LOCK_TIMEOUT_SECONDS} s`))
            ),
      closedError: () => unavailable(subject, new Error("it has been closed"))
    })
  })
