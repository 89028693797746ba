import { type ReadError, RunQuery, type RunSummary } from "@runfold/core"
import * as Effect from "effect/Effect"

/** A run and its descendants, parents first. */
export const treeOf = (runId: string): Effect.Effect<ReadonlyArray<RunSummary>, ReadError, RunQuery> =>
  Effect.gen(function* () {
    const query = yield* RunQuery
    const runs: Array<RunSummary> = [yield* query.get(runId)]
    for (const run of runs) for (const child of yield* query.children(run.runId)) runs.push(child)
    return runs
  })
