/** The hashes of code and of steps. Both are a stored format. */
import { createHash } from "node:crypto"
import type { RunState } from "./kernel/log/RunState.ts"

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex")

/**
 * The key that each attempt of this step is given. It is shaped as a UUID of version 8, since some services take nothing
 * else as a key.
 */
export const idempotencyKey = (state: RunState, stepId: string, nonce?: string): string =>
  keyFrom(keySource(state, stepId, nonce))

export const keySource = (state: RunState, stepId: string, nonce = state.created.nonce): Array<string | number> => {
  const parts = [nonce, state.timesForgotten.get(stepId) ?? 0, stepId]
  return state.generation === 1 ? parts : [...parts, state.generation]
}

export const keyFrom = (source: ReadonlyArray<string | number>): string => {
  const hex = sha256(JSON.stringify(source))
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`
}
