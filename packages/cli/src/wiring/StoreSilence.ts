/** Tells when the store has stopped answering this process, whether its calls fail or hang. */
import { EventStore } from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"

/** Apart, because a store that is locked or full still answers reads. */
type Operation = "append" | "read"

/** When the first call since each operation's latest answer was made. */
const askedAt = new Map<Operation, number>()

const isOutage = (exit: Exit.Exit<unknown, { readonly _tag: string }>): boolean =>
  Exit.isFailure(exit) && Option.exists(Cause.failureOption(exit.cause), ({ _tag }) => _tag === "StoreUnavailable")

const timed = <A, E extends { readonly _tag: string }>(operation: Operation, call: Effect.Effect<A, E>) =>
  Effect.suspend(() => {
    if (!askedAt.has(operation)) askedAt.set(operation, performance.now())
    return Effect.onExit(call, (exit) => Effect.sync(() => isOutage(exit) || askedAt.delete(operation)))
  })

export const withSilenceWatch: Layer.Layer<EventStore, never, EventStore> = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => ({
    ...store,
    append: (request) => timed("append", store.append(request)),
    read: (streamId, options) => timed("read", store.read(streamId, options))
  }))
)

/** Completes once the store has been silent for this long, counted from now at the earliest. */
export const silentFor = (ms: number): Effect.Effect<void> =>
  Effect.gen(function* () {
    let leftMs = ms
    while (leftMs > 0) {
      yield* Effect.sleep(leftMs)
      leftMs = Math.min(performance.now(), ...askedAt.values()) + ms - performance.now()
    }
  })
