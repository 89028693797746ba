/** `runfold quotas`. */
import { type QuotaView, RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Command } from "../Main.ts"
import { Output } from "../terminal/Output.ts"
import { permitLines, quotasTable } from "../views/Quotas.ts"
import { reading } from "../wiring/Engine.ts"

interface Flags {
  readonly limit: number
  readonly waiters: number
}

const PAGE = 1000

const readQuotas = (name: string | undefined, key: string | undefined, { limit, waiters }: Flags) =>
  Effect.gen(function* () {
    const query = yield* RunQuery
    const quotas: Array<QuotaView> = []
    let after: string | undefined
    do {
      const page = yield* query.quotas({ name, key, waiters, after, limit: Math.min(PAGE, limit - quotas.length) })
      quotas.push(...page.quotas)
      after = page.next
    } while (after !== undefined && quotas.length < limit)
    const none = name === undefined ? "No quota is in use." : "That quota is not in use."
    return { quotas, remark: quotas.length === 0 ? none : after && "There are more: raise --limit." }
  })

export const list = (name: string | undefined, key: string | undefined, flags: Flags): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const { remark, quotas } = yield* Effect.provide(readQuotas(name, key, flags), reading).pipe(
      Effect.catchIf(
        ({ _tag }) => _tag === "NoStore",
        ({ message }) => Effect.succeed({ quotas: [], remark: message })
      )
    )
    yield* printer.result(quotas, (paint) => [
      ...quotasTable(quotas, paint),
      ...(name === undefined ? [] : quotas.flatMap((quota) => permitLines(quota, paint)))
    ])
    if (remark) printer.note(remark)
  })
