/** Keeps the logs that the page is looking at, so that a poll reads only new events and a move of the slider none. */
import { fold, type ReadError, type RunEvent, RunQuery, type RunState, runViewOf } from "@runfold/core"
import * as Cache from "effect/Cache"
import * as Chunk from "effect/Chunk"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type NotUndone, notUndoneOf } from "../views/Undoing.ts"

/** The page opens fewer runs than this at once. */
const CAPACITY = 32

/** A run as it was after `event`. */
export interface Snapshot {
  readonly log: Log
  readonly event: RunEvent
  readonly state: RunState
}

export class Log {
  readonly events: Array<RunEvent> = []
  readonly stepEvents = new Map<string, Array<RunEvent>>()
  /** The first event of each generation. */
  readonly generations: Array<RunEvent> = []
  private lastSnapshot: Snapshot | undefined

  append(event: RunEvent): void {
    this.events.push(event)
    if (event._tag === "RunCreated" || event._tag === "RunContinued") this.generations.push(event)
    if (!("stepId" in event)) return
    const earlier = this.stepEvents.get(event.stepId)
    if (earlier) earlier.push(event)
    else this.stepEvents.set(event.stepId, [event])
  }

  /** A position past the end, or none, means the latest event. */
  event(position = Infinity): RunEvent {
    return this.events[Math.min(position, this.events.length) - 1] as RunEvent
  }

  /** A generation needs nothing of those before it but the run's creation and the signals that they left unread. */
  private neededFor(position: number): Array<RunEvent> {
    const start = this.generations.findLast((event) => event.position <= position)
    if (start?._tag !== "RunContinued") return this.events.slice(0, position)
    const unread = start.unread.flatMap(([first, last]) => this.events.slice(first - 1, last))
    return [this.event(1), ...unread, ...this.events.slice(start.position - 1, position)]
  }

  at(position?: number): Snapshot {
    const event = this.event(position)
    if (this.lastSnapshot?.event !== event) {
      this.lastSnapshot = { log: this, event, state: fold(this.neededFor(event.position)) }
    }
    return this.lastSnapshot
  }
}

export interface LogCache {
  /** The run's log, up to date. */
  readonly read: (runId: string) => Effect.Effect<Log, ReadError>
  /** The steps that the run had failed to undo by then. */
  readonly notUndone: (snapshot: Snapshot) => Effect.Effect<ReadonlyArray<NotUndone>, ReadError>
}

export const makeLogCache: Effect.Effect<LogCache, never, RunQuery> = Effect.gen(function* () {
  const query = yield* RunQuery
  const slots = yield* Cache.make({
    capacity: CAPACITY,
    timeToLive: Duration.infinity,
    lookup: (_runId: string) => Effect.map(Effect.makeSemaphore(1), (lock) => ({ lock, log: new Log() }))
  })

  const catchUp = (runId: string, log: Log): Effect.Effect<Log, ReadError> =>
    Effect.gen(function* () {
      // The last known event is read again. If it has changed, the run was purged and another has its id.
      const last = log.events.at(-1)
      const history = query.history(runId, { after: last ? last.position - 1 : 0 })
      const events = Chunk.toReadonlyArray(yield* Stream.runCollect(history))
      if (last && (events[0]?.at !== last.at || events[0]._tag !== last._tag)) return yield* catchUp(runId, new Log())
      for (const event of events.slice(last ? 1 : 0)) log.append(event)
      return log
    })

  // The answer may need the logs of children, and for one event it never changes.
  const notUndoneByEvent = new WeakMap<RunEvent, ReadonlyArray<NotUndone>>()
  const notUndone: LogCache["notUndone"] = ({ event, state }) =>
    Effect.gen(function* () {
      if (state.status === "completed" || (!state.ending && !state.compensation)) return []
      const found = notUndoneByEvent.get(event) ?? (yield* notUndoneOf(runViewOf(state)))
      notUndoneByEvent.set(event, found)
      return found
    }).pipe(Effect.provideService(RunQuery, query))

  return {
    notUndone,
    read: (runId) =>
      Effect.flatMap(slots.get(runId), (slot) =>
        Effect.suspend(() => catchUp(runId, slot.log)).pipe(
          Effect.map((log) => (slot.log = log)),
          slot.lock.withPermits(1)
        )
      )
  }
})
