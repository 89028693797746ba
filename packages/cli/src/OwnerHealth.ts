/** Whether the process that a running run names as its owner is still at work. The log alone cannot tell. */
import { Host, RunQuery, type RunView } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

type OwnedRun = Pick<RunView, "runId" | "workflow" | "owner">

/** Yields the end of a sentence about the owner, or nothing if all is well. */
export const ownerTrouble = ({ runId, workflow, owner }: OwnedRun) =>
  Effect.gen(function* () {
    if (owner === undefined) return undefined
    if ((yield* Host).isDead(owner)) return "has died"
    const { runs } = yield* (yield* RunQuery).list({ idPrefix: runId, workflow, status: "running", limit: 1000 })
    const leaseUntil = runs.find((run) => run.runId === runId)?.leaseUntil ?? Infinity
    return leaseUntil < (yield* Clock.currentTimeMillis) ? "has let its lease run out" : undefined
  })
