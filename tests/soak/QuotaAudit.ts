/**
 * Counts the use of quotas from what the bodies themselves noted. A body counts if its process went on to record its
 * result, which proves that it owned the run all along.
 */
import type { Line } from "./Ledger.ts"

export const LIMITS = { runs: 6, steps: 3, starts: 20, windowMs: 500 }

/** The workflow whose runs and steps are under those limits. */
export const LIMITED = "limited"

/** From one line of the ledger to another. */
interface Span {
  readonly from: number
  to: number
}

type Body = Span & { readonly runId: string; readonly at: number }

/** Tells the step whose result is at this position of a stream, if it is one. */
export type CompletedAt = (streamId: string, position: number) => string | undefined

const ownersBodies = (ledger: ReadonlyArray<Line>, completedAt: CompletedAt): Array<Body> => {
  const latest = new Map<string, Body>()
  const proved: Array<Body> = []
  for (const [index, line] of ledger.entries()) {
    if (line._tag === "Acknowledged") {
      for (let position = line.version - line.digests.length + 1; position <= line.version; position++) {
        const body = latest.get(`${line.writer} ${line.streamId} ${completedAt(line.streamId, position)}`)
        if (body) proved.push(body)
      }
    } else if (line.runId.startsWith(`${LIMITED}-`)) {
      const key = `${line.writer} run/${line.runId} ${line.stepId}`
      if (line._tag === "Ran") latest.set(key, { runId: line.runId, at: line.at, from: index, to: index })
      else Object.assign(latest.get(key) ?? {}, { to: index })
    }
  }
  return proved
}

const mostAtOnce = (spans: Iterable<Span>): number => {
  const changes = [...spans].flatMap(({ from, to }) => [
    { at: from, by: 1 },
    { at: to + 0.5, by: -1 }
  ])
  let [now, most] = [0, 0]
  for (const { by } of changes.sort((a, b) => a.at - b.at)) most = Math.max(most, (now += by))
  return most
}

export const auditQuotas = (ledger: ReadonlyArray<Line>, completedAt: CompletedAt) => {
  const bodies = ownersBodies(ledger, completedAt)
  const runs = new Map<string, Span>()
  for (const { runId, from, to } of bodies) {
    const known = runs.get(runId) ?? { from, to }
    runs.set(runId, { from: Math.min(known.from, from), to: Math.max(known.to, to) })
  }
  const most = {
    runs: mostAtOnce(runs.values()),
    steps: mostAtOnce(bodies),
    starts: mostAtOnce(bodies.map(({ at }) => ({ from: at, to: at + LIMITS.windowMs - 1 })))
  }
  const exceeded = (["runs", "steps", "starts"] as const)
    .filter((what) => most[what] > LIMITS[what])
    .map((what) => `${most[what]} ${what} under a limit of ${LIMITS[what]}`)
  return { underQuota: bodies.length, exceeded }
}
