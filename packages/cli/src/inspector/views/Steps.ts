/** A run's steps as the rows of a waterfall. */
import { type RunEvent, type RunState, type StepRef, type StepState, Value, type Wait } from "@runfold/core"
import { Gates } from "@runfold/graph"
import * as Predicate from "effect/Predicate"
import type { Snapshot } from "../LogCache.ts"
import type { Gate, Span, StepDetail, StepRow, Waiting } from "../Protocol.ts"
import { errorNote, waitNote } from "./Events.ts"
import { line, paragraph, show, showError } from "./BoundedText.ts"

const MAX_SPANS = 24

export interface PlacedStep {
  readonly step: StepState
  readonly depth: number
}

/** The step that called this one, else the nearest whose id it extends. */
const parentOf = (state: RunState, { ref }: StepState): StepState | undefined => {
  let parent = ref.parent === undefined ? undefined : state.steps.get(ref.parent)
  for (let end = ref.stepId.lastIndexOf("/"); !parent && end > 0; end = ref.stepId.lastIndexOf("/", end - 1)) {
    parent = state.steps.get(ref.stepId.slice(0, end))
  }
  return parent
}

/** Each step is followed by those nested in it. */
export const outline = (state: RunState, depth: number): Array<PlacedStep> => {
  const nested = new Map<StepState | undefined, Array<StepState>>()
  for (const step of state.steps.values()) {
    const parent = parentOf(state, step)
    const siblings = nested.get(parent)
    if (siblings) siblings.push(step)
    else nested.set(parent, [step])
  }
  const placed: Array<PlacedStep> = []
  const place = (parent: StepState | undefined, depth: number): void =>
    nested.get(parent)?.forEach((step) => {
      placed.push({ step, depth })
      place(step, depth + 1)
    })
  place(undefined, depth)
  return placed
}

/** The step's events up to the snapshot, since it was last forgotten. */
const eventsOf = ({ log, event }: Snapshot, step: StepState): Array<RunEvent> =>
  (log.stepEvents.get(step.ref.stepId) ?? []).filter(
    ({ position }) => position >= step.firstPosition && position <= event.position
  )

type Opening = Pick<Span, "kind" | "note" | "from">

const opening = (event: RunEvent): Opening | undefined => {
  switch (event._tag) {
    case "StepStarted":
      return { kind: "attempt", note: `Attempt ${event.attempt}`, from: event.at }
    case "StepWaiting":
      return { kind: "wait", note: waitNote(event.wait), from: event.at }
    case "StepAttemptFailed":
      return { kind: "wait", note: waitNote({ kind: "retry", dueAt: event.retryAt }), from: event.at }
    case "ChildStarted":
      return { kind: "child", note: line(`Child run of ${event.child.workflow}`), from: event.at }
    default:
      return undefined
  }
}

const closing = (open: Opening, event: RunEvent): Pick<Span, "outcome" | "note"> => {
  if (event._tag === "StepFailed" || event._tag === "StepAttemptFailed") {
    return { outcome: "failed", note: `${open.note} failed. ${errorNote(event.error)}` }
  }
  if (event._tag === "StepAbandoned") return { outcome: "stopped", note: `${open.note}, abandoned` }
  return open.kind === "attempt" && event._tag === "StepStarted"
    ? { outcome: "stopped", note: `${open.note}, cut off` }
    : { outcome: "completed", note: open.note }
}

/** `time` is how far a span that is still open reaches. */
export const spansOf = (snapshot: Snapshot, step: StepState, time: number): Array<Span> => {
  const spans: Array<Span> = []
  let open: Opening | undefined
  for (const event of eventsOf(snapshot, step)) {
    if (event._tag === "SignalRejected") continue
    const next = opening(event)
    // A result may be the first that the log says of an attempt.
    if (next === undefined || event._tag === "StepAttemptFailed") {
      open ??= { kind: "attempt", note: `Attempt ${step.ref.attempt}`, from: event.at }
    }
    if (open) spans.push({ ...open, ...closing(open, event), to: event.at, position: event.position })
    open = next
  }
  const { ending } = snapshot.state
  if (open) {
    const to = Math.max(open.from, ending?.at ?? time)
    spans.push({ ...open, outcome: ending ? "stopped" : "open", to, position: step.lastPosition })
  }
  return spans
}

/** A graph's loops and gates repeat their steps under one name. */
export const iterationOf = ({ meta }: StepRef): number | undefined =>
  Predicate.hasProperty(meta, "iteration") && typeof meta.iteration === "number" ? meta.iteration : undefined

export const stepRow = (snapshot: Snapshot, { step, depth }: PlacedStep, time: number): StepRow => {
  const { stepId, nodeName, kind, attempt } = step.ref
  const spans = spansOf(snapshot, step, time)
  return {
    runId: snapshot.state.created.runId,
    stepId,
    name: line(nodeName),
    kind,
    status: step.status,
    attempt,
    iteration: iterationOf(step.ref),
    depth,
    childRunId: step.childRunId,
    time: { from: step.startedAt, to: spans.at(-1)?.to ?? step.updatedAt },
    spans: spans.slice(-MAX_SPANS)
  }
}

const gateOf = (runId: string, stepId: string, wait: Extract<Wait, { kind: "signal" }>): Gate | undefined => {
  const { kind, signal, key = "", payload = null } = wait
  const gate = Gates.fromPending(runId, { stepId, kind, signal, key, payload: Value.decode(payload) })
  return gate && { key: gate.key, message: paragraph(gate.message), decisions: gate.decisions }
}

export const waitingOf = (snapshot: Snapshot, step: StepState): Waiting | undefined => {
  const { ref, wait } = step
  const last = eventsOf(snapshot, step).at(-1)
  return (
    wait && {
      stepId: ref.stepId,
      name: line(ref.nodeName),
      note: waitNote(wait),
      rejected: last?._tag === "SignalRejected" ? errorNote(last.error) : undefined,
      dueAt: "dueAt" in wait ? wait.dueAt : undefined,
      childRunId: wait.kind === "child" ? wait.childRunId : undefined,
      ...(wait.kind === "signal" && {
        signal: wait.signal,
        key: wait.key,
        gate: gateOf(snapshot.state.created.runId, ref.stepId, wait)
      })
    }
  )
}

export const stepDetail = (snapshot: Snapshot, step: StepState, time: number): StepDetail => {
  const { result, wait, lastPosition, ref } = step
  const failure =
    result?._tag === "Completed" ? undefined : eventsOf(snapshot, step).findLast((event) => "error" in event)
  const waiting = snapshot.state.ending ? undefined : waitingOf(snapshot, step)
  const payload = wait && "payload" in wait && !waiting?.gate ? wait.payload : undefined
  const skipped = result?._tag === "Completed" ? result.skipped : undefined
  const hasOutput = result?._tag === "Completed" && skipped === undefined && ref.kind !== "sleep"
  return {
    ...stepRow(snapshot, { step, depth: 0 }, time),
    output: hasOutput ? show(result.output, lastPosition) : undefined,
    error: failure && showError(failure.error, failure.position),
    skipped: skipped && paragraph(skipped),
    waiting,
    payload: payload === undefined ? undefined : show(payload, lastPosition)
  }
}
