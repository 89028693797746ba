/** What has become of one signal, by the events of its run. */
import type { RunEvent } from "../log/Event.ts"
import { endedStatus } from "../log/Fold.ts"
import type { EndedStatus } from "../log/RunState.ts"

export type Fate =
  | { readonly _tag: "Unread" | "Taken" | "Handled" }
  | { readonly _tag: "Rejected"; readonly why: string }
  | { readonly _tag: "Overtaken"; readonly status: EndedStatus }

export class SignalFate {
  /** Where the log has the signal. A sender may have repeated it. */
  private readonly positions = new Set<number | undefined>()
  private latest: Fate = { _tag: "Unread" }
  private endedAs: EndedStatus | undefined

  /** `position` is for a reader that begins after the signal. */
  constructor(
    private readonly id: string,
    position?: number
  ) {
    if (position !== undefined) this.positions.add(position)
  }

  get fate(): Fate {
    const { latest, endedAs: status } = this
    return status && (latest._tag === "Unread" || latest._tag === "Taken") ? { _tag: "Overtaken", status } : latest
  }

  private reacted(): void {
    if (this.latest._tag === "Taken") this.latest = { _tag: "Handled" }
  }

  add(event: RunEvent): void {
    switch (event._tag) {
      case "SignalReceived":
        return void (event.id === this.id && this.positions.add(event.position))
      case "StepCompleted":
        return void (this.positions.has(event.signalPosition) && (this.latest = { _tag: "Taken" }))
      case "SignalRejected":
        if (this.positions.has(event.signalPosition)) this.latest = { _tag: "Rejected", why: event.error.message }
        return
      case "SignalHandled":
        return this.positions.has(event.signalPosition) ? this.reacted() : undefined
      case "RunPaused":
      case "RunContinued":
        return event.reactingTo?.some((position) => this.positions.has(position)) ? undefined : this.reacted()
      case "RunCompleted":
      case "RunFailed":
        this.endedAs = endedStatus(event)
        return this.reacted()
      case "RunCancelled":
      case "RunTerminated":
        return void (this.endedAs = endedStatus(event))
      case "RunReopened":
        return void (this.endedAs = undefined)
    }
  }
}
