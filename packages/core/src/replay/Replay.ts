/** Tools that work on recorded history, for every kind of workflow and every store. */
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type * as Workflow from "../authoring/Workflow.ts"
import type { Definition } from "../services/definitions/Definitions.ts"
import type { DefinitionChanged, RunIdConflict, RunnerUnavailable, RunTooLarge } from "../kernel/Errors.ts"
import type { ReadError } from "../services/ports/RunQuery.ts"
import type { CodeError } from "../services/ports/WorkflowEngine.ts"
import type { Divergence } from "../kernel/log/Divergence.ts"
import type { StoreError } from "../store/EventStore.ts"

export interface ReplayOptions {
  /** Code to try in place of the pinned version. */
  readonly against?: Workflow.Any | Definition | undefined
  /** Also checks the generations before the current one; with `against`, back to the last that ended on another version. */
  readonly allGenerations?: boolean | undefined
}

export interface ReplayReport {
  readonly runId: string
  readonly workflow: string
  /** The run's pinned version. */
  readonly version: string
  /** How many recorded results the code was given. */
  readonly steps: number
  /** Absent when the code follows the history. */
  readonly divergence?: Divergence
}

export interface ReplayProgress {
  readonly runId: string
  /** This run's place among those to check, from 1. */
  readonly index: number
  readonly total: number
  readonly report?: ReplayReport
  /** Why this run could not be checked. */
  readonly error?: CodeError | ReadError
}

/** `a` or `b` is `undefined` where that run has no such thing. For a step they hold its `status`, and `output` or `error`. */
export interface Difference {
  readonly subject: "workflow" | "version" | "input" | "step" | "status" | "output" | "error"
  readonly stepId?: string
  readonly a: unknown
  readonly b: unknown
}

export interface Problem {
  readonly streamId: string
  readonly runId?: string
  /** A damaged stream cannot be folded, or lacks its parent or a child. A wrong index can be rebuilt. */
  readonly kind: "damaged" | "index"
  readonly message: string
  readonly rebuilt: boolean
}

/** The file is cut, damaged, or no export. Nothing was imported. */
export class InvalidExport extends Data.TaggedError("InvalidExport")<{ readonly message: string }> {}

export interface ReplayService {
  /** Runs code over a run's history, with no side effect and no write. New steps past the history's end are no divergence. */
  readonly replay: (runId: string, options?: ReplayOptions) => Effect.Effect<ReplayReport, CodeError | ReadError>
  /** Replays every open run of a workflow: `against`'s by default, or else of all workflows. */
  readonly replayAll: (
    options?: ReplayOptions & { readonly workflow?: string | undefined }
  ) => Stream.Stream<ReplayProgress, StoreError>
  /** Leaves out times, ids and stacks, which always differ. */
  readonly diff: (a: string, b: string) => Effect.Effect<ReadonlyArray<Difference>, ReadError | RunTooLarge>
  /** The whole tree that the run is in, with its pinned definitions, as lines of text with their line ends. */
  readonly export: (runId: string) => Stream.Stream<string, ReadError>
  /**
   * Takes an export's text, whole or in any pieces. Pieces are kept in a temporary file until all have been checked.
   * The runs are held until the top one is resumed.
   */
  readonly import: <E = never>(
    text: string | Stream.Stream<string, E>
  ) => Effect.Effect<
    { readonly runId: string; readonly runs: number },
    E | InvalidExport | RunIdConflict | DefinitionChanged | RunnerUnavailable | StoreError
  >
  /** Folds every stream and checks it against its index. `rebuild` mends the index from the log. */
  readonly verify: (options?: {
    readonly rebuild?: boolean | undefined
  }) => Effect.Effect<{ readonly checked: number; readonly problems: ReadonlyArray<Problem> }, StoreError>
}

export class Replay extends Context.Tag("@runfold/Replay")<Replay, ReplayService>() {}
