import * as Context from "effect/Context"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Errors from "../../kernel/Errors.ts"
import type { Labels } from "../../kernel/log/Labels.ts"
import type { QuotaLimit } from "../../kernel/quota/Limit.ts"
import type { StoreError } from "../../store/EventStore.ts"
import type { CodeError, InputOf, StartOptions, Startable } from "./WorkflowEngine.ts"

export class ScheduleNotFound extends Data.TaggedError("ScheduleNotFound")<{ readonly schedule: string }> {
  override get message(): string {
    return `There is no schedule ${JSON.stringify(this.schedule)}`
  }
}

/** What a stored schedule and a worker's own have in common. The `StartOptions` are for each of its runs. */
export interface ScheduleOptions extends Omit<StartOptions, "startAt"> {
  /** The schedule's identity in the store. Its runs have the id `NAME@TIME`, with the time in ISO 8601. */
  readonly name: string
  /** Five fields, six with seconds first, or a name such as `@daily`. */
  readonly cron: string
  /** An IANA name. Default UTC, so that workers on different machines agree. */
  readonly timeZone?: string | undefined
  /** Of the ticks that no worker was up for: start the `latest` (the default), `all` of them, or `none`. */
  readonly missed?: "latest" | "all" | "none" | undefined
  /** While the schedule's last run is open, a tick starts another (`allow`, the default) or is skipped. */
  readonly overlap?: "allow" | "skip" | undefined
}

export type StoredSchedule<I = unknown> = ScheduleOptions & {
  readonly workflow: Startable<I> | string
  /** Every run pins this version. By default each pins the one that is active at its tick. */
  readonly version?: string | undefined
} & NoInfer<InputOf<I, I>>

export interface ScheduleTick {
  /** The time of the tick, or of the call of `trigger`. */
  readonly at: number
  readonly outcome: "started" | "skipped" | "triggered"
  /** The run that it started, or the open one for which it was skipped. */
  readonly runId: string
}

export interface ScheduleView {
  readonly name: string
  readonly cron: string
  readonly timeZone: string
  readonly missed: "latest" | "all" | "none"
  readonly overlap: "allow" | "skip"
  readonly workflow: string
  readonly version?: string
  readonly input: unknown
  readonly labels: Labels
  readonly timeoutMs?: number
  readonly priority?: number
  readonly quotas?: ReadonlyArray<QuotaLimit>
  readonly paused: boolean
  /** Absent while it is paused, and in the past while no worker has got to it. */
  readonly nextTickAt?: number
  readonly lastTick?: ScheduleTick
  /** How many ticks have been skipped in all. */
  readonly skipped: number
  readonly createdAt: number
}

export interface ScheduleFilter {
  readonly namePrefix?: string | undefined
  /** Default 100. */
  readonly limit?: number | undefined
  /** The `next` of the page before. */
  readonly after?: string | undefined
}

export interface SchedulePage {
  /** Newest first. */
  readonly schedules: ReadonlyArray<ScheduleView>
  readonly next?: string
}

/** Schedules that are kept in the store. Any worker starts their ticks, whatever code it has. */
export interface SchedulesService {
  /** Creates or replaces a schedule. One that exists stays paused or not, and keeps its progress unless its times change. */
  readonly set: <I = unknown>(
    schedule: StoredSchedule<I>
  ) => Effect.Effect<ScheduleView, Errors.InvalidInput | Errors.ValueError | CodeError | StoreError>
  readonly get: (name: string) => Effect.Effect<ScheduleView, ScheduleNotFound | StoreError>
  readonly pause: (name: string) => Effect.Effect<ScheduleView, ScheduleNotFound | StoreError>
  /** Goes on with the next tick. Those that fell in the pause start nothing. */
  readonly unpause: (name: string) => Effect.Effect<ScheduleView, ScheduleNotFound | StoreError>
  /** Queues a run now, also if the schedule is paused or an earlier run is open. */
  readonly trigger: (
    name: string
  ) => Effect.Effect<{ readonly runId: string }, ScheduleNotFound | CodeError | StoreError>
  /** Deletes the schedule, with its input and its ticks. Its runs stay. */
  readonly remove: (name: string) => Effect.Effect<{ readonly removed: boolean }, StoreError>
  readonly list: (filter?: ScheduleFilter) => Effect.Effect<SchedulePage, Errors.InvalidInput | StoreError>
  /** The latest ticks, newest first; by default 20. It also knows the schedules that workers were given. */
  readonly ticks: (
    name: string,
    options?: { readonly limit?: number | undefined }
  ) => Effect.Effect<ReadonlyArray<ScheduleTick>, ScheduleNotFound | Errors.InvalidInput | StoreError>
}

export class Schedules extends Context.Tag("@runfold/Schedules")<Schedules, SchedulesService>() {}
