/** What a body can know of its step. */
import { idempotencyKey } from "../Hashes.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { StepInfo } from "./Journal.ts"

class Info implements StepInfo {
  /** Most bodies never ask. An own property survives a spread, and one shared getter keeps the run out of old memory. */
  static readonly #lazyKey = {
    enumerable: true,
    get(this: Info) {
      return (this.#key ??= idempotencyKey(this.#state, this.stepId, this.#nonce))
    }
  }

  readonly #state: RunState
  readonly #nonce: string | undefined
  #key: string | undefined
  readonly runId: string
  declare readonly idempotencyKey: string

  constructor(
    state: RunState,
    readonly stepId: string,
    readonly attempt: number,
    nonce: string | undefined
  ) {
    this.#nonce = nonce
    this.#state = state
    this.runId = state.created.runId
    Object.defineProperty(this, "idempotencyKey", Info.#lazyKey)
  }
}

export const stepInfo = (state: RunState, stepId: string, attempt: number, nonce?: string): StepInfo =>
  new Info(state, stepId, attempt, nonce)
