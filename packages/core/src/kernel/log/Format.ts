/** What a reader needs in order to understand an event. Format 1 accepts unknown fields and types, and would misread these. */
import type { EventBody } from "./Event.ts"
import type { RunState } from "./RunState.ts"
import * as Value from "./Value.ts"

export const LATEST_FORMAT = 2

/** An event holds at most one value. */
export const valueIn = (event: EventBody): Value.Json | undefined => {
  switch (event._tag) {
    case "RunCreated":
    case "RunContinued":
      return event.input
    case "StatePublished":
      return event.value
    case "SignalReceived":
      return event.payload
    case "StepWaiting":
      return "payload" in event.wait ? event.wait.payload : undefined
    case "StepCompleted":
    case "RunCompleted":
      return event.output
    case "StepAttemptFailed":
    case "StepFailed":
    case "RunFailed":
      return event.failure
    case "CompensationStarted":
      return event.failure?.failure
    default:
      return undefined
  }
}

export const hasNewFields = (event: EventBody): boolean => {
  switch (event._tag) {
    case "RunCreated":
      return (
        (event.rules ??
          event.labels ??
          event.startAt ??
          event.timeoutAt ??
          event.priority ??
          event.quotas ??
          event.parent?.quotas) !== undefined
      )
    case "StepWaiting":
      return event.wait.kind === "quota"
    case "RunForked":
      return event.fromNonce !== undefined
    case "RunReopened":
      return event.cause === "terminate" || event.cause === "compensate"
    case "RunUpgraded":
    case "RunContinued":
    case "RunBlocked":
    case "PatchApplied":
    case "PromiseShared":
    case "StatePublished":
    case "RunLabelled":
    case "FeedOpened":
    case "SignalHandled":
    case "PermitRequested":
    case "PermitGranted":
    case "PermitWithdrawn":
    case "PermitReturned":
    case "RunAdmitted":
      return true
    default:
      return false
  }
}

/** Whether fewer processes can read the run once it has this event. */
export const changesNeeds = (state: Pick<RunState, "format">, event: EventBody): boolean => {
  let changes = state.format < formatOf(event)
  Value.eachNeed(valueIn(event), () => (changes = true))
  return changes
}

/** The earliest format that says all of the event. */
export const formatOf = (event: EventBody): number => {
  let isNew = hasNewFields(event)
  Value.eachNeed(valueIn(event), () => (isNew = true))
  return isNew ? 2 : 1
}
