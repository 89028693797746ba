/** How a command ends. */
import { RunIdConflict, type RunStatus, WorkflowNotFound } from "@runfold/core"
import * as Data from "effect/Data"
import { ExitCode } from "./program/ExitCode.ts"

/** Bad usage or a bad file. */
export class UsageError extends Data.TaggedError("UsageError")<{ readonly message: string }> {}

export const usage = (message: string): UsageError => new UsageError({ message })

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** Not the caller's mistake: the same command may work later, or after a repair. */
const OPERATIONAL = new Set([
  "StoreUnavailable",
  "StoreCorrupt",
  "UnsupportedFormat",
  "RunnerUnavailable",
  "ServiceError",
  "InspectorUnavailable"
])

/** Something that the command needs could not be started. */
export class ServiceError extends Data.TaggedError("ServiceError")<{ readonly message: string }> {}

export interface CommandError {
  readonly _tag: string
  readonly message: string
}

/** The error's message. Where core advises a program that embeds it, this names the command's flags instead. */
export const explain = (error: CommandError): string => {
  if (error instanceof WorkflowNotFound && error.hint !== undefined) {
    const { workflow, version } = error
    return new WorkflowNotFound({ workflow, version, hint: "give its code with --module" }).message
  }
  if (error instanceof RunIdConflict && error.otherInput) {
    return `Run ${JSON.stringify(error.runId)} already exists, with another input. Give a new --id, or --if-exists join to follow that run`
  }
  return error.message
}

export const exitCodeOfError = (error: CommandError): number =>
  OPERATIONAL.has(error._tag) ? ExitCode.failed : ExitCode.usage

export const exitCodeOfStatus = (status: RunStatus): number => {
  if (status === "completed") return ExitCode.done
  if (status === "failed") return ExitCode.failed
  return status === "cancelled" || status === "terminated" ? ExitCode.stopped : ExitCode.paused
}
