/** Puts a permit into its run's log, which wakes the run. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { hasEnded, streamIdOf } from "../../kernel/log/Index.ts"
import type { Move } from "../../kernel/quota/Granting.ts"
import type { Holder } from "../../kernel/quota/Ledger.ts"
import type { QuotaLimit } from "../../kernel/quota/Limit.ts"
import type { StreamHeader } from "../../store/EventStore.ts"
import { addressOf, post } from "../../store/Notices.ts"
import { retryBlip } from "../../store/Retries.ts"
import type { LogEnv, LogError } from "../../store/RunLog.ts"

/** A run that has only waited to start has so few after its first, so the read of its header can bring the last. */
const RECORDS_BEFORE_START = 7

/** An import has its original's nonce, and none of its tickets. It is held until it asks for its own. */
const canWait = (header: StreamHeader | undefined, nonce: string): header is StreamHeader =>
  header?.incarnation === nonce && !hasEnded(header) && !header.held

/** Yields what the ledger is to record: that the run knows, or that it is gone and the permit free. */
export const tellRun = (env: LogEnv, quota: QuotaLimit, holder: Holder): Effect.Effect<Move, LogError> =>
  Effect.gen(function* () {
    const { ticket, runId, nonce, forStep, direct, grantedAt } = holder
    const range = { after: 1, limit: forStep === undefined ? RECORDS_BEFORE_START : 0 }
    const { header, records = [] } =
      Option.getOrUndefined(yield* retryBlip(env.store.read(streamIdOf(runId), range))) ?? {}
    // A run that had ended before the grant cannot have used it, so cancelled waiters take nothing of a rate.
    const wasUsed = direct === true || (header !== undefined && header.updatedAt >= grantedAt)
    if (!canWait(header, nonce)) return { _tag: "Return", ticket, wasUsed }
    const at = env.now()
    const event = { _tag: "PermitGranted", id: env.host.uuid(), ticket, quota, forStep, direct, at } as const
    const address = yield* addressOf(env, runId, header, records[header.version - range.after - 1])
    const position = yield* post(env, address, event, { wakeAt: at })
    return position === undefined ? { _tag: "Return", ticket, wasUsed: true } : { _tag: "Told", ticket }
  })
