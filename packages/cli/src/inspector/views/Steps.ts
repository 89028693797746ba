/** A run's steps as the rows of a waterfall. */
import type { RunEvent, RunState, StepRef, StepState, StepStatus } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { itemOf, itemStepsOf, progressOf } from "../../views/FanOut.ts"
import type { Snapshot } from "../LogCache.ts"
import type { Span, StepRow } from "../Protocol.ts"
import { errorNote, waitNote } from "./Events.ts"
import { line } from "./BoundedText.ts"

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
export const eventsOf = ({ log, event }: Snapshot, step: StepState): Array<RunEvent> =>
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

/** A step that an ended run left open is no longer running or waiting. */
export const statusIn = ({ ending, openSteps }: RunState, { ref, status }: StepState): StepStatus =>
  ending && openSteps.has(ref.stepId) ? "abandoned" : status

/** The steps of a fan-out's items. */
export const itemsOf = (state: RunState, fanOut: StepState) => {
  const flat = (step: StepState) => ({ ...step, ...step.ref, status: statusIn(state, step) })
  return itemStepsOf(flat(fanOut), (stepId) => {
    const step = state.steps.get(stepId)
    return step && flat(step)
  })
}

const bounded = (spans: ReadonlyArray<Span>): ReadonlyArray<Span> => {
  const earlier = spans.slice(0, 1 - MAX_SPANS)
  const [first, last] = [earlier[0], earlier.at(-1)]
  if (spans.length <= MAX_SPANS || !first || !last) return spans
  const outcome = earlier.some((span) => span.outcome === "failed") ? "failed" : "completed"
  const note = `${earlier.length} earlier attempts and waits`
  return [{ ...last, kind: first.kind, from: first.from, outcome, note }, ...spans.slice(earlier.length)]
}

export const stepRow = (snapshot: Snapshot, { step, depth }: PlacedStep, time: number): StepRow => {
  const { stepId, nodeName, kind, attempt } = step.ref
  const spans = spansOf(snapshot, step, time)
  return {
    runId: snapshot.state.created.runId,
    stepId,
    name: line(nodeName),
    kind,
    status: statusIn(snapshot.state, step),
    attempt,
    iteration: iterationOf(step.ref),
    item: itemOf(step.ref),
    fanOut: progressOf(itemsOf(snapshot.state, step)),
    depth,
    childRunId: step.childRunId,
    time: { from: step.startedAt, to: spans.at(-1)?.to ?? step.updatedAt },
    spans: bounded(spans)
  }
}
