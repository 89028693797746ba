/** The changes by which a run is blocked, and stays so. */
import type { Change } from "../log/Change.ts"
import { BLOCKED, currentRoute } from "../log/Index.ts"
import type { RunState } from "../log/RunState.ts"
import type { SerializedError } from "../log/SerializedError.ts"
import { UNOWNED } from "./Ownership.ts"

const FIRST_RETRY_MS = 5000
const MAX_RETRY_MS = 5 * 60_000
const MAX_TURN_RETRY_MS = 86_400_000

/** A dry replay cannot see a misfit inside a body. Each try of such a run is a turn and adds events, so those grow rare. */
export const block = (state: RunState, error: SerializedError, now: number): Change => {
  const retryAt = now + Math.min(FIRST_RETRY_MS * 2 ** state.blockings, MAX_TURN_RETRY_MS)
  return {
    events: [{ _tag: "RunBlocked", at: now, error, retryAt }],
    patch: { status: BLOCKED, route: currentRoute({ ...state, format: 2 }), dueAt: retryAt, ...UNOWNED }
  }
}

const positionOf = (error: SerializedError | undefined): number => Number(error?.data?.["position"] ?? 0)

/** After a dry replay that has not fitted either. Only code that gets further than any before it has its reason recorded. */
export const stayBlocked = (state: RunState, error: SerializedError, now: number): Change => {
  const { blocked } = state
  if (positionOf(error) > positionOf(blocked?.error)) return block({ ...state, blockings: 0 }, error, now)
  const delayMs = Math.max(FIRST_RETRY_MS, Math.min(now - (blocked?.at ?? now), MAX_RETRY_MS))
  return { events: [], patch: { route: currentRoute(state), dueAt: now + delayMs } }
}
