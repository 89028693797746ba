/** What the page's buttons do. Each takes a run's whole id, and its answer names that run. */
import { type InvalidInput, type ResumeError, RunControl, RunQuery, WorkflowEngine } from "@runfold/core"
import { Gates } from "@runfold/graph"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schema from "effect/Schema"
import { parseJson, waitsForSecret } from "../JsonInput.ts"
import * as Text from "../terminal/Text.ts"
import type { LogCache } from "./LogCache.ts"
import type { Action, ActionResult } from "./Protocol.ts"

const action = <Tag extends string, Fields extends Schema.Struct.Fields>(tag: Tag, fields: Fields) =>
  Schema.Struct({ _tag: Schema.Literal(tag), runId: Schema.String, ...fields })

export const ActionSchema: Schema.Schema<Action> = Schema.Union(
  action("Resume", {}),
  action("Cancel", { reason: Schema.Trim }),
  action("Terminate", { reason: Schema.Trim }),
  action("Evict", { stepId: Schema.String }),
  action("Fork", {
    at: Schema.Int,
    newRunId: Schema.Trim,
    version: Schema.Trim,
    takeOver: Schema.optional(Schema.Boolean)
  }),
  action("Signal", { signal: Schema.Trim, key: Schema.String, payload: Schema.Trim }),
  action("Decide", { key: Schema.String, decision: Schema.String, text: Schema.Trim })
)

const POLL_MS = 100

const pause = Effect.promise(() => new Promise((resolve) => setTimeout(resolve, POLL_MS)))

const parsePayload = (text: string): Effect.Effect<unknown, InvalidInput> =>
  text === "" ? Effect.void : parseJson("The payload", text)

export const makeActions = (logs: LogCache) =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const engine = yield* WorkflowEngine
    const control = yield* RunControl
    const query = yield* RunQuery

    /**
     * A turn may last hours, and interrupting its caller would release the run. So it runs in the server's scope, and
     * this waits only until it has been refused or the log has moved on.
     */
    const startTurn = <E extends Error>(runId: string, turn: Effect.Effect<unknown, E>) =>
      Effect.gen(function* () {
        const length = Effect.map(logs.read(runId), (log) => log.events.length)
        const before = yield* length
        const fiber = yield* Effect.forkIn(turn, scope)
        const moved = Effect.repeat(Effect.zipRight(pause, length), { until: (now) => now !== before })
        yield* Effect.raceFirst(Fiber.join(fiber), moved)
        const warn = (error: E) => Effect.logWarning(Text.inline(error.message))
        yield* Effect.forkIn(Effect.catchAll(Fiber.join(fiber), warn), scope)
      })

    /** The signal is in the log whatever becomes of this, so a refused resume is only mentioned in the answer. */
    const wake = (runId: string, done: string): Effect.Effect<ActionResult> =>
      Effect.match(startTurn<ResumeError>(runId, engine.resume(runId, { ifDue: true })), {
        onSuccess: () => ({ message: done }),
        onFailure: ({ message }) => ({
          message: `${done}. A worker must continue the run, since this process cannot. ${message}`
        })
      })

    const decide = ({ runId, key, decision, text }: Extract<Action, { _tag: "Decide" }>) =>
      Effect.gen(function* () {
        const gate = (yield* Gates.list(runId)).find((gate) => gate.runId === runId && gate.key === key)
        if (!gate)
          return yield* new Gates.GateError({ reason: "none", message: "The run no longer waits for this answer" })
        yield* Gates.answer(gate, { decision, text })
        return yield* wake(runId, `Answered ${gate.nodeId} of run ${runId} with “${decision}”`)
      }).pipe(Effect.provideService(RunControl, control), Effect.provideService(RunQuery, query))

    return (request: Action): Effect.Effect<ActionResult, Error & { readonly _tag: string }> => {
      const { runId } = request
      switch (request._tag) {
        case "Resume":
          return Effect.as(startTurn(runId, engine.resume(runId)), { message: `Resumed run ${runId}` })
        case "Evict":
          return Effect.as(startTurn(runId, control.evict(runId, request.stepId)), {
            message: `Evicted ${request.stepId} from run ${runId}`
          })
        case "Cancel":
          return Effect.map(engine.cancel(runId, request.reason || undefined), ({ cancelled }) => ({
            message: cancelled ? `Asked run ${runId} to stop` : `Run ${runId} had ended, or was already asked to stop`
          }))
        case "Terminate":
          return Effect.map(control.terminate(runId, request.reason || undefined), ({ terminated }) => ({
            message: terminated ? `Terminated run ${runId}` : `Run ${runId} had already ended`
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
          return parsePayload(request.payload).pipe(
            Effect.zip(Effect.map(query.get(runId), (run) => waitsForSecret(run, request.signal))),
            Effect.flatMap(([payload, secret]) =>
              control.signal(runId, request.signal, payload, { key: request.key || undefined, secret })
            ),
            Effect.zipRight(wake(runId, `Sent the signal ${request.signal} to run ${runId}`))
          )
        case "Decide":
          return decide(request)
      }
    }
  })
