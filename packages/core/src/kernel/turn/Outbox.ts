/** The events that a turn has decided on and has yet to see in the log. */
import type { Draft } from "../log/Change.ts"
import type { EventBody, StepRef } from "../log/Event.ts"
import { encodeDraft } from "../log/Record.ts"

interface Entry {
  readonly event: Draft
  readonly isUrgent: boolean
  /** It must land together with the next entry. */
  readonly isTied: boolean
}

/** A batch ends with the record that takes it past this, so that its size is bounded however many steps end at once. */
const BATCH_BYTES = 4 * 1024 * 1024

export class Outbox {
  /** The time that new events get. */
  now = 0
  private entries: Array<Entry> = []
  private urgentCount = 0
  /** By step. Made when it is first asked for, which in most turns is never. */
  private latest: Map<string, Draft> | undefined

  get size(): number {
    return this.entries.length
  }

  get isUrgent(): boolean {
    return this.urgentCount > 0
  }

  private add(body: EventBody, isUrgent: boolean, isTied: boolean): Draft {
    const event = body as EventBody & { at: number }
    event.at = this.now
    this.entries.push({ event, isUrgent, isTied })
    if (isUrgent) this.urgentCount++
    if (this.latest && "stepId" in event) this.latest.set(event.stepId, event)
    return event
  }

  /** To be committed as soon as the turn can, and in the same batch as `second`. */
  send(body: EventBody, second?: EventBody): Draft {
    const event = this.add(body, true, second !== undefined)
    if (second) this.add(second, true, false)
    return event
  }

  /** To go with the next commit, so that a quick step costs one. */
  ride(body: EventBody): void {
    this.add(body, false, false)
  }

  /** Puts a step's result, with its earlier events and the code's marks, ahead of every other result. No batch may be in flight. */
  sendFirst(body: EventBody & StepRef): void {
    this.send(body)
    const isOwn = ({ event }: Entry) => ("stepId" in event ? event.stepId === body.stepId : "after" in event)
    this.entries = [...this.entries.filter(isOwn), ...this.entries.filter((entry) => !isOwn(entry))]
  }

  /** The step's last event that is not in the log yet. */
  latestOf(stepId: string): Draft | undefined {
    this.latest ??= new Map(this.entries.flatMap(({ event }) => ("stepId" in event ? [[event.stepId, event]] : [])))
    return this.latest.get(stepId)
  }

  /** The first events, with their records. They stay here until `remove`. */
  nextBatch(turn: number): { readonly events: Array<Draft>; readonly records: Array<string> } {
    const [events, records]: [Array<Draft>, Array<string>] = [[], []]
    let bytes = 0
    for (const { event, isTied } of this.entries) {
      const record = encodeDraft(event, turn)
      events.push(event)
      records.push(record)
      bytes += record.length
      if (bytes >= BATCH_BYTES && !isTied) break
    }
    return { events, records }
  }

  /** Drops all but so many of the first events. */
  truncate(count: number): void {
    for (const { isUrgent } of this.entries.splice(count)) if (isUrgent) this.urgentCount--
    this.latest = undefined
  }

  /** So many of the first events are in the log. */
  remove(count: number): void {
    for (const { event, isUrgent } of this.entries.splice(0, count)) {
      if (isUrgent) this.urgentCount--
      if (this.latest && "stepId" in event && this.latest.get(event.stepId) === event) this.latest.delete(event.stepId)
    }
  }
}
