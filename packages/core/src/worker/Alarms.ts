/** Wakes one of a worker's loops at the times that it is told of, so that what is due then is not late by a poll. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { HostService } from "../Host.ts"

/** What is further off, or beyond this many, is left to the polls. */
const HORIZON_MS = 60_000
const MAX_ALARMS = 1000

/** Yields the function that sets an alarm. With no time, or one that has come, it wakes at once. */
export const makeAlarms = (
  host: HostService,
  now: () => number,
  wake: () => void
): Effect.Effect<(at?: number) => void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const alarms = new Map<number, () => void>()
    yield* Effect.addFinalizer(() => Effect.sync(() => alarms.forEach((cancel) => cancel())))
    return (at = 0) => {
      const ms = at - now()
      if (ms <= 0) return wake()
      if (ms >= HORIZON_MS || alarms.has(at) || alarms.size >= MAX_ALARMS) return
      alarms.set(
        at,
        host.after(ms + 1, () => alarms.delete(at) && wake())
      )
    }
  })
