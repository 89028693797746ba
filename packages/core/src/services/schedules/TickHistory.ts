/** Reads a schedule's ticks back from the end of its stream. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { StoreError } from "../../store/EventStore.ts"
import { readHeader, readRange } from "../../store/Paging.ts"
import type { LogEnv } from "../../store/RunLog.ts"
import type { ScheduleTick } from "../ports/Schedules.ts"
import { decodeMark, SCHEDULE_KIND } from "./ScheduleMark.ts"
import { decodeScheduleRecord, scheduleId } from "./ScheduleStream.ts"

/** Newest first. Nothing if the name is of neither a stored schedule nor one that a worker was given. */
export const latestTicks = (
  { store }: LogEnv,
  name: string,
  limit: number
): Effect.Effect<Array<ScheduleTick> | undefined, StoreError> =>
  Effect.gen(function* () {
    const stored = yield* readHeader(store, scheduleId(name))
    const header = stored ?? (yield* readHeader(store, `${SCHEDULE_KIND}/${name}`))
    if (header === undefined) return undefined
    const { streamId, incarnation } = header
    const ticks: Array<ScheduleTick> = []
    const step = Math.max(limit, 100)
    for (let upTo = header.version; upTo > 0 && ticks.length < limit; upTo -= step) {
      const page: Array<ScheduleTick> = []
      yield* readRange(store, streamId, { after: Math.max(0, upTo - step), upTo, incarnation }, (record, position) => {
        const event: Either.Either<object, StoreError> = (stored ? decodeScheduleRecord : decodeMark)(
          streamId,
          position,
          record
        )
        if (Either.isLeft(event)) return event.left
        const { tick } = event.right as { readonly tick?: ScheduleTick }
        return void (tick && page.push(tick))
      })
      ticks.push(...page.reverse())
    }
    return ticks.slice(0, limit)
  })
