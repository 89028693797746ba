import { isDeepStrictEqual } from "node:util"
import type { SerializedError } from "../log/SerializedError.ts"
import type { RunView, StepView } from "../ports/Results.ts"
import type { Difference } from "./Replay.ts"

const gist = (error: SerializedError | undefined) => error && { name: error.name, message: error.message }

const stepsOf = (run: RunView) =>
  new Map(
    run.steps.map(({ stepId, status, output, error }: StepView) => [
      stepId,
      {
        status,
        ...(output !== undefined && { output }),
        ...(error && status !== "completed" && { error: gist(error) })
      }
    ])
  )

export const diff = (a: RunView, b: RunView): Array<Difference> => {
  const [stepsA, stepsB] = [stepsOf(a), stepsOf(b)]
  const field = (subject: "workflow" | "version" | "input" | "status" | "output") => ({
    subject,
    a: a[subject],
    b: b[subject]
  })
  const steps = [...new Set([...stepsA.keys(), ...stepsB.keys()])].map((stepId): Difference => ({
    subject: "step",
    stepId,
    a: stepsA.get(stepId),
    b: stepsB.get(stepId)
  }))
  const errors: Difference = { subject: "error", a: gist(a.error), b: gist(b.error) }
  return [
    field("workflow"),
    field("version"),
    field("input"),
    ...steps,
    field("status"),
    field("output"),
    errors
  ].filter((pair) => !isDeepStrictEqual(pair.a, pair.b))
}
