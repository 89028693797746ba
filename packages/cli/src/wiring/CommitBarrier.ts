/**
 * Keeps this process's turns from committing while the command decides whether a signal cancels its run. A service manager
 * signals a node's processes together with the command, and the run could otherwise record their exit and fail first.
 */
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"

const barrier = Effect.unsafeMakeLatch(true)

export const blockCommits: Effect.Effect<void> = barrier.close
export const allowCommits: Effect.Effect<void> = barrier.open

/** Owners append at an exact version. A request such as a cancel does not, and so passes. */
export const withCommitBarrier: Layer.Layer<EventStore, never, EventStore> = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => ({
    ...store,
    append: (request) =>
      request.expect._tag === "Exact" ? barrier.whenOpen(store.append(request)) : store.append(request)
  }))
)
