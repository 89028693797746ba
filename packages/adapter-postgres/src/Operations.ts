/** The operations that are one statement each. `append` is in `Append.ts`. */
import { AppendConflict, type EventStoreService, StoreCorrupt } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Database } from "./Database.ts"
import { listQuery } from "./Listing.ts"
import { HEADER_COLUMNS, headerOf } from "./Tables.ts"

/** `schema` is quoted. */
export const operations = (
  { query, subject }: Database,
  schema: string
): Pick<EventStoreService, "read" | "list" | "claim" | "remove"> => {
  const read = `SELECT ${HEADER_COLUMNS}, lines FROM (SELECT (header).*, lines FROM ${schema}.runfold_read($1, $2, $3)) r`
  const claim = `SELECT ${HEADER_COLUMNS} FROM ${schema}.runfold_claim($1, $2, $3, $4, $5, $6)`
  const remove = `SELECT ${schema}.runfold_remove($1, $2, $3)`
  return {
    read: (streamId, { after, limit }) =>
      Effect.flatMap(query(read, [streamId, after, limit]), ([row]) => {
        if (row === undefined) return Effect.succeedNone
        const header = headerOf(row)
        const lines = row.at(-1) as string | null
        if (lines === null && limit > 0 && after < header.version) {
          const position = after + 1
          const message = `Record ${position} of stream ${JSON.stringify(streamId)} is missing from ${subject}`
          return Effect.fail(new StoreCorrupt({ streamId, position, message }))
        }
        return Effect.succeed(Option.some({ header, records: lines?.split("\n") ?? [] }))
      }),

    list: (filter) => {
      if (filter.status?.length === 0) return Effect.succeed([])
      const { text, values } = listQuery(schema, filter)
      return Effect.map(query(text, values), (rows) => rows.map(headerOf))
    },

    claim: ({ now, until, routes, name, exceptNames = [], limit }) =>
      Effect.map(query(claim, [now, until, routes, name ?? null, exceptNames, limit]), (rows) => rows.map(headerOf)),

    remove: ({ streamId, incarnation, version }) =>
      Effect.flatMap(query(remove, [streamId, incarnation, version]), ([row]) =>
        row?.[0] === true ? Effect.void : Effect.fail(new AppendConflict({ streamId }))
      )
  }
}
