/** Tells when async code has come to rest: when Node has run every promise job that follows from what the code was given. */
import { holdHooks } from "./PromiseWatch.ts"
import { within } from "./Tasks.ts"

export class Rest {
  /** Set while the code is not known to rest. */
  private releaseHooks: (() => void) | undefined
  private hasMoved = false

  constructor(private readonly onRest: () => void) {}

  get isReached(): boolean {
    return this.releaseHooks === undefined
  }

  /** The code has moved, or is about to. */
  readonly stir = (): void => {
    this.hasMoved = true
    if (this.releaseHooks) return
    this.releaseHooks = holdHooks()
    this.lookLater()
  }

  /** Node runs a tick that a promise job has queued only once no such job is left. */
  private lookLater(): void {
    within(undefined, () =>
      queueMicrotask(() => {
        this.hasMoved = false
        process.nextTick(this.look)
      })
    )
  }

  private readonly look = (): void => {
    // An earlier tick may have moved the code, and its jobs have then yet to run.
    if (this.hasMoved) return this.lookLater()
    this.releaseHooks?.()
    this.releaseHooks = undefined
    this.onRest()
  }
}
