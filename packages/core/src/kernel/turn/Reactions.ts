/**
 * Tells when a run has reacted to a signal whose sender waits. The reaction is what the code does with the signal, what
 * it does with the results of that, and so on, until all of that has ended or waits. Other branches may go on working.
 * A step that queues for a quota counts as at work, or the answer would depend on how busy the fleet is.
 */
import type { EventBody } from "../log/Event.ts"
import type { RunState } from "../log/RunState.ts"
import * as StepId from "../log/StepId.ts"
import type { Delivery, Request } from "./Requests.ts"

export class Reactions {
  /** By the signal's position, the top-level steps whose results its reaction has yet to get. */
  private readonly open = new Map<number, Set<string>>()
  /** The reactions that the latest result belonged to. What the code requests next joins them. */
  private current: Array<Set<string>> = []

  constructor(
    private readonly state: RunState,
    private readonly active: ReadonlyMap<string, Request>
  ) {
    // A reaction that has ended the previous generation goes on from the top of this one.
    const carried = [...state.reactingTo].filter((position) => position < state.generationStart)
    for (const position of carried) this.open.set(position, new Set())
    this.current = [...this.open.values()]
  }

  delivered({ stepId, result }: Delivery): void {
    if (this.state.reactingTo.size === 0) return
    this.current = [...this.open.values()].filter((steps) => steps.delete(stepId))
    const position = result._tag === "Completed" ? result.signalPosition : undefined
    if (position === undefined || !this.state.reactingTo.has(position)) return
    // A nested wait gives its signal to a body.
    const steps = new Set([...this.active.keys()].filter((id) => !id.includes("/") && StepId.isInside(stepId, id)))
    this.open.set(position, steps)
    this.current.push(steps)
  }

  requested({ kind, parent, stepId }: Request): void {
    if (parent === undefined && (kind === "step" || kind === "child"))
      for (const steps of this.current) steps.add(stepId)
  }

  private isAtWork(stepId: string, areChildrenBusy: boolean): boolean {
    const request = this.active.get(stepId)
    if (request === undefined) return false
    if (request.kind === "child") return areChildrenBusy
    const { status, wait } = this.state.steps.get(stepId) ?? {}
    if (status === "waiting" && wait?.kind !== "nested") return wait?.kind === "quota"
    const nested = [...this.active.values()].filter(({ parent }) => parent === stepId)
    const works = ({ kind, stepId }: Request) =>
      kind !== "sleep" && kind !== "signal" && this.isAtWork(stepId, areChildrenBusy)
    return nested.length === 0 || nested.some(works)
  }

  /** For a turn that is about to pause. Gives the signals whose reactions outlast that, if any. */
  queued(): Array<number> | undefined {
    const positions = [...this.state.reactingTo].filter((position) =>
      [...(this.open.get(position) ?? [])].some((stepId) => this.isAtWork(stepId, false))
    )
    return positions.length > 0 ? positions : undefined
  }

  /** For a turn that has nothing to do but wait for its steps. Gives the events for the reactions that are over. */
  conclude(areChildrenBusy: boolean): Array<EventBody> {
    const events: Array<EventBody> = []
    for (const [signalPosition, steps] of this.open) {
      if ([...steps].some((stepId) => this.isAtWork(stepId, areChildrenBusy))) continue
      this.open.delete(signalPosition)
      this.current = []
      if (this.state.reactingTo.has(signalPosition)) events.push({ _tag: "SignalHandled", signalPosition })
    }
    return events
  }
}
