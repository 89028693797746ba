/** How far a graph's fan-out has come. It may complete although children failed, so its own status does not tell. */
import type { StepView } from "@runfold/core"

export interface FanOutProgress {
  /** Of items, also those that have not started. */
  readonly total: number
  readonly completed: number
  readonly failed: number
}

type Step = Pick<StepView, "stepId" | "status"> & { readonly meta?: unknown }

export const metaField = ({ meta }: Pick<Step, "meta">, name: string): unknown =>
  (meta as Readonly<Record<string, unknown>> | null | undefined)?.[name]

/** The item that a step of a fan-out stands for, as short JSON. */
export const itemOf = (step: Pick<Step, "meta">): string | undefined => {
  const item = metaField(step, "item")
  return typeof item === "string" ? item : undefined
}

/** The steps of the items that have started, in order. A step that is no fan-out has none. */
export const itemStepsOf = <A extends Step>(step: Step, stepOf: (stepId: string) => A | undefined): Array<A> => {
  const found: Array<A> = []
  if (metaField(step, "kind") !== "workflow") return found
  for (let next = stepOf(`${step.stepId}/0`); next; next = stepOf(`${step.stepId}/${found.length}`)) found.push(next)
  return found
}

export const progressOf = (items: ReadonlyArray<Step>): FanOutProgress | undefined => {
  const last = items.at(-1)
  const having = (status: Step["status"]) => items.filter((item) => item.status === status).length
  return (
    last && {
      total: Math.max(items.length, Number(metaField(last, "count")) || 0),
      completed: having("completed"),
      failed: having("failed")
    }
  )
}

export const progressText = ({ total, completed, failed }: FanOutProgress): string =>
  failed > 0 && failed + completed === total
    ? `${failed} of ${total} failed`
    : `${completed} of ${total} completed${failed > 0 ? `, ${failed} failed` : ""}`
