/** A deployed workflow, ready for its turns. */
import type { Compiled } from "../code/Compile.ts"
import type { SandboxLimits } from "../Limits.ts"
import type { DurableHandler } from "../Plugin.ts"
import type { QuotaLookup } from "../Quotas.ts"

export interface LogEntry {
  readonly instanceId: string
  /** The instance's turn, from 1. */
  readonly run: number
  /** The step whose body wrote it, if any. */
  readonly stepId?: string
  readonly level: "debug" | "log" | "info" | "warn" | "error"
  readonly message: string
}

/** One version of a workflow, compiled, with what its host gives it. */
export interface LoadedWorkflow {
  readonly compiled: Compiled
  readonly limits: SandboxLimits
  readonly handlers: ReadonlyMap<string, DurableHandler>
  readonly quotaOf: QuotaLookup
  /** Gets the workflow's console. */
  readonly onLog: (entry: LogEntry) => void
  /** Gets what the sandbox itself has to say about the workflow. */
  readonly onWarning: (entry: LogEntry) => void
}
