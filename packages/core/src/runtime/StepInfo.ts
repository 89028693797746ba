/** What a body can know of its step. */
import { keyFrom, keySource } from "../Hashes.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { StepInfo } from "./Journal.ts"

class Info implements StepInfo {
  /** Most bodies never ask. An own property survives a spread, and one shared getter keeps the run out of old memory. */
  static readonly #lazyKey = {
    enumerable: true,
    get(this: Info) {
      return (this.#key ??= keyFrom(this.#source))
    }
  }

  /** Taken at once, since the fold may be in its next generation by the time that a stray body asks. */
  readonly #source: ReadonlyArray<string | number>
  #key: string | undefined
  readonly runId: string
  declare readonly idempotencyKey: string

  constructor(
    state: RunState,
    readonly stepId: string,
    readonly attempt: number,
    nonce: string | undefined
  ) {
    this.#source = keySource(state, stepId, nonce)
    this.runId = state.created.runId
    Object.defineProperty(this, "idempotencyKey", Info.#lazyKey)
  }
}

export const stepInfo = (state: RunState, stepId: string, attempt: number, nonce?: string): StepInfo =>
  new Info(state, stepId, attempt, nonce)
