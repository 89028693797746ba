/** What the parts of one turn share: the journal, the workflow, and the way to its code. */
import type { Journal } from "@runfold/core"
import type { Compiled } from "../code/Compile.ts"
import type { SandboxLimits } from "../Limits.ts"
import type { DurableHandler } from "../Plugin.ts"
import type { Command } from "../step/Protocol.ts"
import type { OperationFingerprints } from "./OperationFingerprints.ts"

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
  /** Gets the workflow's console. */
  readonly onLog: (entry: LogEntry) => void
  /** Gets what the sandbox itself has to say about the workflow. */
  readonly onWarning: (entry: LogEntry) => void
}

export interface TurnContext {
  readonly journal: Journal
  readonly workflow: LoadedWorkflow
  readonly fingerprints: OperationFingerprints
  readonly now: () => number
  /** A number that no scope of this turn has had. */
  readonly newScopeId: () => number
  /** Queues a command for the workflow's code. */
  readonly send: (command: Command) => void
  /** Whether the code has answered every command. */
  readonly isQuiet: () => boolean
}
