/** Where two runs differ. Secrets are compared once opened, and are shown as `Redacted`. */
import { isDeepStrictEqual } from "node:util"
import type { RunState } from "../kernel/log/RunState.ts"
import type { SerializedError } from "../kernel/log/SerializedError.ts"
import type { Codec } from "../kernel/log/Value.ts"
import type { RunView, StepView } from "../services/ports/Results.ts"
import { viewOf } from "../services/query/Views.ts"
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

const pairsOf = (a: RunView, b: RunView): Array<Difference> => {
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
  return [field("workflow"), field("version"), field("input"), ...steps, field("status"), field("output"), errors]
}

export const diff = (a: RunState, b: RunState, values: Codec): Array<Difference> => {
  const revealing = { ...values, decode: values.reveal }
  const differs = pairsOf(viewOf(a, revealing), viewOf(b, revealing)).map((pair) => !isDeepStrictEqual(pair.a, pair.b))
  return pairsOf(viewOf(a, values), viewOf(b, values)).filter((_, index) => differs[index])
}
