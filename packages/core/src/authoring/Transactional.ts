/** For a step whose body commits its own result in another system, together with its effect, as `SqlStep` does. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as FiberRef from "effect/FiberRef"
import type * as Schema from "effect/Schema"
import { InvalidInput, type ValueError } from "../kernel/Errors.ts"
import type { Json } from "../kernel/log/Value.ts"
import * as Codec from "./Codec.ts"
import { misuse } from "./Requests.ts"
import { currentStepScope, StepScope } from "./StepScope.ts"

export interface Attempt<A> {
  /** Where the run's log stood when the attempt began. An owner that has been replaced has a lower one than its successor. */
  readonly position: number
  /** The stored form of a result, within the engine's limits and with its secrets sealed. */
  readonly encode: (result: A) => Either.Either<Json, InvalidInput | ValueError>
  readonly decode: (stored: Json) => Either.Either<A, InvalidInput>
  /** Runs an effect in which a step, `emit`, `publish` or `label` is a defect: the run would keep it after a rollback. */
  readonly withoutSteps: <B, E, R>(effect: Effect.Effect<B, E, R>) => Effect.Effect<B, E, R>
}

class ScopeWithoutSteps extends StepScope {
  override claim(stepId: string): never {
    throw misuse(stepId, "was called inside a transaction, whose rollback could not undo it. Call it before or after")
  }

  /** A rollback would leave it standing, and an attempt that finds the committed result would never record it. */
  override checkRecordable(what: string): never {
    const message = `${what} was called inside a transaction, whose rollback could not undo it. Call it before or after`
    throw new InvalidInput({ message })
  }
}

/** The attempt that is running, whose result has this schema. Outside a body or a compensation it is a defect. */
export const attempt = <A>(schema?: Schema.Schema<A, any>): Effect.Effect<Attempt<A>> =>
  Effect.flatMap(FiberRef.get(currentStepScope), (scope) => {
    if (scope?.step === undefined) return Effect.dieMessage("Transactional.attempt is only for the body of a step")
    const { run, values } = scope.turn.journal
    const subject = `The result of step ${JSON.stringify(scope.step.stepId)}`
    return Effect.succeed({
      position: run.position,
      encode: (result) => Codec.encode(subject, schema, result, values),
      decode: (stored) =>
        Either.mapLeft(
          Codec.decode(schema, stored, values),
          (why) => new InvalidInput({ message: `${subject} was committed earlier, and cannot be read here: ${why}` })
        ),
      withoutSteps: Effect.locally(
        currentStepScope,
        new ScopeWithoutSteps(scope.turn, scope.step, scope.isCompensation)
      )
    })
  })
