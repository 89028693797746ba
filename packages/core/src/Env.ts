/** What every part of one engine shares. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type * as Tracer from "effect/Tracer"
import { type HostService, realSleep } from "./Host.ts"
import type { Limits } from "./kernel/Limits.ts"
import type { Owner } from "./kernel/log/Event.ts"
import type * as Value from "./kernel/log/Value.ts"
import type { HintedStore } from "./store/Hints.ts"
import type { StoreUnavailable } from "./store/EventStore.ts"
import type { LogEnv } from "./store/RunLog.ts"
import type { Heartbeats } from "./runtime/Heartbeats.ts"

export interface Env extends LogEnv {
  readonly store: HintedStore
  readonly host: HostService
  readonly limits: Limits
  readonly values: Value.Codec
  readonly owner: Owner
  readonly leaseMs: number
  readonly pollMs: number
  readonly heartbeats: Heartbeats
  /** Starts a fiber on the layer's own runtime, which has nothing of any caller's context but the span that is given. */
  readonly fork: <A, E>(effect: Effect.Effect<A, E>, span?: Tracer.AnySpan) => Fiber.RuntimeFiber<A, E>
  /** The same, for a fiber that nothing else stops: closing the layer interrupts it and waits for it. */
  readonly background: Env["fork"]
}

const MAX_BACKOFF_MS = 1000

/** Tries until the store is back. Work that has been done is worth waiting to record, and no run fails for an outage. */
export const outlastOutage = <A, E extends Error & { readonly _tag: string }>(
  env: Pick<Env, "host">,
  effect: Effect.Effect<A, E>
): Effect.Effect<A, Exclude<E, StoreUnavailable>> => {
  const attempt = (failures: number): Effect.Effect<A, Exclude<E, StoreUnavailable>> =>
    Effect.catchAll(effect, (error) => {
      if (error._tag !== "StoreUnavailable") return Effect.fail(error as Exclude<E, StoreUnavailable>)
      return Effect.logWarning("The store is unavailable; trying again until it is back", String(error)).pipe(
        Effect.when(() => failures === 0),
        Effect.zipRight(realSleep(env.host, Math.min(10 * 2 ** failures, MAX_BACKOFF_MS))),
        Effect.flatMap(() => attempt(failures + 1))
      )
    })
  return attempt(0)
}
