/** How far a run's compensation got, and what it has left in effect. The text is not yet safe to print. */
import { type ReadError, RunQuery, type RunView, StepId } from "@runfold/core"
import * as Effect from "effect/Effect"
import { messageWithCauses } from "./Errors.ts"

export interface NotUndone {
  /** Set if the step is a descendant's. */
  readonly runId?: string | undefined
  readonly stepId: string
  readonly why: string
}

const SUFFIX = StepId.compensationOf("")

/** A compensation that failed counts at once, also if the run is still open or was then terminated. */
const ownNotUndone = ({ notUndone = [], steps }: RunView): Array<NotUndone> => {
  const failed = new Map(
    steps.flatMap(({ stepId, kind, status, error }) =>
      kind === "compensation" && status === "failed" && error ? [[stepId.slice(0, -SUFFIX.length), error] as const] : []
    )
  )
  return [...new Set([...notUndone, ...failed.keys()])].map((stepId) => {
    const error = failed.get(stepId)
    const why = error ? `its compensation failed: ${messageWithCauses(error)}` : "it was copied from another run"
    return { stepId, why }
  })
}

/** A child that did not complete undoes its own steps, so its parent's log does not say if that failed. */
export const notUndoneOf = (run: RunView): Effect.Effect<Array<NotUndone>, ReadError, RunQuery> =>
  Effect.gen(function* () {
    const found = ownNotUndone(run)
    if (run.runner === "graph" || (run.status !== "failed" && run.status !== "cancelled")) return found
    const query = yield* RunQuery
    const own = new Set(run.children)
    for (const { childRunId: runId, status } of run.steps) {
      if (runId === undefined || status === "completed" || !own.has(runId)) continue
      const inChild = yield* Effect.flatMap(query.get(runId), notUndoneOf).pipe(
        Effect.catchTag("RunNotFound", () => Effect.succeed([]))
      )
      found.push(...inChild.map((each) => ({ ...each, runId: each.runId ?? runId })))
    }
    return found
  })

export const undoingOf = (
  { compensated, status }: Pick<RunView, "compensated" | "status">,
  notUndone: ReadonlyArray<NotUndone>
): string | undefined => {
  if (notUndone.length > 0) return "not all undone"
  if (!compensated) return undefined
  if (status === "terminated") return "stopped while compensating"
  return status === "failed" || status === "cancelled" ? "compensated" : "compensating"
}
