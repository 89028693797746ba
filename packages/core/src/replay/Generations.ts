/** Replays the generations that a run has left behind. */
import * as Effect from "effect/Effect"
import type { RunState } from "../kernel/log/RunState.ts"
import type { Program } from "../runtime/Runner.ts"
import type { Engine } from "../services/Engine.ts"
import type { ReadError } from "../services/ports/RunQuery.ts"
import type { CodeError } from "../services/ports/WorkflowEngine.ts"
import { RunLog } from "../store/RunLog.ts"
import { dryRun } from "./DryRun.ts"
import type { ReplayReport } from "./Replay.ts"

/**
 * Goes back from `latest` until one diverges, and adds them to its report. A `candidate` is not asked to follow
 * generations that ended on another version.
 */
export const withEarlierGenerations = (
  engine: Engine,
  latest: RunState,
  report: ReplayReport,
  candidate: Program | undefined
): Effect.Effect<ReplayReport, CodeError | ReadError> =>
  Effect.gen(function* () {
    const { env, catalog } = engine
    let { steps, divergence } = report
    for (let start = latest.generationStart; start > 1 && divergence === undefined;) {
      const log = yield* RunLog.load(env, report.runId, { upTo: start - 1 })
      const { created, generationStart } = log.state
      if (candidate && created.version !== report.version) break
      const unreadable = log.whyNotReplayable(env.values.keyIds)
      if (unreadable) return yield* unreadable
      // To the code, a generation that was left is a run that has ended: no patch can apply at its end any more.
      log.add({ _tag: "RunCompleted", output: null, position: start, at: log.state.updatedAt, turn: log.state.turn }, 0)
      const earlier = yield* dryRun(engine, log, candidate ?? (yield* catalog.programOf(created)), start)
      steps += earlier.steps
      divergence = earlier.divergence
      start = generationStart
    }
    return { ...report, steps, ...(divergence && { divergence }) }
  })
