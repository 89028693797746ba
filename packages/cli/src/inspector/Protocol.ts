/**
 * What the server and the page say to each other. It is private to them. Every answer but `record` has a bounded size,
 * however large the store, the run or its values are.
 */
import type {
  QuotaView,
  RunEvent,
  RunStatus,
  RunSummary,
  ScheduleTick,
  ScheduleView,
  StepKind,
  StepStatus
} from "@runfold/core"
import type { PrintedPage } from "../Printed.ts"
import type { FanOutProgress } from "../views/FanOut.ts"

export type { FanOutProgress, PrintedPage, RunStatus, RunSummary, StepKind, StepStatus }

/** A value as text. */
export interface ValueText {
  readonly text: string
  /** The value is a long string, given as it is; otherwise `text` is JavaScript notation. */
  readonly plain: boolean
  readonly cut: boolean
  /** The event that holds the whole value. */
  readonly position: number
}

export interface ErrorText {
  readonly name: string
  readonly message: string
  readonly stack?: string | undefined
  readonly data?: ValueText | undefined
  /** The chain of reasons, nearest first, each as its name and message. */
  readonly causes: ReadonlyArray<string>
}

export type Tone = "good" | "bad" | "wait" | "busy" | "plain"

export interface EventLine {
  readonly position: number
  readonly at: number
  readonly tag: string
  readonly tone: Tone
  readonly stepId?: string | undefined
  readonly note: string
}

export interface Gate {
  /** Names this asking of the question, so that an old dialog cannot answer the next. */
  readonly key: string
  readonly message: string
  /** What the agent said before the gate, which the message may refer to. */
  readonly replies: ReadonlyArray<{ readonly stepId: string; readonly text: string }>
  readonly decisions: ReadonlyArray<{ readonly id: string; readonly label: string }>
}

export interface Waiting {
  /** Empty when the run itself waits for a quota. */
  readonly stepId: string
  readonly name: string
  readonly note: string
  /** Why the latest signal was turned down. */
  readonly rejected?: string | undefined
  /** The id for a signal to this wait. Sent twice, or from two tabs, it counts once. */
  readonly signalId?: string | undefined
  /** A signal for this wait is in the log, and the run's next turn will take it. */
  readonly answered?: { readonly position: number; readonly decision?: string | undefined } | undefined
  readonly dueAt?: number | undefined
  readonly signal?: string | undefined
  readonly key?: string | undefined
  readonly childRunId?: string | undefined
  readonly gate?: Gate | undefined
  readonly quota?: { readonly name: string; readonly key?: string | undefined } | undefined
}

export interface Interval {
  readonly from: number
  readonly to: number
}

/** The time that a generation covers. Each of the `idle` intervals is drawn as if it had lasted `idleMs`. */
export interface Axis extends Interval {
  readonly idle: ReadonlyArray<Interval>
  readonly idleMs: number
}

