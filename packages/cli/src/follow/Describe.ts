/** The words for runs, steps and waits that the plain lines, the live tree and `show` share. All are printable. */
import type { PendingOperation, RunState, StepRef, Wait } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import * as Text from "../terminal/Text.ts"
import type { RunNode } from "./Tree.ts"

/** The id, which commands take, and the name if that says more. */
export const stepLabel = ({ nodeId, nodeName, stepId }: Pick<StepRef, "nodeId" | "nodeName" | "stepId">): string =>
  nodeName === nodeId || nodeName === stepId
    ? Text.inline(stepId)
    : `${Text.inline(stepId)} (${Text.excerpt(nodeName, 80)})`

export const runLabel = ({ created }: RunState): string =>
  `${Text.inline(created.workflow)} (run ${Text.inline(created.runId)})`

/** The steps that lead from the top run down to this one, to go before a label. */
export const pathTo = ({ parent, state }: RunNode): string =>
  parent ? `${pathTo(parent)}${Text.inline(state.created.parent?.stepId ?? "")} › ` : ""

/** `when` words a time: as a date in a record, as a countdown on a live screen. */
export const waitingFor = (wait: Wait | PendingOperation, when: (at: number) => string): string => {
  switch (wait.kind) {
    case "sleep":
      return `wakes ${when(wait.dueAt ?? 0)}`
    case "retry":
      return `tries again ${when(wait.dueAt ?? 0)}`
    case "signal": {
      const question = Predicate.hasProperty(wait.payload, "message") && wait.payload.message
      if (typeof question === "string") return `for an answer: ${Text.excerpt(question.trim())}`
      const timeout = wait.dueAt === undefined ? "" : `, gives up ${when(wait.dueAt)}`
      return `for signal ${Text.quote(wait.signal ?? "")}${timeout}`
    }
    case "external":
      return `for ${Text.inline(wait.operation ?? "")}`
    case "child":
      return `for run ${Text.inline(wait.childRunId ?? "")}`
    default:
      return "for its steps"
  }
}
