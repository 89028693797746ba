/**
 * Holds this process's turns still while a signal is being decided on. A service manager signals a node's processes
 * together with the command, and the run would otherwise record their death and fail before the cancel has landed.
 */
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"

const turnsMayWrite = Effect.unsafeMakeLatch(true)
let holders = 0

/** Owners append at an exact version. A request such as a cancel does not, and so passes. */
export const holdable: Layer.Layer<EventStore, never, EventStore> = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => ({
    ...store,
    append: (request) =>
      request.expect._tag === "Exact" ? turnsMayWrite.whenOpen(store.append(request)) : store.append(request)
  }))
)

export const holdingTurns = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.suspend(() => (holders++ === 0 ? turnsMayWrite.close : Effect.void)),
    () => effect,
    () => (--holders === 0 ? turnsMayWrite.open : Effect.void)
  )
