/** Matches what the code requests with what the log holds: which result comes next, and whether the two have parted. */
import type { Divergence } from "../log/Divergence.ts"
import type { RunState, StepState } from "../log/RunState.ts"
import { MinHeap } from "./MinHeap.ts"
import type { BodyStep, ChildStep, Delivery, Request } from "./Requests.ts"

const KEEP = "Roll back, guard the change with `patched`, or give it a new version and keep the old one for open runs."

const describe = ({ kind, stepId }: { readonly kind: string; readonly stepId: string }): string =>
  `${kind} ${JSON.stringify(stepId)}`

export class Playback {
  /** Requested, and neither answered nor abandoned. */
  readonly active = new Map<string, Request>()
  /** The requests that say how to undo their step. */
  readonly compensable = new Map<string, BodyStep | ChildStep>()
  private readonly seen = new Set<string>()
  private readonly ready = new MinHeap<{ readonly stepId: string; readonly rank: number }>()
  /** How many steps were in the log when the turn began, and how many of them the code has been checked to reach. */
  private recorded = 0
  private checked = 0
  private startPosition = 0
  divergence: Divergence | undefined

  /** It lasts for as long as its code does, which may be parked over many turns. */
  constructor(private readonly state: RunState) {}

  beginTurn(): void {
    this.recorded = this.state.stepOrder.length
    this.startPosition = this.state.position
  }

  hasRequested(stepId: string): boolean {
    return this.seen.has(stepId)
  }

  /** Answers whether the step has a result in the log. */
  request(request: Request): boolean {
    const { stepId } = request
    this.active.set(stepId, request)
    this.seen.add(stepId)
    if ("compensate" in request && request.compensate) this.compensable.set(stepId, request)
    const step = this.state.steps.get(stepId)
    if (step === undefined) return false
    const child = step.childRunId === undefined ? undefined : this.state.children.get(step.childRunId)?.started.child
    if (step.ref.kind !== request.kind && step.ref.kind !== "compensation") {
      this.part("kind", step, describe(step.ref), `made it a ${request.kind}`)
    } else if (request.kind === "child" && child && child.workflow !== request.workflow) {
      const attempted = `started workflow ${JSON.stringify(request.workflow)}`
      this.part("kind", step, `${describe(step.ref)} of workflow ${JSON.stringify(child.workflow)}`, attempted)
    } else if (request.kind === "signal" && step.wait?.kind === "signal" && step.wait.signal !== request.signal) {
      const recorded = `${describe(step.ref)}, which waits for ${JSON.stringify(step.wait.signal)}`
      this.part("kind", step, recorded, `waits for ${JSON.stringify(request.signal)}`)
    }
    if (step.result !== undefined) this.offer(stepId, step.lastPosition)
    return step.result !== undefined
  }

  /** A result is in the log. */
  offer(stepId: string, position: number): void {
    this.ready.push({ stepId, rank: position })
  }

  /** The earliest result among the active requests. */
  take(): Delivery | undefined {
    for (let next = this.ready.pop(); next && !this.divergence; next = this.ready.pop()) {
      const { stepId, rank: position } = next
      const step = this.state.steps.get(stepId)
      if (!this.active.has(stepId) || step?.result === undefined || step.lastPosition !== position) continue
      if (!this.reaches(position)) return undefined
      this.active.delete(stepId)
      return { stepId, position, result: step.result, at: step.updatedAt, replayed: position <= this.startPosition }
    }
    return undefined
  }

  /** Whether the code has requested every recorded step. If it has not, that is the `divergence`. */
  checkAllRequested(): boolean {
    return this.reaches(Infinity)
  }

  /** Whether the code has requested every step that the log first mentions before this position, as it did then. */
  private reaches(position: number): boolean {
    for (; !this.divergence; this.checked++) {
      const step = this.checked < this.recorded ? this.state.stepOrder[this.checked] : undefined
      if (step === undefined || step.firstPosition >= position) return true
      if (!this.seen.has(step.ref.stepId) && this.isOwed(step)) this.missed(step)
    }
    return false
  }

  private isOwed(step: StepState): boolean {
    const { steps, loose } = this.state
    if (step.ref.parent !== undefined || step.ref.kind === "compensation" || step.status === "pending") return false
    if (loose && loose.from < step.firstPosition && step.firstPosition < loose.to) return false
    return steps.get(step.ref.stepId) === step
  }

  private missed(step: StepState): void {
    const requests = [...this.active.values()]
    const added = requests.find(({ stepId }) => !this.state.steps.has(stepId))
    const later = requests.find(({ stepId }) => (this.state.steps.get(stepId)?.firstPosition ?? 0) > step.firstPosition)
    const recorded = describe(step.ref)
    if (added) this.part("added", step, recorded, `reached ${describe(added)}, which was added before it or renames it`)
    else if (later) this.part("removed", step, recorded, `went on to ${describe(later)} without it`)
    else this.part("removed", step, recorded, "never reached it")
  }

  /** The code could not use a result that it was given. */
  reject(stepId: string, why: string): void {
    const step = this.state.steps.get(stepId)
    if (step) this.part("value", step, `a result of ${describe(step.ref)}`, `cannot decode it: ${why}`)
  }

  private part(cause: Divergence["cause"], step: StepState, recorded: string, attempted: string): void {
    const position = cause === "value" ? step.lastPosition : step.firstPosition
    this.divergence ??= { cause, position, stepId: step.ref.stepId, recorded, attempted, advice: KEEP }
  }
}
