/** Between an Effect's `Cause` and a failure in the log. */
import * as Cause from "effect/Cause"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { InvalidInput, ValueError } from "../kernel/Errors.ts"
import type { StepFailure } from "../kernel/log/Event.ts"
import { maskProse, type SerializedError, serializeError } from "../kernel/log/SerializedError.ts"
import * as Value from "../kernel/log/Value.ts"
import * as Codec from "./Codec.ts"
import { ChildStopped, OutcomeUnknown, StepTimedOut } from "./StepErrors.ts"

const ENGINE_ERRORS = { timeout: StepTimedOut, unknown: OutcomeUnknown, stopped: ChildStopped } as const

const engineReason = (error: unknown) =>
  (["timeout", "unknown", "stopped"] as const).find((reason) => error instanceof ENGINE_ERRORS[reason])

/** Text that its schema fixes, such as a literal, is no credential, and the code must get its error back. */
const masked = (failure: Value.Json, schema: Codec.AnySchema, values: Value.Codec): Value.Json => {
  const json = maskProse(failure)
  const fits = (stored: Value.Json) => Either.isRight(Codec.decode(schema, stored, values))
  return fits(json) || !fits(failure) ? json : failure
}

/** The failure that a cause amounts to. A defect outranks an error beside it. `unfit` says why an error has no stored form. */
export const failureOf = (
  cause: Cause.Cause<unknown>,
  schema: Codec.AnySchema,
  values: Value.Codec
): { readonly failure: StepFailure; readonly unfit?: InvalidInput | ValueError } => {
  const found = Cause.failureOption(cause)
  if (Cause.isDie(cause) || Option.isNone(found)) {
    const defect = Option.getOrElse(Cause.dieOption(cause), () => new Error("The code interrupted itself"))
    return { failure: { reason: "defect", error: serializeError(Cause.originalError(defect)) } }
  }
  const value = Cause.originalError(found.value)
  const error = serializeError(value)
  const reason = engineReason(value)
  if (reason) return { failure: { reason, error } }
  return Either.match(Codec.encode("The error", schema, value, values), {
    onRight: (failure) => ({ failure: { reason: "error", error, failure: masked(failure, schema, values) } }),
    onLeft: (unfit) => ({ failure: { reason: "error", error }, unfit })
  })
}

const fieldsOf = ({ data, message, cause }: SerializedError): { readonly message: string } => ({
  ...(Value.decode({ $: "object", v: data ?? {} }) as object),
  message,
  ...(cause && { cause: rebuild(cause) })
})

const rebuild = (error: SerializedError): Error =>
  Object.defineProperties(Object.assign(new Error(error.message), fieldsOf(error)), {
    name: { value: error.name, configurable: true, writable: true },
    stack: { value: error.stack, configurable: true, writable: true }
  })

/** What the code sees of a recorded failure, live and replayed alike. */
export const exitOf = (
  { reason, error, failure }: StepFailure,
  schema: Codec.AnySchema,
  values: Value.Codec
): Either.Either<Exit.Exit<never, unknown>, string> => {
  if (failure !== undefined) return Either.map(Codec.decode(schema, failure, values), Exit.fail)
  if (reason === "defect" || reason === "error") return Either.right(Exit.die(rebuild(error)))
  const fields = fieldsOf(error) as ConstructorParameters<typeof ChildStopped>[0]
  return Either.right(Exit.fail(new ENGINE_ERRORS[reason](fields)))
}

/** Which of a scope's failed steps caused its own failure, and so should run again when it does. */
export class Blame {
  private readonly failed: Array<{ readonly stepId: string; readonly error: unknown }> = []
  /** The index in `failed` of the first failure that no success has followed. */
  private trailing = 0

  note(stepId: string, exit: Exit.Exit<unknown, unknown>): void {
    if (Exit.isSuccess(exit)) this.trailing = this.failed.length
    else this.failed.push({ stepId, error: Cause.squash(exit.cause) })
  }

  /** The steps whose errors are in `cause`. If the code mapped them to others, the latest failures are blamed. */
  for(cause: Cause.Cause<unknown>): Array<string> {
    const errors = new Set([...Cause.failures(cause), ...Cause.defects(cause)].map(Cause.originalError))
    const same = this.failed.filter(({ error }) => errors.has(error))
    return (same.length > 0 || Cause.isDie(cause) ? same : this.failed.slice(this.trailing)).map(({ stepId }) => stepId)
  }
}
