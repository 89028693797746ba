import { RunControl, WorkflowEngine } from "@runfold/core"
import { Gates } from "@runfold/graph"
import { Effect } from "effect"

export const KINDS = ["coded", "script", "graph"]

/** Gives a fixture's run what it waits for, and takes it to its end. */
export const answer = (runId) =>
  Effect.gen(function* () {
    if (runId.startsWith("graph")) yield* Gates.answer(yield* Gates.find(runId), { decision: "approve" })
    else yield* (yield* RunControl).signal(runId, "answer", "yes")
    return yield* (yield* WorkflowEngine).resume(runId)
  })
