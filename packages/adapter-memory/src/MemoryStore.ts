/** A store that lasts as long as its process: for tests, and for work that need not survive a crash. */
import {
  AppendConflict,
  EventStore,
  type EventStoreService,
  Headers,
  type StreamHeader,
  withHints
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { HeaderIndex } from "./HeaderIndex.ts"

interface Stream {
  header: StreamHeader
  readonly records: Array<string>
}

/** Callers get copies, as from a database. */
const copy = (header: StreamHeader): StreamHeader => ({ ...header })

/** A new, empty store. Provide one to several engines, and they share it as processes share a database. */
export const make: Effect.Effect<EventStoreService> = Effect.sync(() => {
  const streams = new Map<string, Stream>()
  const index = new HeaderIndex((streamId) => streams.get(streamId)?.header)

  const put = (header: StreamHeader): Stream => {
    const existing = streams.get(header.streamId)
    const stream = existing ?? { header, records: [] }
    index.refile(stream, existing?.header, header)
    stream.header = header
    streams.set(header.streamId, stream)
    return stream
  }

  return withHints({
    append: (request) =>
      Effect.suspend(() => {
        const header = Headers.afterAppend(streams.get(request.streamId)?.header, request)
        if (header === undefined) return Effect.fail(new AppendConflict({ streamId: request.streamId }))
        const { records } = put(header)
        for (const record of request.records) records.push(record)
        return Effect.succeed(header.version)
      }),

    read: (streamId, { after, limit }) =>
      Effect.sync(() =>
        Option.map(Option.fromNullable(streams.get(streamId)), ({ header, records }) => ({
          header: copy(header),
          records: records.slice(after, after + limit)
        }))
      ),

    list: (filter) => Effect.sync(() => index.list(filter).map(copy)),

    claim: (request) =>
      Effect.sync(() =>
        index.claimable(request).map((header) => copy(put({ ...header, dueAt: request.until }).header))
      ),

    remove: ({ streamId, incarnation, version }) =>
      Effect.suspend(() => {
        const stream = streams.get(streamId)
        if (stream?.header.incarnation !== incarnation || stream.header.version !== version) {
          return Effect.fail(new AppendConflict({ streamId }))
        }
        index.refile(stream, stream.header, undefined)
        streams.delete(streamId)
        return Effect.void
      })
  })
})

/** Each time the layer is built, it is a new, empty store. */
export const layer = (): Layer.Layer<EventStore> => Layer.effect(EventStore, make)
