/** The events that a turn has yet to commit, and what waits for them. */
import type { Draft } from "../kernel/run/Decide.ts"
import type { EventBody, StepKind, StepRef } from "../kernel/log/Event.ts"
import type { Json } from "../kernel/log/Value.ts"
import type { StepRequest } from "../runtime/Journal.ts"
import type { Transaction } from "../store/RunLog.ts"

interface Entry {
  readonly event: Draft
  readonly onCommit: (() => void) | undefined
  readonly urgent: boolean
}

export const refOf = (request: StepRequest, attempt = 1, kind: StepKind = request.kind): StepRef => ({
  stepId: request.stepId,
  kind,
  nodeId: request.nodeId,
  nodeName: request.nodeName ?? request.nodeId,
  attempt,
  parent: request.parent,
  compensable: "compensate" in request && request.compensate !== undefined ? true : undefined,
  meta: request.meta
})

/** Spelt out, as the two events of every step: a spread, or `Object.assign`, is slow on objects of mixed shapes. */
export const started = ({
  stepId,
  kind,
  nodeId,
  nodeName,
  attempt,
  parent,
  compensable,
  meta
}: StepRef): EventBody => ({ _tag: "StepStarted", stepId, kind, nodeId, nodeName, attempt, parent, compensable, meta })

export const completed = (ref: StepRef, output: Json, skipped: string | undefined): EventBody => {
  const { stepId, kind, nodeId, nodeName, attempt, parent, compensable, meta } = ref
  return { _tag: "StepCompleted", stepId, kind, nodeId, nodeName, attempt, parent, compensable, meta, output, skipped }
}

export class Outbox {
  private entries: Array<Entry> = []
  private urgentCount = 0
  /** By step. Made when it is first asked for, which in most turns is never. */
  private latest: Map<string, Draft> | undefined

  constructor(
    private readonly now: () => number,
    private readonly wake: () => void
  ) {}

  get isEmpty(): boolean {
    return this.entries.length === 0
  }

  get isUrgent(): boolean {
    return this.urgentCount > 0
  }

  /** To be committed as soon as the turn can. */
  send(body: EventBody, onCommit?: () => void): void {
    this.add(body, onCommit, true)
    this.urgentCount++
    this.wake()
  }

  /** To go with the next commit, so that a quick step costs one. */
  ride(body: EventBody): void {
    this.add(body, undefined, false)
  }

  private add(body: EventBody, onCommit: (() => void) | undefined, urgent: boolean): void {
    const event = body as EventBody & { at: number }
    event.at = this.now()
    this.entries.push({ event, onCommit, urgent })
    if (this.latest && "stepId" in event) this.latest.set(event.stepId, event)
  }

  /** The step's last event that is not in the log yet. */
  latestOf(stepId: string): Draft | undefined {
    this.latest ??= new Map(this.entries.flatMap(({ event }) => ("stepId" in event ? [[event.stepId, event]] : [])))
    return this.latest.get(stepId)
  }

  /** Puts a step's result, with its earlier events, ahead of every other result. */
  sendFirst(body: EventBody & StepRef): void {
    this.send(body)
    const isOwn = ({ event }: Entry) => "stepId" in event && event.stepId === body.stepId
    this.entries = [...this.entries.filter(isOwn), ...this.entries.filter((entry) => !isOwn(entry))]
  }

  /** What is here now. It leaves the outbox when it is known to be in the log. */
  peek(): Transaction {
    const taken = this.entries.slice()
    return {
      events: taken.map(({ event }) => event),
      onCommit: () => {
        // Entries are only added meanwhile, so the same number means the same ones.
        const done = taken.length === this.entries.length ? undefined : new Set(taken)
        this.entries = done ? this.entries.filter((entry) => !done.has(entry)) : []
        for (const { event, urgent, onCommit } of taken) {
          if (urgent) this.urgentCount--
          if (this.latest && "stepId" in event && this.latest.get(event.stepId) === event)
            this.latest.delete(event.stepId)
          onCommit?.()
        }
      }
    }
  }
}
