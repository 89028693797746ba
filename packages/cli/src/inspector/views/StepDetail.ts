/** All that the panel of one step shows. */
import type { RunEvent, StepState } from "@runfold/core"
import * as Text from "../../terminal/Text.ts"
import { itemOf, metaField } from "../../views/FanOut.ts"
import type { Snapshot } from "../LogCache.ts"
import type { StepDetail } from "../Protocol.ts"
import { line, paragraph, show, showError } from "./BoundedText.ts"
import { slice } from "./Slice.ts"
import { eventsOf, itemsOf, spansOf, stepRow } from "./Steps.ts"
import { waitingOf } from "./Waits.ts"

const PAGE = 30
/** The page polls each of them. */
const MAX_FEEDS = 5
const RUNS_A_PROGRAM = new Set<unknown>(["bash", "script", "prompt", "command"])

/** Where each of the panel's lists starts. By default the history shows its end, and the items their start. */
export interface Pages {
  readonly history?: number | undefined
  readonly items?: number | undefined
}

const itemsPage = ({ state }: Snapshot, step: StepState, from: number): StepDetail["items"] => {
  const items = itemsOf(state, step).sort((a, b) => Number(b.status === "failed") - Number(a.status === "failed"))
  if (items.length === 0) return undefined
  return slice(items, from, PAGE, (item) => ({
    stepId: item.stepId,
    item: itemOf(item) ?? line(item.nodeName),
    status: item.status,
    childRunId: item.childRunId,
    error:
      item.result?._tag === "Failed"
        ? Text.gist(item.result.error.message.replace(/^Child run "[^"]*" failed: /, ""))
        : undefined
  }))
}

const printedOf = ({ state }: Snapshot, step: StepState, events: ReadonlyArray<RunEvent>): StepDetail["printed"] => {
  const started = events.findLast((event) => event._tag === "StepStarted")
  if (started === undefined || state.created.transcriptPath === undefined || step.status === "skipped") return undefined
  const expected = RUNS_A_PROGRAM.has(metaField(step.ref, "kind"))
  return { position: started.position, attempt: started.attempt, expected }
}

export const stepDetail = (snapshot: Snapshot, step: StepState, time: number, pages: Pages): StepDetail => {
  const { result, wait, lastPosition, ref } = step
  const events = eventsOf(snapshot, step)
  const failure = result?._tag === "Completed" ? undefined : events.findLast((event) => "error" in event)
  const waiting = snapshot.state.ending ? undefined : waitingOf(snapshot, step)
  const payload = wait && "payload" in wait && wait.payload !== undefined ? show(wait.payload, lastPosition) : undefined
  const skipped = result?._tag === "Completed" ? result.skipped : undefined
  const prompt = metaField(ref, "prompt")
  const hasOutput = result?._tag === "Completed" && skipped === undefined && ref.kind !== "sleep"
  return {
    ...stepRow(snapshot, { step, depth: 0 }, time),
    output: hasOutput ? show(result.output, lastPosition) : undefined,
    error: failure && showError(failure.error, failure.position),
    skipped: skipped && paragraph(skipped),
    waiting,
    prompt: typeof prompt === "string" ? show(prompt, lastPosition) : undefined,
    // A gate's notice has its question, but only the payload's download has the whole of a very long one.
    payload: waiting?.gate && !payload?.cut ? undefined : payload,
    generation: snapshot.state.generation,
    feeds: [...(snapshot.state.feeds.get(ref.stepId) ?? [])].slice(0, MAX_FEEDS),
    history: slice(spansOf(snapshot, step, time), pages.history ?? Infinity, PAGE, (span) => span),
    items: itemsPage(snapshot, step, pages.items ?? 0),
    printed: printedOf(snapshot, step, events)
  }
}
