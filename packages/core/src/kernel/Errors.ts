/** What the ports answer bad input with. Nothing was written when one of these comes back. */
import * as Data from "effect/Data"

const quote = (text: string): string => JSON.stringify(text)

export class RunNotFound extends Data.TaggedError("RunNotFound")<{ readonly runId: string }> {
  override get message(): string {
    return `There is no run ${quote(this.runId)}`
  }
}

export class StepNotFound extends Data.TaggedError("StepNotFound")<{
  readonly runId: string
  readonly stepId: string
}> {
  override get message(): string {
    return `Run ${quote(this.runId)} has no step ${quote(this.stepId)}`
  }
}

/** No such workflow or version is known, or this process lacks its code or its runner. */
export class WorkflowNotFound extends Data.TaggedError("WorkflowNotFound")<{
  readonly workflow: string
  readonly version?: string | undefined
  readonly hint?: string
}> {
  override get message(): string {
    const version = this.version === undefined ? "" : ` at version ${quote(this.version)}`
    return `There is no workflow ${quote(this.workflow)}${version} here: ${this.hint ?? "no definition of it is known"}`
  }
}

export class RunIdConflict extends Data.TaggedError("RunIdConflict")<{
  readonly runId: string
  /** The workflow of the run that has the id. */
  readonly workflow: string
  /** That run is of the workflow that was asked for, and has another input. */
  readonly otherInput?: boolean
}> {
  override get message(): string {
    const how = this.otherInput ? ` with another input. Use a new id, or \`ifExists: "join"\` to get that run` : ""
    return `The id ${quote(this.runId)} belongs to a run of workflow ${quote(this.workflow)}${how}`
  }
}

export class RunEnded extends Data.TaggedError("RunEnded")<{ readonly runId: string; readonly status: string }> {
  override get message(): string {
    return `Run ${quote(this.runId)} has ended: it is ${this.status}`
  }
}

/** The signal was sent, and its payload did not fit the wait that took it. */
export class SignalRejected extends Data.TaggedError("SignalRejected")<{
  readonly runId: string
  readonly signal: string
  readonly why: string
}> {
  override get message(): string {
    return `Run ${quote(this.runId)} has rejected the payload of signal ${quote(this.signal)}: ${this.why}`
  }
}

/** The run is in no state for what was asked. */
export class RunRefused extends Data.TaggedError("RunRefused")<{
  readonly runId: string
  readonly reason:
    | "terminated"
    | "compensated"
    | "cancelling"
    | "owned"
    | "open"
    | "child"
    | "purging"
    | "ended"
    | "nothing"
  readonly message: string
}> {}

/** An input, payload, id or option is malformed, or does not fit its schema. */
export class InvalidInput extends Data.TaggedError("InvalidInput")<{ readonly message: string }> {}

export class UnstorableValue extends Data.TaggedError("UnstorableValue")<{
  /** Where in the value, such as `$.items[2].handler`. */
  readonly path: string
  readonly found: string
}> {
  override get message(): string {
    return `Cannot store ${this.found} at ${this.path}. Give the value a schema, or use JSON, undefined, Date, BigInt, Map, Set and Uint8Array`
  }
}

export class LimitExceeded extends Data.TaggedError("LimitExceeded")<{
  /** The name of the option that sets the limit. */
  readonly limit: string
  readonly max: number
  readonly subject: string
}> {
  override get message(): string {
    return `${this.subject} is past the limit ${this.limit} (${this.max})`
  }
}

/** A runner cannot make a program of the definition. */
export class InvalidDefinition extends Data.TaggedError("InvalidDefinition")<{
  readonly workflow: string
  readonly message: string
}> {}

/** A version's code differs from what was deployed or pinned under it. */
export class DefinitionChanged extends Data.TaggedError("DefinitionChanged")<{
  readonly workflow: string
  readonly version: string
}> {
  override get message(): string {
    return `Version ${quote(this.version)} of workflow ${quote(this.workflow)} is already known with other content. Versions are immutable: use a new one`
  }
}

/** `RunQuery.result` of a run that ended with neither an output nor a typed error. */
export class RunStopped extends Data.TaggedError("RunStopped")<{
  readonly runId: string
  readonly status: "failed" | "cancelled" | "terminated"
  readonly message: string
  readonly cause?: unknown
}> {}

/** A runner has failed through no fault of the workflow, as when its compiler has died. The run stays open. */
export class RunnerUnavailable extends Data.TaggedError("RunnerUnavailable")<{ readonly message: string }> {}

/** The run's results do not fit into what is left of this process's `memoryBudget`. The run stays as it is. */
export class RunTooLarge extends Data.TaggedError("RunTooLarge")<{
  readonly runId: string
  readonly bytes: number
  readonly memoryBudget: number
}> {
  override get message(): string {
    const [size, budget] = [this.bytes, this.memoryBudget].map((bytes) => `${Math.ceil(bytes / 2 ** 20)} MiB`)
    return `Run ${quote(this.runId)} (${size}) does not fit into what is left of this process's memoryBudget (${budget}), and is left for one with more room`
  }
}

/** This process has no key to seal a secret with, or lacks one that opens a run's secrets. */
export class SecretKeyMissing extends Data.TaggedError("SecretKeyMissing")<{ readonly message: string }> {}

export const HOW_TO_MAKE_A_KEY = "Make a key with `openssl rand -base64 32`"

export const noSecretKey = (subject: string): SecretKeyMissing =>
  new SecretKeyMissing({
    message: `${subject} cannot be stored, since there is no key to seal secrets with. ${HOW_TO_MAKE_A_KEY}, and put it in RUNFOLD_SECRET_KEYS or the engine's \`secretKeys\``
  })

export type ValueError = UnstorableValue | LimitExceeded | SecretKeyMissing
