/** Who holds each quota and who waits for it. It only reads. */
import * as Effect from "effect/Effect"
import type { Env } from "../../Env.ts"
import { InvalidInput } from "../../kernel/Errors.ts"
import { expiredUses, isIdle, type Ticket } from "../../kernel/quota/Ledger.ts"
import { isRate } from "../../kernel/quota/Limit.ts"
import type { StoreError } from "../../store/EventStore.ts"
import { ledgerIdOf, LedgerLog, ledgerPrefixOf, QUOTA_KIND } from "../../store/LedgerLog.ts"
import { retryBlip } from "../../store/Retries.ts"
import type { PermitView, QuotaFilter, QuotaPage, QuotaView } from "../ports/QuotaViews.ts"
import { checkPageSize, pageToken } from "../query/Token.ts"

const MAX_WAITERS = 10_000
const AT_ONCE = 8

const permitView = ({ runId, forStep }: Ticket, since: number): PermitView => ({
  runId,
  ...(forStep !== undefined && { stepId: forStep }),
  since
})

const viewOf = (env: Env, id: string, most: number): Effect.Effect<QuotaView | undefined, StoreError> =>
  Effect.gen(function* () {
    const log = new LedgerLog(env, id)
    yield* log.load
    const { ledger } = log
    if (ledger === undefined || isIdle(ledger, env.now())) return undefined
    const { limit, holders, uses, waiting } = ledger
    const first = (yield* log.waiters(Math.min(most, waiting))).map(({ ticket }) => ticket)
    return {
      name: limit.name,
      ...(limit.key !== undefined && { key: limit.key }),
      kind: isRate(limit) ? "rate" : "concurrency",
      max: limit.max,
      ...(limit.perMs !== undefined && { perMs: limit.perMs }),
      inUse: holders.size + uses.length - expiredUses(uses, limit, env.now()),
      holders: [...holders.values()].map((holder) => permitView(holder, holder.grantedAt)),
      queued: waiting,
      waiters: first.map((ticket) => permitView(ticket, ticket.askedAt))
    }
  })

export const listQuotas = (
  env: Env,
  { name, key, limit = 100, after, waiters = 10 }: QuotaFilter
): Effect.Effect<QuotaPage, InvalidInput | StoreError> =>
  Effect.gen(function* () {
    const refuse = (message: string) => new InvalidInput({ message })
    yield* checkPageSize(limit)
    if (!Number.isInteger(waiters) || waiters < 0 || waiters > MAX_WAITERS) {
      return yield* refuse(`\`waiters\` must be a whole number from 0 to ${MAX_WAITERS}`)
    }
    if (typeof (name ?? "") !== "string" || typeof (key ?? "") !== "string") {
      return yield* refuse("A quota's `name` and `key` are texts")
    }
    const viewsOf = (ids: ReadonlyArray<string>) =>
      Effect.map(
        Effect.forEach(ids, (id) => retryBlip(viewOf(env, id, waiters)), { concurrency: AT_ONCE }),
        (views) => views.filter((view) => view !== undefined)
      )
    if (key !== undefined) {
      if (name === undefined) return yield* refuse("A quota's `key` needs its `name`")
      return { quotas: yield* viewsOf([undefined, 1].map((perMs) => ledgerIdOf({ name, key, max: 1, perMs }))) }
    }
    const headers = yield* retryBlip(
      env.store.list({
        kind: QUOTA_KIND,
        parent: null,
        limit: limit + 1,
        ...(name !== undefined && { idPrefix: ledgerPrefixOf(name) }),
        ...(after !== undefined && { after: yield* pageToken.decode(after) })
      })
    )
    const last = headers.length > limit ? headers[limit - 1] : undefined
    const quotas = yield* viewsOf(headers.slice(0, limit).map(({ streamId }) => streamId))
    return { quotas, ...(last && { next: pageToken.encode(last) }) }
  })
