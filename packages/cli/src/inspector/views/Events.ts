/** Events in a line each. */
import {
  describeError,
  describeEvent,
  describeWait,
  type RunEvent,
  type SerializedError,
  type Wait
} from "@runfold/core"
import * as Text from "../../terminal/Text.ts"
import { fieldFirst } from "../../views/Errors.ts"
import type { Answers, EventLine, Run, Tone } from "../Protocol.ts"
import { line, show } from "./BoundedText.ts"

/** A slider has no room for more. */
const MAX_MARKS = 120

const TONES: Partial<Record<RunEvent["_tag"], Tone>> = {
  StepCompleted: "good",
  RunCompleted: "good",
  StepAttemptFailed: "bad",
  StepFailed: "bad",
  SignalRejected: "bad",
  RunFailed: "bad",
  RunBlocked: "bad",
  RunTerminated: "bad",
  StepWaiting: "wait",
  PermitRequested: "wait",
  RunPaused: "wait",
  CancelRequested: "wait",
  CompensationStarted: "wait",
  StepStarted: "busy",
  ChildStarted: "busy",
  SignalReceived: "busy",
  RunReopened: "busy",
  RunContinued: "busy",
  RunUpgraded: "busy",
  RunForked: "busy"
}

export const errorNote = (error: SerializedError): string => line(Text.gist(describeError(error)))

export const waitNote = (wait: Wait): string => line(describeWait(wait))

const noteOf = (event: RunEvent): string => {
  if (event._tag === "SignalRejected") return fieldFirst(event.error.message)
  return "error" in event ? errorNote(event.error) : describeEvent(event)
}

export const eventLine = (event: RunEvent): EventLine => ({
  position: event.position,
  at: event.at,
  tag: event._tag,
  tone: TONES[event._tag] ?? "plain",
  stepId: "stepId" in event ? event.stepId : undefined,
  note: line(noteOf(event))
})

export const eventDetail = (event: RunEvent): Answers["event"] => {
  const { _tag, position, at: _at, turn, bookmark: _bookmark, offset: _offset, ...fields } = event
  return { ...eventLine(event), turn, fields: show(fields as never, position) }
}

const ROUTINE = new Set<RunEvent["_tag"]>([
  "StepStarted",
  "StepCompleted",
  "StepWaiting",
  "ChildStarted",
  "PermitRequested"
])

/** At most one for each stretch of the log. A failure wins its stretch. */
export const marksOf = (events: ReadonlyArray<RunEvent>): Run["marks"] => {
  const marks = new Map<number, Run["marks"][number]>()
  for (const { _tag, position } of events) {
    const tone = TONES[_tag]
    if (tone === undefined || ROUTINE.has(_tag)) continue
    const stretch = Math.floor(((position - 1) / events.length) * MAX_MARKS)
    if (marks.get(stretch)?.tone !== "bad") marks.set(stretch, { position, tone })
  }
  return [...marks.values()]
}
