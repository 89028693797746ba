/** How long to wait before trying again: a step, or a store that does not answer. */
import type { StepFailure } from "../log/Event.ts"
import type { RetryPolicy } from "../turn/Requests.ts"

/** A blip needs no more. They are made at once. */
export const BLIP_RETRIES = 2

export const outageDelayMs = (failures: number): number => Math.min(Math.round(10 * 1.5 ** failures), 1000)

/** The delay before the attempt after `attempt`, or `undefined` if the step has failed for good. */
export const retryDelay = (
  policy: RetryPolicy | undefined,
  attempt: number,
  failure: StepFailure & { readonly final?: boolean },
  atMostOnce: boolean
): number | undefined => {
  if (policy === undefined || attempt >= policy.attempts || failure.final) return undefined
  if (atMostOnce && failure.reason !== "error") return undefined
  if (failure.reason === "timeout" && policy.retryTimeouts === false) return undefined
  return Math.min(policy.delayMs && policy.delayMs * policy.factor ** (attempt - 1), policy.maxDelayMs ?? Infinity)
}
