/** What the page's buttons do. Each takes a run's whole id, and its answer names that run. */
import { RunControl, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { usage } from "../Failure.ts"
import { makeAnswering } from "./Answering.ts"
import type { LogCache } from "./LogCache.ts"
import type { ActionResult, RunAction } from "./Protocol.ts"
import type { Lacks } from "./Requirements.ts"
import { turnStarter } from "./Turns.ts"

const action = <Tag extends string, Fields extends Schema.Struct.Fields>(tag: Tag, fields: Fields) =>
  Schema.Struct({ _tag: Schema.Literal(tag), runId: Schema.String, ...fields })

export const ActionSchema: Schema.Schema<RunAction> = Schema.Union(
  action("Resume", {}),
  action("HandOver", {}),
  action("Compensate", {}),
  action("Upgrade", { version: Schema.Trim, dryRun: Schema.Boolean }),
  action("Cancel", { reason: Schema.Trim }),
  action("Terminate", { reason: Schema.Trim }),
  action("Evict", { stepId: Schema.String }),
  action("Fork", {
    at: Schema.Int,
    newRunId: Schema.Trim,
    version: Schema.Trim,
    takeOver: Schema.optional(Schema.Boolean)
  }),
  action("Signal", {
    id: Schema.optional(Schema.String),
    signal: Schema.Trim,
    key: Schema.String,
    payload: Schema.Trim
  }),
  action("Decide", { key: Schema.String, decision: Schema.String, text: Schema.Trim })
)

export const makeActions = (logs: LogCache, lacks: Lacks) =>
  Effect.gen(function* () {
    const startTurn = turnStarter(logs, yield* Effect.scope)
    const answering = yield* makeAnswering(logs, lacks)
    const engine = yield* WorkflowEngine
    const control = yield* RunControl

    const stateOf = (runId: string) => Effect.map(logs.read(runId), (log) => log.at().state)

    /** Refuses first, since a turn without an agent would fail the run at its next prompt. */
    const execute = <E extends Error>(runId: string, turn: Effect.Effect<unknown, E>, message: string) =>
      Effect.gen(function* () {
        const lacking = yield* lacks((yield* stateOf(runId)).created)
        if (lacking !== undefined) return yield* usage(`This inspector cannot execute run ${runId}. ${lacking}`)
        yield* startTurn(runId, turn)
        const { blocked } = yield* stateOf(runId)
        return blocked
          ? { message: `Run ${runId} is still blocked. ${blocked.error.message}`, pending: true }
          : { message }
      })

    const upgrade = ({ runId, version, dryRun }: Extract<RunAction, { _tag: "Upgrade" }>) =>
      Effect.flatMap(control.upgrade(runId, { version, dryRun }), ({ refused: [refusal] }) => {
        if (refusal) return usage(`${refusal.message}\n${refusal.advice}`)
        const message = dryRun
          ? `Run ${runId} fits version ${version}. Nothing was changed`
          : `Run ${runId} is on version ${version}`
        return Effect.succeed({ message })
      })

    return (request: RunAction): Effect.Effect<ActionResult, Error & { readonly _tag: string }> => {
      const { runId } = request
      switch (request._tag) {
        case "Resume":
          return execute(runId, engine.resume(runId), `Resumed run ${runId}`)
        case "HandOver":
          return Effect.as(engine.resume(runId, { detach: true }), {
            message: `Run ${runId} awaits a worker`,
            pending: true
          })
        case "Compensate":
          return execute(runId, control.compensate(runId), `Began to undo the steps of run ${runId}`)
        case "Upgrade":
          return upgrade(request)
        case "Evict":
          return execute(runId, control.evict(runId, request.stepId), `Evicted ${request.stepId} from run ${runId}`)
        case "Cancel":
          return Effect.map(engine.cancel(runId, request.reason || undefined), ({ cancelled }) => ({
            message: cancelled ? `Asked run ${runId} to stop` : `Run ${runId} had ended, or was already asked to stop`,
            pending: !cancelled
          }))
        case "Terminate":
          return Effect.map(control.terminate(runId, request.reason || undefined), ({ terminated }) => ({
            message: terminated ? `Terminated run ${runId}` : `Run ${runId} had already ended`,
            pending: !terminated
          }))
        case "Fork": {
          const { at, takeOver } = request
          const options = { at, takeOver, runId: request.newRunId || undefined, version: request.version || undefined }
          return Effect.map(control.fork(runId, options), (fork) => ({
            ...fork,
            message: `Forked run ${runId} at event ${at}`
          }))
        }
        case "Signal":
          return answering.signal(request)
        case "Decide":
          return answering.decide(request)
      }
    }
  })
