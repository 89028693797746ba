/** Trying again when the store does not answer. */
import * as Effect from "effect/Effect"
import { type HostService, realSleep } from "../Host.ts"
import { BLIP_RETRIES, outageDelayMs } from "../kernel/run/Backoff.ts"
import type { StoreUnavailable } from "./EventStore.ts"

/** At once, and only twice. Callers that can wait out an outage retry around this. */
export const retryBlip = <A, E extends { readonly _tag: string }>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const attempt = (left: number): Effect.Effect<A, E> =>
    Effect.catchAll(effect, (error) =>
      error._tag === "StoreUnavailable" && left > 0 ? attempt(left - 1) : Effect.fail(error)
    )
  return attempt(BLIP_RETRIES)
}

/** Tries until the store is back. Work that has been done is worth waiting to record, and no run fails for an outage. */
export const outlastOutage = <A, E extends Error & { readonly _tag: string }>(
  env: { readonly host: HostService },
  effect: Effect.Effect<A, E>
): Effect.Effect<A, Exclude<E, StoreUnavailable>> => {
  const attempt = (failures: number): Effect.Effect<A, Exclude<E, StoreUnavailable>> =>
    Effect.catchAll(effect, (error) => {
      if (error._tag !== "StoreUnavailable") return Effect.fail(error as Exclude<E, StoreUnavailable>)
      return Effect.logWarning("The store is unavailable; trying again until it is back", String(error)).pipe(
        Effect.when(() => failures === 0),
        Effect.zipRight(realSleep(env.host, outageDelayMs(failures))),
        Effect.flatMap(() => attempt(failures + 1))
      )
    })
  return attempt(0)
}
