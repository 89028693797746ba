/** What the ports tell of runs. Values here are decoded; in events they are in their stored form. */
import type { Owner, RunEvent, StepKind } from "../../kernel/log/Event.ts"
import type { Labels } from "../../kernel/log/Labels.ts"
import type { RunStatus, StepStatus } from "../../kernel/log/RunState.ts"
import type { SerializedError } from "../../kernel/log/SerializedError.ts"
import type { Json } from "../../kernel/log/Value.ts"

/** A wait, and what would end it. */
export interface PendingOperation {
  /** Empty when the run itself waits for a quota. */
  readonly stepId: string
  readonly kind: "sleep" | "retry" | "signal" | "child" | "quota" | "external"
  readonly dueAt?: number
  readonly signal?: string
  readonly quota?: string
  /** Of the signal, or of the quota. */
  readonly key?: string
  /** The signal holds a secret. A sender without its schema passes `secret: true`. */
  readonly secret?: boolean
  readonly childRunId?: string
  readonly operation?: string
  readonly payload?: unknown
}

/** Narrow with `success`, then with `"paused" in result`. */
export type WorkflowExecutionResult<A = unknown, E = unknown> = {
  /**
   * How many turns the run had had by this answer; a later `get` may see more. It is not enumerable, so that two answers
   * for one outcome are equal, and a copy lacks it.
   */
  readonly turn?: number
} & (
  | { readonly success: true; readonly workflowRunId: string; readonly output: A }
  | {
      readonly success: true
      readonly paused: true
      readonly workflowRunId: string
      readonly pending: ReadonlyArray<PendingOperation>
      /** Why the code does not fit the run, which waits for code that does. */
      readonly blocked?: SerializedError
    }
  | {
      readonly success: false
      readonly workflowRunId: string
      readonly status: "failed" | "cancelled" | "terminated"
      readonly error: string
      readonly cause: SerializedError
      readonly failure?: E
      /** The steps that are still in effect: their compensation failed, or they were copied from another run. */
      readonly notUndone?: ReadonlyArray<string>
    }
)

export interface RunSummary {
  readonly runId: string
  readonly workflow: string
  readonly status: RunStatus
  readonly parentRunId?: string
  readonly rootRunId: string
  readonly createdAt: number
  readonly updatedAt: number
  /** The position of the latest event. */
  readonly position: number
  /** Forked or imported: no worker takes it until it is resumed. */
  readonly held: boolean
  /** It is paused because its code does not fit its history. */
  readonly isBlocked?: true
  /** In a list, for a running run: when its owner's lease ends. A time in the past means that the owner is gone or stuck. */
  readonly leaseUntil?: number
}

export interface StepView {
  readonly stepId: string
  readonly kind: StepKind
  readonly nodeId: string
  readonly nodeName: string
  readonly status: StepStatus
  readonly attempt: number
  readonly startedAt: number
  readonly endedAt?: number
  readonly output?: unknown
  /** It has an output, which did not fit into this process's `memoryBudget` beside the others. `history` has it. */
  readonly outputOmitted?: true
  /** Of the step, or of its latest attempt while it is being retried. */
  readonly error?: SerializedError
  readonly skipped?: string
  readonly childRunId?: string
  readonly meta?: Json
}

export interface UnreadSignal {
  readonly signal: string
  readonly key?: string
  readonly id: string
  /** Of its `SignalReceived`, which holds the payload. */
  readonly position: number
  readonly at: number
}

export interface RunView extends RunSummary {
  readonly version: string
  readonly runner: string
  readonly labels: Labels
  /** As they were set when it was submitted. */
  readonly startAt?: number
  readonly timeoutAt?: number
  readonly epoch: number
  /** From 1. The input, steps and children are this generation's. */
  readonly generation: number
  /** Why the code does not fit the run, which waits for code that does. */
  readonly blocked?: SerializedError
  /** The names of the states that it has published. */
  readonly states: ReadonlyArray<string>
  /** The names of the feeds that this generation has emitted to, if any. */
  readonly feeds?: ReadonlyArray<string>
  /** The names of the patches that apply to it. */
  readonly patches: ReadonlyArray<string>
  /** How many turns have started. */
  readonly turn: number
  readonly input: unknown
  readonly output?: unknown
  /** Why the run failed, was cancelled or was terminated. */
  readonly error?: SerializedError
  readonly endedAt?: number
  readonly owner?: Owner
  readonly cancelRequested?: { readonly reason?: string }
  readonly compensated: boolean
  /** The steps that are still in effect: their compensation failed, or they were copied from another run. */
  readonly notUndone?: ReadonlyArray<string>
  /** When the run next has something to do with no outside help; in the past if it has now. */
  readonly dueAt?: number
  readonly pending: ReadonlyArray<PendingOperation>
  readonly steps: ReadonlyArray<StepView>
  readonly children: ReadonlyArray<string>
  /** Signals that no wait has taken, oldest first. In an ended run, none will unless it is reopened. */
  readonly unreadSignals: ReadonlyArray<UnreadSignal>
  readonly transcriptPath?: string
}

/** A run is selected if it matches every field that is given. */
export interface RunCriteria {
  readonly workflow?: string | undefined
  readonly status?: RunStatus | ReadonlyArray<RunStatus> | undefined
  /** Whether the run is paused because its code does not fit its history. */
  readonly blocked?: boolean | undefined
  /** The run has all of these. */
  readonly labels?: Labels | undefined
  /** Created at this time or later. */
  readonly createdAfter?: Date | number | undefined
  /** Created before this time. */
  readonly createdBefore?: Date | number | undefined
  /** `null` for runs that have no parent. */
  readonly parentRunId?: string | null | undefined
  readonly rootRunId?: string | undefined
  readonly idPrefix?: string | undefined
}

export interface RunFilter extends RunCriteria {
  /** Default 100. */
  readonly limit?: number | undefined
  /** The `next` of the page before. */
  readonly after?: string | undefined
}

export interface RunPage {
  /** Newest first. */
  readonly runs: ReadonlyArray<RunSummary>
  /** Absent on the last page. */
  readonly next?: string
}

/** An event of a run or of one of its descendants. */
export interface TreeEvent {
  readonly runId: string
  readonly event: RunEvent
  /** Pass it as `after` to continue from here, with no gap and no repeat. */
  readonly cursor: string
}
