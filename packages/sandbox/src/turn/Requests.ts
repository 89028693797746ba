/** Checks a step that workflow code has called, and describes it in the journal's terms. */
import {
  type AttemptResult,
  type BodyRequest,
  checkName,
  type ChildRequest,
  type RequestBase,
  type RetryPolicy,
  type SignalRequest,
  type SleepRequest,
  StepId,
  Value
} from "@runfold/core"
import * as Either from "effect/Either"
import { breachOf, fixedLimits } from "../Limits.ts"
import type { GuestMessageOf } from "./GuestMessage.ts"
import { callHandler } from "./Handlers.ts"
import { bodyOptions, childOptions, signalOptions, sleepOptions } from "./StepOptions.ts"
import { checkSize } from "./StoredValues.ts"
import type { TurnContext } from "./TurnContext.ts"

interface Compensable {
  /** Set if the step has a compensation. */
  readonly compensateRetry: RetryPolicy | undefined
}

/** A `step.do`, whose body is in the workflow's code. */
export interface DoRequest extends RequestBase, Compensable, Pick<BodyRequest, "retry" | "timeoutMs" | "atMostOnce"> {
  readonly kind: "do"
}

export interface OperationRequest extends RequestBase {
  readonly kind: "operation"
  readonly callHandler: (signal: AbortSignal) => Promise<AttemptResult>
}

export type CheckedRequest = DoRequest | OperationRequest | SleepRequest | SignalRequest | (ChildRequest & Compensable)

/** `#` is encoded in names, so no other step's id ends like this. */
export const isOperation = (stepId: string): boolean => /#\d+$/.test(stepId)

/** `parent` is the step whose body or compensation made the call. */
export const checkRequest = (
  context: TurnContext,
  message: GuestMessageOf<"Request">,
  parent: string | undefined
): Either.Either<CheckedRequest, Error> =>
  Either.gen(function* () {
    const { journal, workflow } = context
    const { limits } = journal
    const { kind, branch, name, index, options, value } = message
    yield* checkName("A step's id", name, limits)
    if (branch !== undefined) yield* checkName("A branch's name", branch, limits)
    yield* checkSize(value, limits)
    const path = StepId.make(branch === undefined ? parent : StepId.make(parent, branch), name)
    const stepId = kind === "operation" ? `${path}#${index ?? 0}` : path
    if (stepId !== message.stepId)
      yield* Either.left(new Error("The workflow has broken the built-ins that name its steps"))
    if (stepId.split("/").length > fixedLimits.maxStepDepth)
      yield* Either.left(breachOf("maxStepDepth", workflow.limits))
    const base = { stepId, nodeId: name, parent }
    switch (kind) {
      case "step":
        return { ...base, kind: "do", ...(yield* bodyOptions(options)) }
      case "operation": {
        const handler = workflow.handlers.get(name)
        if (handler === undefined)
          return yield* Either.left(new Error(`No plugin has a handler ${JSON.stringify(name)}`))
        const meta = message.afterFailure ? context.fingerprints.mark(parent, stepId, value) : undefined
        return { ...base, kind, meta, callHandler: (signal) => callHandler(context, handler, message, signal) }
      }
      case "sleep":
        return { ...base, kind, durationMs: (yield* sleepOptions(options)).duration }
      case "signal": {
        const { signal, key, timeout } = yield* signalOptions(options)
        yield* checkName("A signal's name", signal, limits)
        if (key !== undefined) yield* checkName("A signal's key", key, limits)
        const payload = Value.decode(value) === undefined ? undefined : value
        return { ...base, kind, signal, key, timeoutMs: timeout, payload }
      }
      case "child":
        return { ...base, kind, ...(yield* childOptions(options)), input: { value: journal.values.decode(value) } }
    }
  })
