/** Starts the runs of a stored schedule. That takes neither the workflow's code nor a key. */
import * as Effect from "effect/Effect"
import { placeEvents } from "../../kernel/log/Change.ts"
import type { StoreError, StreamHeader } from "../../store/EventStore.ts"
import { RunLog } from "../../store/RunLog.ts"
import { orMissing } from "../Cascades.ts"
import type { Engine } from "../Engine.ts"
import { creation } from "../NewRun.ts"
import type { ScheduleTick } from "../ports/Schedules.ts"
import type { CodeError } from "../ports/WorkflowEngine.ts"
import type { StartFields } from "../Submission.ts"
import {
  type Definition,
  loadAt,
  type LoadedSchedule,
  loadSchedule,
  type Progress,
  saveSchedule,
  scheduleNameOf
} from "./ScheduleStream.ts"
import { isNews, runningAfter, takeTick, ticksToStart, withStarting } from "./Ticks.ts"

export const startFieldsOf = ({ start }: Definition): StartFields => start as StartFields

export const startRun = (
  { env, catalog }: Engine,
  definition: Definition,
  runId: string
): Effect.Effect<void, CodeError | StoreError> =>
  Effect.gen(function* () {
    const { input, isPinned } = definition
    const { pin, program } = yield* Effect.catchTag(
      catalog.resolve(definition.pin.workflow, isPinned ? definition.pin.version : undefined),
      "WorkflowNotFound",
      () => Effect.succeed({ pin: definition.pin, program: undefined })
    )
    const created = creation(env, runId, { pin, input, program })
    const fields = startFieldsOf(definition)
    const timeout = fields.timeoutAt !== undefined && { timeoutAt: created.at + fields.timeoutAt }
    yield* orMissing(RunLog.create(env, placeEvents([{ ...created, ...fields, ...timeout }], 0, 0)))
  })

const afterTick = (progress: Progress, tick: ScheduleTick): Progress => ({
  paused: progress.paused,
  upTo: Math.max(progress.upTo, tick.at),
  // Reserving the tick emptied the list, so what it holds has been triggered since.
  running: progress.starting === undefined ? runningAfter(tick, progress.running) : [...progress.running, tick.runId],
  skipped: progress.skipped + (tick.outcome === "skipped" ? 1 : 0),
  lastTick: tick,
  tick
})

/** Yields the schedule if nothing else has changed it. Whoever has, has also said when it is next due. */
const record = ({ env }: Engine, name: string, read: LoadedSchedule, tick: ScheduleTick, keepsClaim: boolean) =>
  Effect.gen(function* () {
    let current: LoadedSchedule | undefined = read
    while (current?.header.incarnation === read.header.incarnation) {
      const { timetable, progress }: LoadedSchedule = current
      if (!isNews(tick, progress.upTo, progress.starting)) break
      const change = { timetable, progress: afterTick(progress, tick), keepsClaim: keepsClaim && current === read }
      const saved: LoadedSchedule | undefined = yield* saveSchedule(env, name, current, change)
      if (saved) return current === read ? saved : undefined
      current = yield* loadSchedule(env, name)
    }
    return undefined
  })

/** Yields the schedule if nothing else has changed it. */
const take = (engine: Engine, name: string, read: LoadedSchedule, at: number, keepsClaim: boolean) =>
  Effect.gen(function* () {
    const { env } = engine
    const { definition, timetable, progress } = read
    const reservation = { timetable, progress: { ...progress, running: [], starting: at }, keepsClaim: true }
    let reserved: LoadedSchedule | undefined
    const tick = yield* takeTick(env, {
      schedule: { name, overlap: definition.overlap },
      at,
      running: progress.running,
      starting: progress.starting,
      reserve: Effect.map(saveSchedule(env, name, read, reservation), (saved) => (reserved = saved) !== undefined),
      start: (runId) => startRun(engine, definition, runId)
    })
    return tick && (yield* record(engine, name, reserved ?? read, tick, keepsClaim))
  })

/** Takes the ticks of a schedule that a worker has claimed, and makes it due at the next. */
export const takeDueTicks = (engine: Engine, claimed: StreamHeader): Effect.Effect<void, CodeError | StoreError> =>
  Effect.gen(function* () {
    const { env } = engine
    const name = scheduleNameOf(claimed.streamId)
    let schedule = yield* loadAt(env, claimed)
    if (schedule === undefined) return
    const { definition, timetable, progress } = schedule
    const now = env.now()
    const due = progress.paused ? [] : ticksToStart(timetable, definition.missed, progress.upTo, now)
    const ticks = withStarting(progress.starting, due)
    if (ticks.length === 0) {
      yield* saveSchedule(env, name, schedule, {
        timetable,
        progress: { ...progress, upTo: Math.max(progress.upTo, now) }
      })
    }
    for (const at of ticks) schedule &&= yield* take(engine, name, schedule, at, at !== ticks.at(-1))
  })
