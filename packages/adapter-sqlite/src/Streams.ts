/** `append` and `read`. A write finds its conflict before it changes anything, so it needs no savepoint. */
import { type AppendRequest, Headers, type ReadOptions, StoreCorrupt, type StreamPage } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Connection, Statements } from "./Connection.ts"
import { addRecords, checksum, insertRecords, type RecordRow } from "./Records.ts"
import { findStream, findStreams, type HeaderChange, lastKey, saveHeaders, type StoredStream } from "./Rows.ts"

type Versions = Statements<ReadonlyArray<number | undefined>>

/**
 * Applies the requests in order, with one read and a few writes however many there are. Yields each one's new version, or
 * nothing for a conflict. Needs the write lock.
 */
export const appendAll: (db: Connection, requests: ReadonlyArray<AppendRequest>) => Versions = Effect.fnUntraced(
  function* (db, requests) {
    const streams = new Map<string, HeaderChange>()
    const ids = requests.map(({ streamId }) => streamId)
    for (const { key, header } of yield* findStreams(db, ids)) {
      streams.set(header.streamId, { key, before: header, after: header })
    }
    let newest = requests.some(({ expect }) => expect._tag === "New") ? yield* lastKey(db) : 0
    const rows: Array<RecordRow> = []
    const versions = requests.map((request) => {
      const stream = streams.get(request.streamId)
      const after = Headers.afterAppend(stream?.after, request)
      if (after === undefined) return undefined
      const key = stream?.key ?? ++newest
      streams.set(request.streamId, { key, before: stream?.before, after })
      addRecords(rows, key, stream?.after.version ?? 0, request.records)
      return after.version
    })
    yield* saveHeaders(db, streams.values())
    yield* insertRecords(rows, db.run)
    return versions
  }
)

/** Bounds the memory of a page, and how long it holds the event loop. A page has one record however large. */
const MAX_PAGE_BYTES = 8 * 1024 * 1024

const RANGE = "FROM records WHERE stream = ? AND position > ? AND position <= ?"
const SIZE = `SELECT total(octet_length(record)) ${RANGE}`
const RECORDS = `SELECT checksum, record ${RANGE} ORDER BY position`

const countThatFits = (db: Connection, key: number, after: number, count: number): Statements<number> =>
  count === 1
    ? Effect.succeed(1)
    : Effect.flatMap(db.rows<[number]>(SIZE, [key, after, after + count]), ([[bytes] = [0]]) =>
        bytes <= MAX_PAGE_BYTES ? Effect.succeed(count) : countThatFits(db, key, after, Math.floor(count / 2))
      )

const readRecords = (
  db: Connection,
  { key, header }: StoredStream,
  { after, limit }: ReadOptions
): Statements<Array<string>> =>
  Effect.gen(function* () {
    const wanted = Math.min(limit, header.version - after)
    if (wanted <= 0) return []
    const count = yield* countThatFits(db, key, after, wanted)
    const rows = yield* db.rows<[number, unknown]>(RECORDS, [key, after, after + count])
    const records: Array<string> = []
    for (let position = after + 1; records.length < count; position++) {
      const [sum, record] = rows[records.length] ?? []
      if (typeof record !== "string" || sum !== checksum(record, position)) {
        const { streamId } = header
        const message = `${db.subject} is damaged: record ${position} of stream ${JSON.stringify(streamId)} is missing or changed`
        return yield* new StoreCorrupt({ message, streamId, position })
      }
      records.push(record)
    }
    return records
  })

export const read = (db: Connection, streamId: string, options: ReadOptions): Statements<Option.Option<StreamPage>> => {
  const page = Effect.flatMap(findStream(db, streamId), (stored) =>
    stored === undefined
      ? Effect.succeedNone
      : Effect.map(readRecords(db, stored, options), (records) => Option.some({ header: stored.header, records }))
  )
  return options.limit === 0 ? page : db.transaction("DEFERRED", page)
}