/** A run as it was after `event`. */
export interface Run {
  readonly runId: string
  readonly workflow: string
  readonly version: string
  readonly runner: string
  readonly hasGraph: boolean
  readonly status: RunStatus
  readonly held: boolean
  readonly cancelling: boolean
  readonly compensated: boolean
  /** It failed and has left steps in effect, which can still be undone. */
  readonly canCompensate: boolean
  /** How far its compensation got. */
  readonly undoing?: string | undefined
  /** Why this process cannot execute the run, and what to start it with. */
  readonly lacks?: string | undefined
  readonly blocked?: ErrorText | undefined
  /** `previous` and `next` are the last positions of the generations beside this one. */
  readonly generation: {
    readonly number: number
    readonly total: number
    readonly previous?: number | undefined
    readonly next?: number | undefined
  }
  /** The latest, oldest first. */
  readonly upgrades: ReadonlyArray<{ readonly position: number; readonly version: string }>
  readonly patches: ReadonlyArray<string>
  readonly labels: Readonly<Record<string, string>>
  /** The first of the published states. */
  readonly states: ReadonlyArray<{ readonly name: string; readonly value: ValueText }>
  readonly statesTotal: number
  /** Each with the latest step that has emitted to it. */
  readonly feeds: ReadonlyArray<{ readonly name: string; readonly stepId: string }>
  /** The quotas that the run holds for itself. */
  readonly quotas: ReadonlyArray<{ readonly name: string; readonly key?: string | undefined }>
  readonly startAt?: number | undefined
  readonly timeoutAt?: number | undefined
  readonly priority?: number | undefined
  readonly epoch: number
  readonly turn: number
  readonly owner?: string | undefined
  /** The end of a sentence about an owner that is no longer at work. */
  readonly ownerTrouble?: string | undefined
  readonly parentRunId?: string | undefined
  readonly forkedFrom?: { readonly runId: string; readonly position: number } | undefined
  readonly transcriptPath?: string | undefined
  readonly createdAt: number
  /** The time at which this state is shown: the present for an open run's latest event, else the event's. */
  readonly time: number
  readonly steps: number
  readonly input: ValueText
  readonly output?: ValueText | undefined
  readonly error?: ErrorText | undefined
  /** The step whose failure ended the run. */
  readonly blame?: string | undefined
  /** The first of the steps that a failed or cancelled run has left in effect. */
  readonly notUndone: ReadonlyArray<{
    readonly runId?: string | undefined
    readonly stepId: string
    readonly why: string
  }>
  readonly notUndoneTotal: number
  readonly waiting: ReadonlyArray<Waiting>
  readonly waitingTotal: number
  /** The oldest of the signals that nothing waits for. */
  readonly unread: ReadonlyArray<EventLine>
  readonly unreadTotal: number
  readonly event: EventLine
  /** The position of the latest event. */
  readonly latest: number
  /** Events that stand out, for the slider's track. */
  readonly marks: ReadonlyArray<{ readonly position: number; readonly tone: Tone }>
  readonly axis: Axis
}

/** A stretch of a step's life: an attempt, or a wait. */
export interface Span extends Interval {
  readonly kind: "attempt" | "wait" | "child"
  readonly outcome: "open" | "completed" | "failed" | "stopped"
  readonly note: string
  readonly position: number
}

export interface StepRow {
  readonly runId: string
  readonly stepId: string
  readonly name: string
  readonly kind: StepKind
  readonly status: StepStatus
  readonly attempt: number
  readonly iteration?: number | undefined
  readonly depth: number
  readonly childRunId?: string | undefined
  readonly time: Interval
  /** The item of a fan-out that the step stands for. */
  readonly item?: string | undefined
  readonly fanOut?: FanOutProgress | undefined
  /** If there are very many, the first stands for all before the latest ones. */
  readonly spans: ReadonlyArray<Span>
}

export interface StepDetail extends StepRow {
  readonly output?: ValueText | undefined
  readonly error?: ErrorText | undefined
  readonly skipped?: string | undefined
  readonly waiting?: Waiting | undefined
  readonly payload?: ValueText | undefined
  /** What a graph's agent was asked. */
  readonly prompt?: ValueText | undefined
  readonly generation: number
  /** The names of the feeds that it has emitted to. */
  readonly feeds: ReadonlyArray<string>
  readonly history: Slice<Span>
  /** Of a fan-out, those that failed first. */
  readonly items?: Slice<FanOutItem> | undefined
  /** The `StepStarted` of a graph node's latest attempt. `expected` says that such a node runs a program. */
  readonly printed?: { readonly position: number; readonly attempt: number; readonly expected: boolean } | undefined
}

export interface FanOutItem {
  readonly stepId: string
  readonly item: string
  readonly status: StepStatus
  readonly childRunId?: string | undefined
  readonly error?: string | undefined
}

/** Part of a long list. */
export interface Slice<A> {
  readonly total: number
  readonly from: number
  readonly items: ReadonlyArray<A>
}

