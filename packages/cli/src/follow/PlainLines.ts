/** Progress as plain lines, one event at a time. They depend on the log alone, so every reader prints the same. */
import type { RunEvent, StepRef } from "@runfold/core"
import * as Text from "../terminal/Text.ts"
import { duration, timestamp } from "../terminal/Time.ts"
import { fieldFirst, messageWithCauses } from "../views/Errors.ts"
import { fanOutLabel, pathTo, quotaLabel, runLabel, stepLabel, waitingFor } from "./Labels.ts"
import type { RunNode } from "./RunTree.ts"

type Words = readonly [verb: string, ...details: ReadonlyArray<string | undefined>]

const reasonOf = (reason: string | undefined) => reason && Text.excerpt(reason)

const stepWords = ({ state }: RunNode, event: RunEvent & StepRef): Words | undefined => {
  const took = duration(event.at - (state.steps.get(event.stepId)?.startedAt ?? event.at))
  switch (event._tag) {
    case "StepStarted":
      return ["started", event.attempt > 1 ? `attempt ${event.attempt}` : undefined]
    case "ChildStarted":
      return ["started"]
    case "StepWaiting":
      return event.wait.kind === "nested"
        ? undefined
        : ["waiting", waitingFor(event.wait, (at) => `at ${timestamp(at)}`)]
    case "StepAttemptFailed":
      return ["retrying", `in ${duration(event.retryAt - event.at)}`, Text.gist(messageWithCauses(event.error))]
    case "StepCompleted":
      return event.skipped === undefined
        ? ["completed", took, fanOutLabel(state, event.stepId)]
        : ["skipped", Text.excerpt(event.skipped)]
    case "StepFailed":
      return ["failed", took, Text.gist(messageWithCauses(event.error))]
    case "StepAbandoned":
      return ["stopped", took]
    case "SignalRejected":
      return ["refused", `a signal: ${Text.excerpt(fieldFirst(event.error.message))}`]
    default:
      return undefined
  }
}

const runWords = ({ parent, state }: RunNode, event: RunEvent): Words | undefined => {
  const took = duration(event.at - state.created.at)
  switch (event._tag) {
    case "RunCreated": {
      const { transcriptPath } = event
      return ["started", transcriptPath && `transcript ${Text.inline(transcriptPath)}`]
    }
    case "RunForked":
      return ["forked", `from run ${Text.inline(event.fromRunId)} at ${event.fromPosition}`]
    case "TurnStarted":
      return event.takeover ? ["recovered"] : undefined
    case "PermitRequested":
      return event.place === undefined || event.forStep !== undefined
        ? undefined
        : ["waiting", `for ${quotaLabel(event.quota.name, event.quota.key)}`]
    case "RunReopened":
      return ["reopened", `by ${event.cause}`]
    case "CancelRequested":
      return parent || state.cancel?.position !== event.position ? undefined : ["stopping", reasonOf(event.reason)]
    case "RunContinued":
      return ["continued", `generation ${event.generation}, version ${Text.inline(event.version)}`]
    case "RunUpgraded":
      return ["upgraded", `to version ${Text.inline(event.version)}`]
    case "RunBlocked":
      return ["blocked", Text.excerpt(event.error.message)]
    case "CompensationStarted":
      return ["undoing"]
    case "RunCompleted":
    case "RunFailed":
      return [state.status, took]
    case "RunCancelled":
    case "RunTerminated":
      return [state.status, took, reasonOf(event.reason)]
    default:
      return undefined
  }
}

/** `run` has folded the event already. */
export const plainLine = (run: RunNode, event: RunEvent): string | undefined => {
  const words = "stepId" in event ? stepWords(run, event) : runWords(run, event)
  if (words === undefined) return undefined
  const [verb, ...details] = words
  const subject = "stepId" in event ? stepLabel(event) : runLabel(run.state)
  return [`${verb.padEnd(9)} ${pathTo(run)}${subject}`, ...details.filter(Boolean)].join("  ")
}
