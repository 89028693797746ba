import { describe, expect, it } from "vitest"
import { audit, heapFloors } from "./Audit.ts"
import { digest } from "./Ledger.ts"
import { auditQuotas } from "./QuotaAudit.ts"

const created = { _tag: "RunCreated" }
const turn = { _tag: "TurnStarted", takeover: false }
const takeover = { _tag: "TurnStarted", takeover: true }
const recorded = { _tag: "StepCompleted", stepId: "a" }
const completed = { _tag: "RunCompleted" }
const restarted = { _tag: "RunReopened", retry: [], forget: ["a"] }

const stored = (events, header = {}) => [
  {
    header: { streamId: "run/r", status: "completed", open: false, dueAt: null, ...header },
    records: events.map((event) => JSON.stringify(event))
  }
]
const acknowledged = (writer, version, event) =>
  ({
    _tag: "Acknowledged",
    writer,
    streamId: "run/r",
    version,
    exact: true,
    digests: [digest(JSON.stringify(event))]
  }) as const
const ran = (writer, atMostOnce = false) =>
  ({ _tag: "Ran", writer, runId: "r", stepId: "a", key: "k", atMostOnce }) as const

const found = (ledger, runs) =>
  Object.entries(audit(ledger, runs).findings).flatMap(([name, findings]) => findings.map(() => name))

describe("the audit of a soak", () => {
  const plain = stored([created, turn, recorded, completed])

  it("accepts a step that ran again because a crash cut it off", () => {
    const ledger = [acknowledged("A", 2, turn), ran("A"), acknowledged("B", 3, takeover), ran("B")]
    expect(found(ledger, stored([created, turn, takeover, recorded, completed]))).toEqual([])
  })

  it("accepts a step that ran again after a restart", () => {
    const events = [created, turn, recorded, completed, restarted, turn, recorded, completed]
    expect(found([ran("A"), acknowledged("A", 6, turn), ran("A")], stored(events))).toEqual([])
  })

  it("counts apart the body that a stalled owner begins before it can know that it was replaced", () => {
    const ledger = [acknowledged("A", 2, turn), ran("B"), acknowledged("B", 4, recorded), ran("A")]
    const runs = stored([created, turn, takeover, recorded, completed])
    expect(audit(ledger, runs)).toMatchObject({ counts: { overtaken: 1 }, findings: { reran: [] } })
  })

  it("finds an acknowledged event that is missing, or that another has replaced", () => {
    expect(found([acknowledged("A", 5, completed)], plain)).toEqual(["lost"])
    expect(found([acknowledged("A", 2, takeover)], plain)).toEqual(["lost"])
    expect(found([acknowledged("A", 1, created)], [])).toEqual(["lost"])
  })

  it("finds a recorded step that ran again", () => {
    const runs = stored([created, turn, recorded, takeover, completed])
    expect(found([ran("A"), acknowledged("B", 4, takeover), ran("B")], runs)).toEqual(["reran"])
  })

  it("finds a step that ran twice though it is at most once", () => {
    expect(found([ran("A", true), ran("B", true)], plain)).toEqual(["reran"])
  })

  it("finds a step that an owner recorded after it was replaced", () => {
    const events = [created, { ...turn, turn: 1 }, { ...takeover, turn: 2 }, { ...recorded, turn: 1 }, completed]
    expect(found([], stored(events))).toEqual(["unfenced"])
  })

  it("finds a run that is still open, or has ended with work left", () => {
    expect(found([], stored([created, turn], { open: true, status: "running" }))).toEqual(["stuck"])
    expect(found([], stored([created, completed], { dueAt: 5 }))).toEqual(["stuck"])
  })

  it("finds an epoch with two endings, or none", () => {
    expect(found([], stored([created, completed, { _tag: "RunCancelled" }]))).toEqual(["endings"])
    expect(found([], stored([created, restarted, completed]))).toEqual(["endings"])
  })

  it("finds a quota that owners have exceeded, and passes over a body whose owner was replaced", () => {
    const exceeded = (count, isRecorded, overlaps = true, gapMs = 1000) => {
      const bodies = Array.from({ length: count }, (_, n) => {
        const body = { writer: "A", runId: `limited-${n}`, stepId: "a" }
        const answer = isRecorded(n) ? [{ ...acknowledged("A", 1, recorded), streamId: `run/${body.runId}` }] : []
        return [{ _tag: "Ran", ...body, at: n * gapMs }, { _tag: "Left", ...body }, ...answer]
      })
      const ledger = overlaps
        ? [...bodies.map(([ran]) => ran), ...bodies.flatMap((lines) => lines.slice(1))]
        : bodies.flat()
      return auditQuotas(ledger, () => "a").exceeded
    }
    expect(exceeded(7, () => true)).toEqual(["7 runs under a limit of 6", "7 steps under a limit of 3"])
    expect(exceeded(4, (n) => n > 0)).toEqual([])
    expect(exceeded(21, () => true, false, 24)).toEqual(["21 starts under a limit of 20"])
    expect(exceeded(21, () => true, false, 25)).toEqual([])
  })

  it("tells a heap that grows from one that warms up and then swings", () => {
    expect(heapFloors([5, 9, 14, 10, 16, 12, 10, 19])).toEqual({ early: 10, late: 10 })
    expect(heapFloors([5, 9, 14, 10, 16, 15, 18, 19])).toEqual({ early: 10, late: 18 })
  })
})
