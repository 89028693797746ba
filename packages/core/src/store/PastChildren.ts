/** A fold knows the children of one generation. Work on a whole tree needs those of all. */
import * as Effect from "effect/Effect"
import type { ChildState, RunState } from "../kernel/log/RunState.ts"
import { type LogError, readEvents } from "./Events.ts"
import type { EventStoreService } from "./EventStore.ts"
import { retryBlip } from "./Retries.ts"

/** In the order in which they were started. The children before a fork are the original's. */
export const allChildren = (
  store: EventStoreService,
  state: RunState
): Effect.Effect<ReadonlyMap<string, ChildState>, LogError> => {
  if (state.generation === 1) return Effect.succeed(state.children)
  const { runId, nonce: incarnation } = state.created
  return retryBlip(
    Effect.suspend(() => {
      const children = new Map<string, ChildState>()
      const read = readEvents(store, runId, { after: 0, upTo: state.position, incarnation }, (event) => {
        if (event._tag === "RunForked") children.clear()
        if (event._tag === "ChildStarted") children.set(event.childRunId, { started: event, ended: undefined })
        const child = event._tag === "ChildEnded" && children.get(event.childRunId)
        if (child) children.set(event.childRunId, { ...child, ended: event })
      })
      return Effect.as(read, children)
    })
  )
}
