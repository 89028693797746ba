/** Remembers what this process lacks for each version, which does not change while it runs. */
import type { Pin, StoreError } from "@runfold/core"
import * as Cache from "effect/Cache"
import * as Data from "effect/Data"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"

/** Why this process cannot execute that code, and what to start it with; or nothing. */
export type Lacks = (pin: Pin) => Effect.Effect<string | undefined, StoreError>

export const remembering = (lacks: Lacks): Effect.Effect<Lacks> =>
  Effect.map(
    Cache.makeWith({
      capacity: 256,
      timeToLive: (exit) => (Exit.isSuccess(exit) ? Duration.infinity : Duration.zero),
      lookup: lacks
    }),
    (cache): Lacks =>
      ({ workflow, version, runner }) =>
        cache.get(Data.struct({ workflow, version, runner }))
  )
