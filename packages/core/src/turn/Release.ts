/** How a turn that is cut short lets go of its run. */
import * as Effect from "effect/Effect"
import { atMost } from "../Host.ts"
import { concat, release } from "../kernel/run/Decide.ts"
import type { RunLog, Transaction } from "../store/RunLog.ts"
import type { Env } from "../Env.ts"
import { ownsTurn } from "./Lease.ts"

/** A store that does not answer must not hold up a shutdown. The lease then expires by itself. */
export const RELEASE_TIMEOUT_MS = 2000

/** Lets go of a turn that is still ours, with the results that it has not committed yet. */
export const releaseTurn = (env: Env, log: RunLog, turnId: string, last?: () => Transaction): Effect.Effect<void> =>
  atMost(
    env.host,
    RELEASE_TIMEOUT_MS,
    Effect.ignore(
      log.transact((state) =>
        ownsTurn(state, turnId) ? concat(last?.() ?? { events: [] }, release(state, env.now())) : undefined
      )
    )
  )
