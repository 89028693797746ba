/** Calls a plugin's handler for an operation, and puts its answer in the journal's terms. */
import type { AttemptResult, Journal, Json, SerializedError, ValueCodec } from "@runfold/core"
import type { MessageOf } from "@runfold/step/code"
import * as Either from "effect/Either"
import { type DurableHandler, SuspendIsolate } from "../Plugin.ts"
import { placeError } from "./RecordedErrors.ts"
import { secretsIn } from "./StoredValues.ts"
import type { LoadedWorkflow } from "./LoadedWorkflow.ts"

/** Shorter text turns up in messages by chance. */
const MIN_SECRET_LENGTH = 8

const textsIn = (value: unknown): Array<string> =>
  typeof value === "string" ? [value] : typeof value === "object" ? Object.values(value ?? {}).flatMap(textsIn) : []

/** An error often quotes its input. It must not show the workflow or the log a secret that the handler was given. */
const maskSecrets = (error: SerializedError, payload: Json, values: ValueCodec): SerializedError => {
  const secrets = secretsIn(payload)
    .flatMap((v) => textsIn(values.reveal({ $: "Redacted", v })))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [
      secret,
      Either.getOrElse(
        Either.try(() => encodeURIComponent(secret)),
        () => secret
      )
    ])
  if (secrets.length === 0) return error
  const mask = (text: string) => secrets.reduce((masked, secret) => masked.replaceAll(secret, "<redacted>"), text)
  return JSON.parse(JSON.stringify(error, (_key, value: unknown) => (typeof value === "string" ? mask(value) : value)))
}

/** Never rejects. */
export const callHandler = async (
  { run, values }: Journal,
  workflow: LoadedWorkflow,
  handler: DurableHandler,
  { stepId, name, value, site }: MessageOf<"Request">,
  signal: AbortSignal
): Promise<AttemptResult> => {
  const failed = (reason: "error" | "defect", thrown: unknown): AttemptResult => ({
    _tag: "Failed",
    reason,
    error: maskSecrets(placeError(thrown, workflow.compiled.frames(site.stack ?? "")), value, values)
  })
  // A defect is never asked again, since the handler has done its work.
  const storing = (answer: unknown, onRight: (json: Json) => AttemptResult) =>
    Either.match(values.encode(answer), { onLeft: (error) => failed("defect", error), onRight })
  try {
    const payload = values.decode(value) as Array<unknown>
    const input = { instanceId: run.created.runId, workflow: run.created.workflow, run: run.turn, stepId, payload }
    return storing(await handler(input, { signal }), (output) => ({ _tag: "Completed", output }))
  } catch (thrown) {
    if (!(thrown instanceof SuspendIsolate)) return failed("error", thrown)
    return storing(thrown.payload, (payload) => ({ _tag: "Suspended", operation: name, payload }))
  }
}
