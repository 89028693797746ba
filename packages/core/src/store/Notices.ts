/** How anyone but its owner writes to a run: on "still open" at any version, so a busy run cannot starve a cancel. */
import * as Effect from "effect/Effect"
import { RunNotFound } from "../kernel/Errors.ts"
import type { Draft } from "../kernel/run/Decide.ts"
import { streamIdOf } from "../kernel/log/Index.ts"
import { encodeRecord } from "../kernel/log/Record.ts"
import type { HeaderPatch, StreamHeader } from "./EventStore.ts"
import { readHeader } from "./Paging.ts"
import { type LogEnv, type LogError, readEvents, retryBlip } from "./RunLog.ts"

export interface Address {
  readonly runId: string
  readonly header: StreamHeader
  readonly turn: number
}

/** Finds a run without loading its log. */
export const addressOf = (env: LogEnv, runId: string): Effect.Effect<Address, LogError> =>
  retryBlip(
    Effect.gen(function* () {
      const header = yield* readHeader(env.store, streamIdOf(runId))
      if (header === undefined) return yield* new RunNotFound({ runId })
      let turn = 0
      const last = { after: header.version - 1, upTo: header.version }
      yield* readEvents(env.store, runId, last, (event) => (turn = event.turn))
      return { runId, header, turn }
    })
  )

/** Yields the event's position, or nothing if the run has ended. The event's `id` makes its record unique. */
export const post = (
  env: LogEnv,
  { runId, header, turn }: Address,
  event: Draft & { readonly id: string },
  patch: HeaderPatch | undefined
): Effect.Effect<number | undefined, LogError> => {
  const { streamId, incarnation, version } = header
  const record = encodeRecord(Object.assign({ ...event, position: 0 }, { turn }))
  const append = env.store
    .append({
      streamId,
      incarnation,
      expect: { _tag: "Open" },
      records: [record],
      ...(patch && { patch }),
      now: event.at
    })
    .pipe(Effect.catchTag("AppendConflict", () => Effect.succeed(undefined)))
  // An append that failed may have landed all the same.
  const findOrAppend = Effect.suspend(() => {
    let position: number | undefined
    const read = readEvents(env.store, runId, { after: version, incarnation }, (found, text) => {
      if (text === record) position ??= found.position
    })
    return Effect.flatMap(read, () => (position === undefined ? append : Effect.succeed(position)))
  })
  return Effect.catchTag(append, "StoreUnavailable", () => retryBlip(findOrAppend))
}
