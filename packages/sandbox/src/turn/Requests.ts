/** Turns what workflow code asks for into requests of the journal. */
import {
  type AttemptResult,
  type BodyRequest,
  type Journal,
  type Json,
  StepId,
  type StepRequest,
  Value
} from "@runfold/core"
import { checkName } from "@runfold/core/internal"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { type DurableHandler, SuspendIsolate } from "../Plugin.ts"
import type { Detours } from "./Detours.ts"
import { checkSize, placeError, type SaidOf } from "./Said.ts"
import { bodyOptions, childOptions, signalOptions, sleepOptions } from "./StepOptions.ts"

export interface Requester {
  readonly journal: Journal
  readonly detours: Detours
  readonly handlers: ReadonlyMap<string, DurableHandler>
  readonly frames: (stack: string) => ReadonlyArray<string>
}

/** A `step.do` still lacks its `run`, which is the session's. */
export type Planned = StepRequest | (Omit<BodyRequest, "kind" | "run"> & { readonly kind: "do" })

/** `#` is encoded in names, so no other step's id ends like this. */
export const isOperation = (stepId: string): boolean => /#\d+$/.test(stepId)

/** A promise cannot be interrupted: when the step is no longer wanted, its answer is dropped. */
const askHandler = (
  { journal, frames }: Requester,
  handler: DurableHandler,
  { stepId, name, value, site }: SaidOf<"Request">
): Effect.Effect<AttemptResult> => {
  const { created, turn } = journal.run
  const failed = (reason: "error" | "defect", error: unknown): AttemptResult => ({
    _tag: "Failed",
    reason,
    error: placeError(error, frames(site))
  })
  const storing = (answer: unknown, onRight: (json: Json) => AttemptResult) =>
    Either.match(Value.encode(answer, journal.limits), { onLeft: (error) => failed("defect", error), onRight })
  return Effect.promise(async () => {
    try {
      const payload = Value.decode(value) as Array<unknown>
      const answer = await handler({
        instanceId: created.runId,
        workflow: created.workflow,
        run: turn,
        stepId,
        payload
      })
      return storing(answer, (output) => ({ _tag: "Completed", output }))
    } catch (thrown) {
      if (!(thrown instanceof SuspendIsolate)) return failed("error", thrown)
      return storing(thrown.payload, (payload) => ({ _tag: "Suspended", operation: name, payload }))
    }
  })
}

export const plan = (
  requester: Requester,
  said: SaidOf<"Request">,
  parent: string | undefined
): Either.Either<Planned, Error> =>
  Either.gen(function* () {
    const { limits } = requester.journal
    const { kind, name, index, options, value } = said
    yield* checkName("A step's id", name, limits)
    yield* checkSize(value, limits)
    const stepId = StepId.make(parent, name) + (kind === "operation" ? `#${index ?? 0}` : "")
    if (stepId !== said.stepId)
      return yield* Either.left(new Error("The workflow has broken the built-ins that name its steps"))
    const base = { stepId, nodeId: name, parent }
    switch (kind) {
      case "step":
        return { ...base, kind: "do", ...(yield* bodyOptions(options)) }
      case "operation": {
        const handler = requester.handlers.get(name)
        if (handler === undefined)
          return yield* Either.left(new Error(`No plugin has a handler ${JSON.stringify(name)}`))
        const meta = said.afterFailure ? requester.detours.mark(parent, stepId, value) : undefined
        return { ...base, kind: "step", meta, run: () => askHandler(requester, handler, said) }
      }
      case "sleep":
        return { ...base, kind, durationMs: (yield* sleepOptions(options)).duration }
      case "signal": {
        const { signal, key, timeout } = yield* signalOptions(options)
        yield* checkName("A signal's name", signal, limits)
        if (key !== undefined) yield* checkName("A signal's key", key, limits)
        return {
          ...base,
          kind,
          signal,
          key,
          timeoutMs: timeout,
          payload: Value.decode(value) === undefined ? undefined : value
        }
      }
      case "child":
        return { ...base, kind, ...(yield* childOptions(options)), input: { value: Value.decode(value) } }
    }
  })
