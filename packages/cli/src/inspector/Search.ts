/** The list of runs. The store's index matches only a whole name, so a part of one is searched for, within a bound. */
import type { RunFilter, RunQueryService, RunSummary } from "@runfold/core"
import * as Effect from "effect/Effect"

const RUNS_PER_PAGE = 50
const SEARCH_PAGE = 500
const MAX_SEARCHED = 5000

export const searchRuns = (query: RunQueryService, filter: RunFilter, part: string | undefined) =>
  Effect.gen(function* () {
    if (part === undefined) return yield* query.list({ ...filter, limit: RUNS_PER_PAGE })
    const wanted = part.toLowerCase()
    const runs: Array<RunSummary> = []
    let { after } = filter
    for (let searched = 0; searched < MAX_SEARCHED; searched += SEARCH_PAGE) {
      const page = yield* query.list({ ...filter, after, limit: SEARCH_PAGE })
      for (const [index, run] of page.runs.entries()) {
        if (!run.workflow.toLowerCase().includes(wanted)) continue
        // Only the store can make the token of a place inside its page.
        if (runs.length === RUNS_PER_PAGE) {
          return { runs, next: index === 0 ? after : (yield* query.list({ ...filter, after, limit: index })).next }
        }
        runs.push(run)
      }
      if (page.next === undefined) return { runs }
      after = page.next
    }
    return { runs, next: after, searched: MAX_SEARCHED }
  })
