/** Rebuilds the followed tree from a cursor, whose children only their parents' logs can name. */
import * as Effect from "effect/Effect"
import type { RunEvent } from "../../kernel/log/Event.ts"
import type { TailPage } from "../../kernel/log/FoldedLog.ts"
import { runIdOf } from "../../kernel/log/Index.ts"
import type { LogError } from "../../store/RunLog.ts"
import { FollowedRun } from "./FollowedRun.ts"
import type { Cursor, Places, Progress } from "./TreeCursor.ts"

/** One page of a run's events, or nothing if there is no such run. */
export type ReadPage = (run: FollowedRun, after: number, upTo: number) => Effect.Effect<TailPage | undefined, LogError>

interface Started {
  readonly key: number
  /** The child's position when the parent recorded its end. */
  endedAt?: number
}

/** The children that the run started in a stretch of its log, in the order of their keys. */
const childrenIn = (read: ReadPage, run: FollowedRun, first: number, last: number) =>
  Effect.gen(function* () {
    const found = new Map<string, Started>()
    const note = (event: RunEvent) => {
      if (event._tag === "RunForked") found.clear()
      if (event._tag === "ChildEnded")
        Object.assign(found.get(event.childRunId) ?? {}, { endedAt: event.childPosition })
      if (event._tag !== "ChildStarted") return
      found.delete(event.childRunId)
      found.set(event.childRunId, { key: event.position })
    }
    for (let after = Math.max(0, first - 1); after < last;) {
      const entries = (yield* read(run, after, last))?.entries ?? []
      if (entries.length === 0) break
      for (const { event } of entries) note(event)
      after += entries.length
    }
    return [...found]
  })

const restore = (read: ReadPage, run: FollowedRun, progress: Progress | null): Effect.Effect<void, LogError> =>
  Effect.gen(function* () {
    if (progress === null) return run.retire()
    const entries = [...progress.children]
    run.position = progress.position
    const stretches = progress.hasRanges
      ? entries.slice(0, 1).map(([key]) => [key, progress.position] as const)
      : entries.map(([key]) => [key, key] as const)
    let index = 0
    for (const [first, last] of stretches) {
      for (const [runId, { key, endedAt }] of yield* childrenIn(read, run, first, last)) {
        while ((entries[index + 1]?.[0] ?? Infinity) <= key) index++
        const [begins, own = null] = entries[index] ?? []
        if (endedAt === undefined || (begins === key && own?.isClosed)) yield* restore(read, run.start(runId, key), own)
      }
    }
    run.leftBefore = progress.leftBefore
    run.isClosed = progress.isClosed
    run.changed()
  })

/** These name a run that has outlived its parent, but not that parent, whose place only the store knows. */
const restorePlaces = (read: ReadPage, top: FollowedRun, places: Places) =>
  Effect.gen(function* () {
    const parents = new Set([...places.values()].flatMap(([, parent]) => parent ?? []))
    for (const runId of parents) {
      const above = places.has(runId) ? undefined : (yield* read(new FollowedRun(runId), 0, 0))?.header.parent
      if (above) parents.add(runIdOf(above))
    }
    const visit = (run: FollowedRun, position: number): Effect.Effect<void, LogError> =>
      Effect.gen(function* () {
        run.position = position
        const children = parents.has(run.runId) ? yield* childrenIn(read, run, 1, position) : []
        for (const [runId, { key, endedAt = 0 }] of children) {
          if (places.has(runId) || parents.has(runId))
            yield* visit(run.start(runId, key), places.get(runId)?.[0] ?? endedAt)
        }
        run.isClosed = !places.has(run.runId)
        run.changed()
      })
    yield* visit(top, places.get(top.runId)?.[0] ?? 0)
  })

export const reconnect = (read: ReadPage, top: FollowedRun, cursor: Cursor): Effect.Effect<void, LogError> =>
  "places" in cursor ? restorePlaces(read, top, cursor.places) : restore(read, top, cursor.progress)
