/** Errors as the log keeps them: through `serializeError`, with the author's lines and no path of the host's. */
import { type SerializedError, serializeError, Value } from "@runfold/core"
import { showPlace } from "../code/Build.ts"
import type { GuestFault } from "../isolate/Messages.ts"
import { breachOf } from "../Limits.ts"
import type { GuestMessageOf } from "./GuestMessage.ts"
import type { LoadedWorkflow } from "./LoadedWorkflow.ts"

/** Any error of the host's, with these frames of the author's in place of its own stack. */
export const placeError = (error: unknown, frames: ReadonlyArray<string>): SerializedError => {
  const { stack: _hostStack, ...plain } = serializeError(error)
  return frames.length > 0 ? { ...plain, stack: [`${plain.name}: ${plain.message}`, ...frames].join("\n") } : plain
}

/** An object for `serializeError` to bound and filter. Its class is inherited, so that it is in `data` only if it was. */
const revive = ({ name, message, data = {}, class: errorClass, cause }: SerializedError): object =>
  Object.setPrototypeOf(
    { ...(Value.decode({ $: "object", v: data }) as object), name, message, cause: cause && revive(cause) },
    { class: errorClass }
  )

export const thrownError = (thrown: SerializedError, { compiled, limits }: LoadedWorkflow): SerializedError => {
  const isOverflow = thrown.name === "RangeError" && thrown.message === "Maximum call stack size exceeded"
  return placeError(isOverflow ? breachOf("stackKb", limits) : revive(thrown), compiled.frames(thrown.stack ?? ""))
}

export const faultError = (fault: GuestFault, workflow: LoadedWorkflow): SerializedError =>
  fault._tag === "Breach" ? placeError(breachOf(fault.limit, workflow.limits), []) : thrownError(fault, workflow)

export const loadError = ({ error }: GuestMessageOf<"LoadFailed">, workflow: LoadedWorkflow): SerializedError =>
  error
    ? thrownError(error, workflow)
    : placeError(new TypeError("The default export must be defineWorkflow({ run })"), [
        `    at ${showPlace(workflow.compiled.exportPlace())}`
      ])

export const STUCK: SerializedError = {
  name: "NonDurableWait",
  message: "The workflow awaits a promise that no step can settle. Wait with step.sleep, step.signal or a plugin"
}
