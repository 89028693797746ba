/** Joins the steps of a run with those of the child runs that the page has unfolded. */
import type { ReadError } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Logs, Moment } from "./Logs.ts"
import { outline, type PlacedStep } from "./views/Steps.ts"

export interface Entry extends PlacedStep {
  readonly moment: Moment
}

/** A descendant as it was at the time of `top`, if it existed then. Runs share no order of events but their clocks. */
export const descendantAt = (logs: Logs, top: Moment, runId: string): Effect.Effect<Moment | undefined, ReadError> =>
  logs.read(runId).pipe(
    Effect.map((log) => {
      if (top.event === top.log.event()) return log.at()
      const event = log.events.findLast(({ at }) => at <= top.event.at)
      return event && log.at(event.position)
    }),
    Effect.catchTag("RunNotFound", () => Effect.succeed(undefined))
  )

export const waterfall = (
  logs: Logs,
  top: Moment,
  unfolded: ReadonlySet<string>
): Effect.Effect<Array<Entry>, ReadError> =>
  Effect.suspend(() => {
    const entries: Array<Entry> = []
    const visit = (moment: Moment, depth: number): Effect.Effect<void, ReadError> =>
      Effect.gen(function* () {
        for (const placed of outline(moment.state, depth)) {
          entries.push({ step: placed.step, depth: placed.depth, moment })
          const { childRunId } = placed.step
          if (childRunId === undefined || !unfolded.has(childRunId)) continue
          const child = yield* descendantAt(logs, top, childRunId)
          if (child) yield* visit(child, placed.depth + 1)
        }
      })
    return Effect.as(visit(top, 0), entries)
  })
