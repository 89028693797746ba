/** Makes a turn's calls to the ledgers of quotas. Each outlasts an outage of the store. */
import * as Effect from "effect/Effect"
import type { Env } from "../Env.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type { Command, PermitInput } from "../kernel/turn/Protocol.ts"
import type { StoreError } from "../store/EventStore.ts"
import { outlastOutage } from "../store/Retries.ts"

export type PermitCommand = Extract<Command, { readonly _tag: "AskPermit" | "ReturnPermit" | "LookAtQuota" }>

export const callLedger = (
  env: Env,
  state: RunState,
  command: PermitCommand
): Effect.Effect<PermitInput, StoreError> => {
  const { quotas } = env
  if (command._tag === "LookAtQuota") {
    return Effect.as(outlastOutage(env, quotas.look(command.quota)), { _tag: "QuotaLookedAt" })
  }
  const { ticket, quota } = command
  if (command._tag === "ReturnPermit") {
    const giveBack = quotas.giveBack(quota, ticket, command.wasUsed)
    return Effect.as(outlastOutage(env, giveBack), { _tag: "PermitGivenBack", ticket })
  }
  const { runId, nonce } = state.created
  const asked = { ticket, runId, nonce, forStep: command.forStep, askedAt: env.now() }
  return outlastOutage(env, quotas.checkNesting(command.enclosing, command.limits)).pipe(
    Effect.zipRight(quotas.ask(quota, asked)),
    Effect.map((place): PermitInput => ({ _tag: "PermitAnswered", ticket, place })),
    Effect.catchTag("InvalidInput", (error) =>
      Effect.succeed<PermitInput>({ _tag: "PermitRefused", ticket, error: serializeError(error) })
    )
  )
}
