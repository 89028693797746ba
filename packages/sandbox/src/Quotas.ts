/** The quotas that a host lets workflow code take. The code names one, and cannot choose its limits. */
import { Quota } from "@runfold/core"
import type { GivenQuota } from "@runfold/step"
import * as Either from "effect/Either"

export interface DeclaredQuota extends Quota.Options {
  readonly name: string
}

export type QuotaLookup = (given: GivenQuota) => Either.Either<Quota.Options, Error>

export const declareQuotas = (quotas: ReadonlyArray<DeclaredQuota> = []): Either.Either<QuotaLookup, string> => {
  if (!Array.isArray(quotas)) return Either.left("quotas must be an array, such as [{ name, concurrency }]")
  const declared = new Map<string, DeclaredQuota>()
  for (const quota of quotas) {
    const checked = Quota.limitsOf([quota])
    if (Either.isLeft(checked)) return Either.left(checked.left.message)
    const subject = `The quota ${JSON.stringify(quota.name)}`
    if ("key" in quota) return Either.left(`${subject} is declared with a key. Workflow code gives that`)
    if (declared.has(quota.name)) return Either.left(`${subject} is declared twice`)
    declared.set(quota.name, quota)
  }
  return Either.right(({ name, concurrency, rate }) => {
    const refuse = (why: string) => Either.left(new TypeError(`The quota ${JSON.stringify(name.slice(0, 100))} ${why}`))
    const quota = declared.get(name)
    if (quota === undefined) return refuse("is not among the host's `quotas`")
    return concurrency === undefined && rate === undefined
      ? Either.right(quota)
      : refuse("has the host's limits. Give only { name, key }")
  })
}