export interface GraphNode {
  readonly id: string
  readonly name: string
  readonly kind: string
  readonly stepId: string
  /** The loop group in whose body it is. */
  readonly group?: string | undefined
  readonly iteration?: number | undefined
  readonly status?: StepStatus | undefined
  readonly durationMs?: number | undefined
  readonly fanOut?: FanOutProgress | undefined
}

export interface Graph {
  /** Of a very large graph, only the nodes nearest to the chosen one are given. */
  readonly partial: boolean
  readonly total: number
  readonly nodes: ReadonlyArray<GraphNode>
  readonly edges: ReadonlyArray<{ readonly from: string; readonly to: string; readonly reference: boolean }>
}

/** What one step has emitted to one feed since it last ran again, which it has done `resets` times. */
export interface Emitted {
  readonly text: string
  readonly chunks: number
  /** `text` is only the end. */
  readonly cut: boolean
  readonly resets: number
}

/** With only the first of its holders. */
export type Quota = QuotaView & { readonly holdersTotal: number }

export type Schedule = Omit<ScheduleView, "input">

/** The answer of each `GET /api/NAME`. */
export interface Answers {
  /** Answers only if the token is right. */
  readonly token: null
  /** `searched` is set when a search by part of a name gave up before it had filled the page. */
  readonly runs: {
    readonly runs: ReadonlyArray<RunSummary>
    readonly next?: string | undefined
    readonly searched?: number | undefined
  }
  /** What an action on all the runs of a filter would do. It names only the first of them. */
  readonly bulk: {
    readonly plan: string
    readonly total: number
    readonly runIds: ReadonlyArray<string>
    readonly refusedTotal: number
    readonly refused: ReadonlyArray<string>
  }
  readonly schedules: { readonly schedules: ReadonlyArray<Schedule>; readonly next?: string }
  readonly schedule: Schedule & { readonly input: string; readonly ticks: ReadonlyArray<ScheduleTick> }
  readonly quotas: { readonly quotas: ReadonlyArray<Quota>; readonly next?: string }
  readonly feed: Emitted
  readonly run: Run
  /** `index` is the row to keep in view: that of the chosen step, else of the step that the slider has reached. */
  readonly steps: Slice<StepRow> & { readonly index?: number | undefined }
  readonly step: StepDetail | null
  readonly events: Slice<EventLine>
  readonly event: EventLine & { readonly turn: number; readonly fields: ValueText }
  /** The event whole, but for its secrets, for download. */
  readonly record: RunEvent
  readonly graph: Graph
  readonly printed: PrintedPage | null
  /** How many steps an evict would forget, and how many the run has. */
  readonly evict: { readonly forgets: number; readonly steps: number }
}

export interface BulkRequest {
  readonly _tag: "Bulk"
  readonly plan: string
  readonly reason: string
}

export interface ScheduleRequest {
  readonly _tag: "Schedule"
  readonly name: string
  readonly verb: "pause" | "unpause" | "trigger" | "remove"
}

export type Action = RunAction | BulkRequest | ScheduleRequest

export type RunAction = { readonly runId: string } & (
  | { readonly _tag: "Resume" }
  | { readonly _tag: "HandOver" }
  | { readonly _tag: "Compensate" }
  | { readonly _tag: "Upgrade"; readonly version: string; readonly dryRun: boolean }
  | { readonly _tag: "Cancel"; readonly reason: string }
  | { readonly _tag: "Terminate"; readonly reason: string }
  | { readonly _tag: "Evict"; readonly stepId: string }
  | {
      readonly _tag: "Fork"
      readonly at: number
      readonly newRunId: string
      readonly version: string
      readonly takeOver?: boolean | undefined
    }
  | {
      readonly _tag: "Signal"
      readonly id?: string | undefined
      readonly signal: string
      readonly key: string
      readonly payload: string
    }
  | { readonly _tag: "Decide"; readonly key: string; readonly decision: string; readonly text: string }
)

export interface ActionResult {
  readonly message: string
  /** The request is recorded, or had been, but the run has not acted on it. */
  readonly pending?: boolean
  /** A run that the action made. */
  readonly runId?: string
}
