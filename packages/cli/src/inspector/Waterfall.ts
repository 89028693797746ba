/** Joins the steps of a run with those of the child runs that the page has unfolded. */
import type { ReadError } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { LogCache, Snapshot } from "./LogCache.ts"
import { outline, type PlacedStep } from "./views/Steps.ts"

export interface WaterfallRow extends PlacedStep {
  readonly snapshot: Snapshot
}

/** A descendant as it was at the time of `top`, if it existed then. Runs share no order of events but their clocks. */
export const descendantAt = (
  logs: LogCache,
  top: Snapshot,
  runId: string
): Effect.Effect<Snapshot | undefined, ReadError> =>
  logs.read(runId).pipe(
    Effect.map((log) => {
      if (top.event === top.log.event()) return log.at()
      const event = log.events.findLast(({ at }) => at <= top.event.at)
      return event && log.at(event.position)
    }),
    Effect.catchTag("RunNotFound", () => Effect.succeed(undefined))
  )

export const waterfall = (
  logs: LogCache,
  top: Snapshot,
  unfolded: ReadonlySet<string>
): Effect.Effect<Array<WaterfallRow>, ReadError> =>
  Effect.suspend(() => {
    const entries: Array<WaterfallRow> = []
    const visit = (snapshot: Snapshot, depth: number): Effect.Effect<void, ReadError> =>
      Effect.gen(function* () {
        for (const placed of outline(snapshot.state, depth)) {
          entries.push({ step: placed.step, depth: placed.depth, snapshot })
          const { childRunId } = placed.step
          if (childRunId === undefined || !unfolded.has(childRunId)) continue
          const child = yield* descendantAt(logs, top, childRunId)
          if (child) yield* visit(child, placed.depth + 1)
        }
      })
    return Effect.as(visit(top, 0), entries)
  })
