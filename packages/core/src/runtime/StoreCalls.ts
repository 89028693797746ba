/** Makes a turn's calls to the store. An outage and a conflict are facts for the turn; any other error ends it. */
import * as Effect from "effect/Effect"
import type { Command, StoreInput } from "../kernel/turn/Protocol.ts"
import type { LogError, RunLog } from "../store/RunLog.ts"

const APPENDED: StoreInput = { _tag: "Appended" }

export const callStore = (
  log: RunLog,
  command: Extract<Command, { readonly _tag: "Append" | "ReadTail" | "ReadSignal" }>
): Effect.Effect<StoreInput, LogError> => {
  if (command._tag === "Append") {
    return Effect.matchEffect(log.append(command.request), {
      onSuccess: () => Effect.succeed(APPENDED),
      onFailure: (error) =>
        error._tag === "AppendConflict" || error._tag === "StoreUnavailable"
          ? Effect.succeed({ _tag: "AppendFailed", why: error._tag === "AppendConflict" ? "conflict" : "unavailable" })
          : Effect.fail(error)
    })
  }
  const read: Effect.Effect<StoreInput, LogError> =
    command._tag === "ReadTail"
      ? Effect.map(log.readTail(command.request), (page) => ({ _tag: "TailRead", page }))
      : Effect.map(log.payloadAt(command.position), (payload) => ({
          _tag: "SignalRead",
          position: command.position,
          payload
        }))
  return Effect.catchTag(read, "StoreUnavailable", () => Effect.succeed({ _tag: "ReadFailed" } as const))
}
