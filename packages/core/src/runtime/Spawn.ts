/** The step that starts an independent run. It is an ordinary step whose body submits, so every runner can request it. */
import * as Effect from "effect/Effect"
import type { Declaration } from "../authoring/Workflow.ts"
import { checkFields, START_FIELDS } from "../Fields.ts"
import { Host } from "../Host.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type { AttemptResult, RequestBase } from "../kernel/turn/Requests.ts"
import { type SubmitOptions, WorkflowEngine } from "../services/ports/WorkflowEngine.ts"
import { outlastOutage } from "../store/Retries.ts"
import type { BodyRequest } from "./Journal.ts"

export type SpawnOptions = Omit<SubmitOptions, "detach">

/**
 * The step's output is the run's id. Unless one is given, that is the step's idempotency key, so an attempt that is made
 * again after a crash finds the run that the first one started. A run that cannot be started fails the step as a defect.
 */
export const spawnRequest = (
  base: RequestBase,
  workflow: string | Declaration<any, any, any>,
  input: unknown,
  options: SpawnOptions = {}
): BodyRequest => ({
  ...base,
  kind: "step",
  run: ({ idempotencyKey }) =>
    Effect.gen(function* () {
      // A body that has no fiber setup of its own runs with the engine's services.
      const engine = yield* Effect.serviceOptional(WorkflowEngine).pipe(Effect.orDie)
      const own = options.runId === undefined && ({ runId: idempotencyKey, ifExists: "join" } as const)
      const submit = engine.submit(workflow as string, input, { ...options, ...own, detach: true })
      const checked = checkFields("`options`", options, ["runId", "ifExists", ...START_FIELDS])
      return yield* Effect.match(Effect.zipRight(checked, outlastOutage({ host: yield* Host }, submit)), {
        onSuccess: ({ workflowRunId }): AttemptResult => ({ _tag: "Completed", output: workflowRunId }),
        onFailure: (error): AttemptResult => ({ _tag: "Failed", reason: "defect", error: serializeError(error) })
      })
    })
})
