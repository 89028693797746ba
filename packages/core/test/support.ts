import { MemoryStore } from "@runfold/adapter-memory"
import { InProcessWorkflowEngine, RunControl, RunQuery, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"

export const engineLayer = (options = {}) =>
  InProcessWorkflowEngine.layer({ pollInterval: 10, ...options }).pipe(Layer.provideMerge(MemoryStore.layer()))

export const ports = Effect.all({ engine: WorkflowEngine, control: RunControl, query: RunQuery })

export const historyOf = (runId) =>
  Effect.flatMap(RunQuery, (query) => Effect.map(Stream.runCollect(query.history(runId)), (events) => [...events]))

/** A run's log as one line an event. */
export const transcript = (runId) =>
  Effect.map(historyOf(runId), (events) => events.map((event) => [event._tag, event.stepId].filter(Boolean).join(" ")))

/** Looks again on real time, so that it also works under TestClock. */
export const eventually = (check) =>
  Effect.flatMap(check, (found) =>
    found
      ? Effect.succeed(found)
      : Effect.zipRight(
          Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 2))),
          eventually(check)
        )
  )
