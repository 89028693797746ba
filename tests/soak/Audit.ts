/** Holds the ledger against what the store has in the end. It reads records itself, and does not trust the fold. */
import type { RunEvent, StreamHeader } from "@runfold/core"
import { digest, type Line } from "./Ledger.ts"
import { auditQuotas } from "./QuotaAudit.ts"

export interface StoredRun {
  readonly header: Pick<StreamHeader, "streamId" | "status" | "open" | "dueAt">
  readonly records: ReadonlyArray<string>
}

export interface Audit {
  readonly counts: {
    readonly events: number
    readonly acknowledged: number
    readonly bodies: number
    readonly epochs: number
    readonly takeovers: number
    /** Bodies begun by an owner that had been replaced and could not know it yet, of steps its successor had recorded. */
    readonly overtaken: number
    /** Bodies that were counted against the quotas. */
    readonly underQuota: number
  }
  /** Each is empty if its guarantee held. */
  readonly findings: Record<"lost" | "reran" | "stuck" | "endings" | "unfenced" | "exceeded", Array<string>>
}

const ENDINGS = new Set(["RunCompleted", "RunFailed", "RunCancelled", "RunTerminated"])

const eventsOf = ({ records }: StoredRun): Array<RunEvent> =>
  records.map((record, index) => ({ ...JSON.parse(record), position: index + 1 }))

const endingsByEpoch = (events: ReadonlyArray<RunEvent>): Array<number> => {
  const epochs = [0]
  for (const { _tag } of events) {
    if (_tag === "RunReopened") epochs.push(0)
    else if (ENDINGS.has(_tag)) epochs.push((epochs.pop() ?? 0) + 1)
  }
  return epochs
}

/** Only an owner records steps, so each such event is of the latest turn. */
const byReplacedOwners = (events: ReadonlyArray<RunEvent>): Array<RunEvent> => {
  let latest = 0
  return events.filter(({ _tag, turn }) => {
    if (_tag === "TurnStarted") latest = turn
    return _tag.startsWith("Step") && turn < latest
  })
}

/** Whether the step has a result in the log up to this position that no event has forgotten. */
const isRecorded = (events: ReadonlyArray<RunEvent>, stepId: string, upTo: number): boolean =>
  events.slice(0, upTo).reduce((recorded, event) => {
    if (event._tag === "RunReopened") return recorded && ![...event.retry, ...event.forget].includes(stepId)
    return recorded || ((event._tag === "StepCompleted" || event._tag === "StepFailed") && event.stepId === stepId)
  }, false)

export const audit = (ledger: ReadonlyArray<Line>, runs: ReadonlyArray<StoredRun>): Audit => {
  const counts = { events: 0, acknowledged: 0, bodies: 0, epochs: 0, takeovers: 0, overtaken: 0 }
  const findings: Omit<Audit["findings"], "exceeded"> = { lost: [], reran: [], stuck: [], endings: [], unfenced: [] }
  const logs = new Map(runs.map((run) => [run.header.streamId, { ...run, events: eventsOf(run) }]))

  for (const [streamId, { header, events }] of logs) {
    const endings = endingsByEpoch(events)
    counts.events += events.length
    counts.epochs += endings.length
    counts.takeovers += events.filter((event) => event._tag === "TurnStarted" && event.takeover).length
    if (header.open) findings.stuck.push(`${streamId} is still ${header.status}`)
    else if (header.dueAt !== null) findings.stuck.push(`${streamId} has ended and is still due`)
    findings.unfenced.push(...byReplacedOwners(events).map(({ position }) => `event ${position} of ${streamId}`))
    const expected = (epoch: number) => (header.open && epoch === endings.length - 1 ? 0 : 1)
    if (endings.some((count, epoch) => count !== expected(epoch))) {
      findings.endings.push(`${streamId} is ${header.status}, and its epochs have ${endings.join(", ")} endings`)
    }
  }

  /** How far each stream had been acknowledged: to anyone, and to each writer as its owner. */
  const reached = new Map<string, number>()
  const reach = (key: string, version: number) => reached.set(key, Math.max(version, reached.get(key) ?? 0))
  const spentKeys = new Set<string>()
  for (const line of ledger) {
    if (line._tag === "Acknowledged") {
      const { streamId, version, digests, writer } = line
      counts.acknowledged += digests.length
      digests.forEach((expected, index) => {
        const position = version - digests.length + index + 1
        const record = logs.get(streamId)?.records[position - 1]
        if (record === undefined || digest(record) !== expected) findings.lost.push(`event ${position} of ${streamId}`)
      })
      reach(streamId, version)
      if (line.exact) reach(`${writer} ${streamId}`, version)
      continue
    }
    if (line._tag === "Left") continue
    const streamId = `run/${line.runId}`
    const events = logs.get(streamId)?.events ?? []
    const recordedAt = (key: string) => isRecorded(events, line.stepId, reached.get(key) ?? 0)
    counts.bodies++
    if (recordedAt(`${line.writer} ${streamId}`)) findings.reran.push(`${line.stepId} of ${streamId} had been recorded`)
    else if (spentKeys.has(line.key)) findings.reran.push(`${line.stepId} of ${streamId} is at most once`)
    else if (recordedAt(streamId)) counts.overtaken++
    if (line.atMostOnce) spentKeys.add(line.key)
  }
  const { underQuota, exceeded } = auditQuotas(ledger, (streamId, position) => {
    const event = logs.get(streamId)?.events[position - 1]
    return event?._tag === "StepCompleted" ? event.stepId : undefined
  })
  return { counts: { ...counts, underQuota }, findings: { ...findings, exceeded } }
}

/** The least of a stretch of samples leaves out the runs that happened to be in flight. */
export const heapFloors = (samples: ReadonlyArray<number>): { readonly early: number; readonly late: number } => {
  const quarter = Math.ceil(samples.length / 4)
  const afterWarmUp = samples.slice(Math.min(quarter, samples.length - 1), 2 * quarter)
  return { early: Math.min(...afterWarmUp), late: Math.min(...samples.slice(-quarter)) }
}
