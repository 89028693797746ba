/** Makes a turn's calls to the store. An outage and a conflict are facts for the turn; any other error ends it. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Command, StoreInput } from "../kernel/turn/Protocol.ts"
import type { AppendConflict, StoreError } from "../store/EventStore.ts"
import type { LogError, RunLog } from "../store/RunLog.ts"

const APPENDED = Exit.succeed<StoreInput>({ _tag: "Appended" })

const appendFailed = (error: AppendConflict | StoreError): Effect.Effect<StoreInput, LogError> =>
  error._tag === "AppendConflict" || error._tag === "StoreUnavailable"
    ? Effect.succeed({ _tag: "AppendFailed", why: error._tag === "AppendConflict" ? "conflict" : "unavailable" })
    : Effect.fail(error)

const APPEND_ENDS = { onSuccess: () => APPENDED, onFailure: appendFailed }

export const callStore = (
  log: RunLog,
  command: Extract<Command, { readonly _tag: "Append" | "ReadTail" | "ReadSignal" }>
): Effect.Effect<StoreInput, LogError> => {
  if (command._tag === "Append") return Effect.matchEffect(log.append(command.request), APPEND_ENDS)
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
