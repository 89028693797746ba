/** Appends that arrive together, or while others are being written, share one statement and one flush. */
import { AppendConflict, type AppendRequest, type EventStoreService, type StoreUnavailable } from "@runfold/core"
import { type AppendDone, appendVia, interrupted } from "@runfold/core/internal"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { type Database, unavailable } from "./Database.ts"
import type { Row } from "./Tables.ts"

/** One batch can be prepared and sent while another is flushed. More would only make them smaller. */
const BATCHES_IN_FLIGHT = 2
const BATCH_APPENDS = 500
/** A batch takes no further append once its records are this long. */
const BATCH_CHARACTERS = 4 * 1024 * 1024

interface Waiting {
  readonly request: AppendRequest
  /** Absent once it has been called. */
  done: AppendDone | undefined
}

const answer = (waiting: Waiting, exit: Parameters<AppendDone>[0]): void => {
  const { done } = waiting
  waiting.done = undefined
  done?.(exit)
}

/** `due` says that the append left its stream claimable. */
export type OnCommit = (request: AppendRequest, version: number, due: boolean) => void

/** The arguments of `runfold_append`. A record has no line break, so records travel as lines, with no escaping. */
const argumentsOf = (batch: ReadonlyArray<Waiting>): [string, string] => {
  let total = 0
  const appends = batch.map(({ request: { streamId, incarnation, expect, records, patch, now } }, item) => {
    const skip = total
    total += records.length
    const version = expect._tag === "Exact" ? expect.version : undefined
    const fields = expect._tag === "New" ? expect.header : patch
    return { item, id: streamId, incarnation, expect: expect._tag, version, now, skip, count: records.length, fields }
  })
  return [JSON.stringify(appends), batch.flatMap(({ request }) => request.records).join("\n")]
}

/** Drops the appends that were stopped. */
const takeBatch = (queue: Array<Waiting>): Array<Waiting> => {
  const batch: Array<Waiting> = []
  let characters = 0
  let taken = 0
  for (const waiting of queue) {
    if (batch.length === BATCH_APPENDS || characters >= BATCH_CHARACTERS) break
    taken++
    if (waiting.done === undefined) continue
    batch.push(waiting)
    for (const record of waiting.request.records) characters += record.length
  }
  queue.splice(0, taken)
  return batch
}

/** `schema` is quoted. Closing the scope waits for the appends that were accepted. */
export const groupCommit = (
  database: Database,
  schema: string,
  onCommit: OnCommit
): Effect.Effect<EventStoreService["append"], never, Scope.Scope> =>
  Effect.suspend(() => {
    const text = `SELECT item, reached, due FROM ${schema}.runfold_append($1, $2)`
    const queue: Array<Waiting> = []
    let writers = 0
    let starting = false
    let closed = false
    const idle = Effect.unsafeMakeLatch(true)

    const settle = (batch: ReadonlyArray<Waiting>, rows: ReadonlyArray<Row>) => {
      const landed = new Map(rows.map((row) => [Number(row[0]), row]))
      batch.forEach((waiting, item) => {
        const { request } = waiting
        const row = landed.get(item)
        if (row === undefined) return answer(waiting, Exit.fail(new AppendConflict({ streamId: request.streamId })))
        onCommit(request, Number(row[1]), row[2] === true)
        answer(waiting, Exit.succeed(Number(row[1])))
      })
    }

    const write = () => {
      starting = false
      const batch = takeBatch(queue)
      const finish = (exit: Exit.Exit<ReadonlyArray<Row>, StoreUnavailable>) => {
        if (Exit.isSuccess(exit)) settle(batch, exit.value)
        else for (const waiting of batch) answer(waiting, Exit.failCause(exit.cause))
        writers--
        schedule()
      }
      const commit = Effect.suspend(() => database.query(text, argumentsOf(batch)))
      Effect.runFork(batch.length === 0 ? Effect.succeed([]) : commit).addObserver(finish)
      schedule()
    }

    const schedule = () => {
      if (queue.length === 0 && writers === 0) idle.unsafeOpen()
      if (queue.length === 0 || starting || writers === BATCHES_IN_FLIGHT) return
      starting = true
      writers++
      idle.unsafeClose()
      // After all that is ready has run, and has added its appends.
      setImmediate(write)
    }

    const append = appendVia((request, done) => {
      const waiting = { request, done }
      if (closed) answer(waiting, Exit.fail(unavailable(database.subject, new Error("it has been closed"))))
      else {
        queue.push(waiting)
        schedule()
      }
      return () => answer(waiting, interrupted)
    })

    const close = Effect.suspend(() => {
      closed = true
      return idle.await
    })
    return Effect.as(
      Effect.addFinalizer(() => close),
      append
    )
  })
