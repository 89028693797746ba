/** Reads a run's records as events. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { RunNotFound } from "../kernel/Errors.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import type { TailPage } from "../kernel/log/FoldedLog.ts"
import { IMPORTING, streamIdOf } from "../kernel/log/Index.ts"
import { decodeEvent, type RecordError } from "../kernel/log/Record.ts"
import { type EventStoreService, StoreCorrupt, type StoreError, type StreamHeader } from "./EventStore.ts"
import { readRange, type ReadRange } from "./Paging.ts"

export type LogError = RunNotFound | StoreError

/** Gives a range of a run's events to `onEvent`, and yields the header. */
export const readEvents = (
  store: EventStoreService,
  runId: string,
  range: ReadRange,
  onEvent: (event: RunEvent, record: string, header: StreamHeader) => void
): Effect.Effect<StreamHeader, LogError> => {
  const streamId = streamIdOf(runId)
  const read = readRange(store, streamId, range, (record, position, header): RecordError | undefined => {
    const event = decodeEvent(streamId, position, record)
    if (Either.isLeft(event)) return event.left
    if ((position === 1) !== (event.right._tag === "RunCreated")) {
      const message = `Record ${position} of stream ${JSON.stringify(streamId)} is out of place: ${event.right._tag}`
      return new StoreCorrupt({ streamId, position, message })
    }
    onEvent(event.right, record, header)
    return undefined
  })
  return Effect.flatMap(read, (header): Effect.Effect<StreamHeader, LogError> => {
    if (header?.status !== IMPORTING) return header ? Effect.succeed(header) : new RunNotFound({ runId })
    const message = `Run ${JSON.stringify(runId)} is only partly copied. If its import or fork was cut off, import it again or purge it`
    return new StoreCorrupt({ streamId, message })
  })
}

/** One page of a range, which the store bounds by its size in bytes. */
export const readPage = (
  store: EventStoreService,
  runId: string,
  range: ReadRange
): Effect.Effect<TailPage, LogError> =>
  Effect.suspend(() => {
    const entries: Array<TailPage["entries"][number]> = []
    const read = readEvents(store, runId, { ...range, onePage: true }, (event, record) =>
      entries.push({ event, record })
    )
    return Effect.map(read, (header) => ({ header, entries }))
  })
