/** Events in a line each. */
import type { RunEvent, SerializedError, Wait } from "@runfold/core"
import { messageWithCauses, nameAndMessage } from "../../views/Errors.ts"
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
  RunTerminated: "bad",
  StepWaiting: "wait",
  RunPaused: "wait",
  CancelRequested: "wait",
  CompensationStarted: "wait",
  StepStarted: "busy",
  ChildStarted: "busy",
  SignalReceived: "busy",
  RunReopened: "busy",
  RunForked: "busy"
}

export const errorNote = (error: SerializedError): string =>
  line(nameAndMessage({ ...error, message: messageWithCauses(error) }))

const signalNote = ({ signal, key }: { readonly signal: string; readonly key?: string | undefined }): string =>
  key === undefined ? signal : `${signal} (key ${key})`

export const waitNote = (wait: Wait): string => {
  switch (wait.kind) {
    case "sleep":
      return "Sleeps"
    case "retry":
      return "Waits to retry"
    case "signal":
      return line(`Waits for signal ${signalNote(wait)}`)
    case "child":
      return "Waits for a child run"
    case "external":
      return line(`Waits for ${wait.operation}`)
    default:
      return "Waits for a nested step"
  }
}

const noteOf = (event: RunEvent): string => {
  switch (event._tag) {
    case "RunCreated":
      return `${event.workflow}, version ${event.version}`
    case "RunForked":
      return `From ${event.fromRunId} at event ${event.fromPosition}`
    case "TurnStarted":
      return `Turn ${event.turn}, ${event.takeover ? "taken over " : ""}by process ${event.owner.pid} on ${event.owner.host}`
    case "SignalReceived":
      return signalNote(event)
    case "StepStarted":
      return event.attempt > 1 ? `Attempt ${event.attempt}` : ""
    case "StepWaiting":
      return waitNote(event.wait)
    case "StepCompleted":
      return event.skipped === undefined ? "" : `Skipped: ${event.skipped}`
    case "StepsForgotten":
    case "StepsRetried":
      return event.stepIds.join(", ")
    case "ChildStarted":
      return `${event.child.workflow}, run ${event.childRunId}`
    case "ChildEnded":
      return `Run ${event.childRunId} ${event.status}`
    case "RunReopened":
      return `By ${event.cause}`
    default:
      return "error" in event ? errorNote(event.error) : "reason" in event ? (event.reason ?? "") : ""
  }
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
  const { _tag, position, at: _at, turn, ...fields } = event
  return { ...eventLine(event), turn, fields: show(fields as never, position) }
}

const ROUTINE = new Set<RunEvent["_tag"]>(["StepStarted", "StepCompleted", "StepWaiting", "ChildStarted"])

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
