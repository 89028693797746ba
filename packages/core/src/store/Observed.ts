/** A feed of what one process commits, for hosts that report progress on every run without subscribing to each. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { RunEvent } from "../kernel/log/Event.ts"
import { runIdOf, streamIdOf } from "../kernel/log/Index.ts"
import { decodeEvent } from "../kernel/log/Record.ts"
import type { EventStoreService } from "./EventStore.ts"

/**
 * Gives the listener each run event that is appended through the result, once it is durable and before the writer goes
 * on. An append whose acknowledgement was lost is missed. What the listener throws is ignored.
 */
export const observeStore = (
  store: EventStoreService,
  listener: (runId: string, event: RunEvent) => void
): EventStoreService => ({
  ...store,
  append: (request) => {
    const { streamId, records } = request
    if (!streamId.startsWith(streamIdOf(""))) return store.append(request)
    return Effect.map(store.append(request), (version) => {
      for (const [index, record] of records.entries()) {
        const event = decodeEvent(streamId, version - records.length + index + 1, record)
        if (Either.isRight(event)) Either.try(() => listener(runIdOf(streamId), event.right))
      }
      return version
    })
  }
})
