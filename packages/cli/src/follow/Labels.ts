/** The words for runs, steps and waits that the plain lines, the live tree and `show` share. All are printable. */
import type { PendingOperation, RunState, StepRef, Wait } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import * as Text from "../terminal/Text.ts"
import { itemOf, itemStepsOf, progressOf, progressText } from "../views/FanOut.ts"
import type { RunNode } from "./RunTree.ts"

/** The id, which commands take, and the item of a fan-out or else the name, if that says more. */
export const stepLabel = (step: Pick<StepRef, "nodeId" | "nodeName" | "stepId" | "meta">): string => {
  const { nodeId, stepId } = step
  const name = itemOf(step) ?? step.nodeName
  return name === nodeId || name === stepId ? Text.inline(stepId) : `${Text.inline(stepId)} (${Text.excerpt(name, 80)})`
}

const stepIn = ({ steps }: RunState, stepId: string) => {
  const step = steps.get(stepId)
  return step && { ...step.ref, status: step.status }
}

/** How the children of a fan-out have fared, if the step is one. */
export const fanOutLabel = (state: RunState, stepId: string): string | undefined => {
  const step = stepIn(state, stepId)
  const progress = step && progressOf(itemStepsOf(step, (id) => stepIn(state, id)))
  return progress && progressText(progress)
}

/** Each step before those inside it, with its depth. Steps side by side keep their order. */
export const outline = <A>(steps: Iterable<A>, idOf: (step: A) => string): Array<readonly [step: A, depth: number]> => {
  const inside = new Map(Array.from(steps, (step) => [idOf(step), { step, inner: [] as Array<string> }]))
  const enclosing = (stepId: string): string | undefined => {
    const outer = stepId.slice(0, Math.max(0, stepId.lastIndexOf("/")))
    return outer === "" ? undefined : inside.has(outer) ? outer : enclosing(outer)
  }
  const tops: Array<string> = []
  for (const stepId of inside.keys()) (inside.get(enclosing(stepId) ?? "")?.inner ?? tops).push(stepId)
  const walk = (stepIds: ReadonlyArray<string>, depth: number): Array<readonly [A, number]> =>
    stepIds.flatMap((stepId) => {
      const entry = inside.get(stepId)
      return entry ? [[entry.step, depth] as const, ...walk(entry.inner, depth + 1)] : []
    })
  return walk(tops, 0)
}

const firstLine = (text: string): string => Text.excerpt(text.trim().replace(/\r?\n[^]*/, " …"))

export const runLabel = ({ created }: RunState): string =>
  `${Text.inline(created.workflow)} (run ${Text.inline(created.runId)})`

/** The steps that lead from the top run down to this one, to go before a label. */
export const pathTo = ({ parent, state }: RunNode): string =>
  parent ? `${pathTo(parent)}${Text.inline(state.created.parent?.stepId ?? "")} › ` : ""

export const quotaLabel = (name: string, key: string | undefined): string =>
  `quota ${Text.quote(name)}${key === undefined ? "" : ` for ${Text.quote(key)}`}`

/** `when` words a time: as a date in a record, as a countdown on a live screen. */
export const waitingFor = (wait: Wait | PendingOperation, when: (at: number) => string): string => {
  switch (wait.kind) {
    case "sleep":
      return `wakes ${when(wait.dueAt ?? 0)}`
    case "retry":
      return `tries again ${when(wait.dueAt ?? 0)}`
    case "signal": {
      const question = Predicate.hasProperty(wait.payload, "message") && wait.payload.message
      if (typeof question === "string") return `for an answer: ${firstLine(question)}`
      const timeout = wait.dueAt === undefined ? "" : `, gives up ${when(wait.dueAt)}`
      return `for signal ${Text.quote(wait.signal ?? "")}${timeout}`
    }
    case "quota":
      return `for ${quotaLabel(wait.quota ?? "", wait.key)}`
    case "external":
      return `for ${Text.inline(wait.operation ?? "")}`
    case "child":
      return `for run ${Text.inline(wait.childRunId ?? "")}`
    default:
      return "for its steps"
  }
}
