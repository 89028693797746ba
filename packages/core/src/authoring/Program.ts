/** The runner of Effect workflows: one turn of a workflow's code over a journal. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as Value from "../kernel/log/Value.ts"
import type { Journal, Outcome, TurnOver } from "../runtime/Journal.ts"
import { startFiber } from "../runtime/Refs.ts"
import type { Program } from "../runtime/Runner.ts"
import { defect } from "../kernel/log/Outcome.ts"
import * as Codec from "./Codec.ts"
import { notFromEffect4 } from "./Effect4.ts"
import { failureOf } from "./Failures.ts"
import { NonDurableWait } from "./StepErrors.ts"
import { type PendingCall, StepScope } from "./StepScope.ts"
import { decodeInput } from "./StoredInput.ts"
import { FOREIGN_WAIT, WorkflowScheduler } from "./WorkflowScheduler.ts"
import type { Any, Declaration, Workflow } from "./Workflow.ts"

type AnyDeclaration = Declaration<any, any, any>
type AnyWorkflow = Workflow<any, any, any, any>

const outcomeOf = (
  workflow: AnyWorkflow,
  scope: StepScope,
  exit: Exit.Exit<unknown, unknown>,
  values: Value.Codec
): Outcome => {
  const { continuation } = scope.turn
  if (continuation && (Exit.isSuccess(exit) || Cause.isInterruptedOnly(exit.cause))) return continuation
  if (Exit.isSuccess(exit)) {
    return Either.match(Codec.encode("The workflow's output", workflow.output, exit.value, values), {
      onRight: (output) => ({ _tag: "Completed", output }),
      onLeft: defect
    })
  }
  const { failure: found, unfit } = failureOf(exit.cause, workflow.error, values)
  const { reason, failure } = found
  // A workflow with no schema for its errors expects no typed one back.
  const isLost =
    unfit !== undefined &&
    (workflow.error !== undefined || unfit._tag === "LimitExceeded" || unfit._tag === "SecretKeyMissing")
  const error = isLost
    ? { ...found.error, message: `${found.error.message}\nIts typed form is not kept. ${unfit.message}` }
    : found.error
  return { _tag: reason === "defect" ? "Defect" : "Failed", error, failure, blame: scope.blame.for(exit.cause) }
}

const execute = (workflow: AnyWorkflow, journal: Journal): Effect.Effect<Outcome, TurnOver> =>
  Effect.withFiberRuntime((fiber) => {
    const engineRefs = fiber.getFiberRefs()
    const { created, firstTurn, turn } = journal.run
    const input = decodeInput(workflow.input, created.input, journal.values)
    if (Either.isLeft(input)) {
      const message = `The run's input does not fit its schema: ${input.left}`
      return Effect.succeed(defect({ name: "InvalidInput", message }))
    }
    const pending = new Map<string, PendingCall>()
    const scope = new StepScope({ journal, pending, engineRefs })
    const scheduler = new WorkflowScheduler(scope, firstTurn?.at ?? created.at)
    // The engine's layer has required the workflow's services, so its runtime holds them.
    const code = Effect.suspend(() =>
      notFromEffect4("What the workflow's `run` returned", workflow.run(input.right))
    ) as Effect.Effect<unknown, unknown>
    let root: Fiber.RuntimeFiber<unknown, unknown> | undefined

    const loop = (): Effect.Effect<Outcome, TurnOver> => {
      const exit = root?.unsafePoll()
      if (scheduler.violation) return Effect.succeed(defect(scheduler.violation))
      if (exit) return Effect.succeed(outcomeOf(workflow, scope, exit, journal.values))
      return scope.hasPendingCalls ? deliverNext : Effect.succeed(defect(new NonDurableWait({ message: FOREIGN_WAIT })))
    }
    const deliverNext = Effect.flatMap(journal.next, ({ stepId, result, at, replayed }) => {
      const call = pending.get(stepId)
      if (call === undefined) return loop()
      const exit = call.decode(result, journal.values)
      if (exit._tag === "Left") return journal.diverge(stepId, exit.left)
      const resume = () => call.scope.resume(call, exit.right)
      if (call.scope === scope) scheduler.advance(at, replayed || journal.dry, resume)
      else resume()
      return loop()
    })

    // The loop has a fiber of its own, so that a wait that is not durable can stop it while it awaits a result.
    const start = Effect.sync(() => {
      scheduler.advance(0, journal.dry || firstTurn?.turn !== turn, () => (root = scheduler.fork(code)))
      const close = Effect.sync(() => scheduler.close(journal.dry, () => scope.close(root)))
      const looping = startFiber(engineRefs, Effect.exit(Effect.ensuring(Effect.suspend(loop), close)))
      scheduler.onViolation = () => looping.unsafeInterruptAsFork(FiberId.none)
      return looping
    })
    return Effect.acquireUseRelease(
      start,
      (looping) =>
        Effect.flatMap(looping.await, (exit) =>
          scheduler.violation ? Effect.succeed(defect(scheduler.violation)) : Exit.flatten(exit)
        ),
      (looping) => (looping.unsafePoll() ? Effect.void : Fiber.interrupt(looping))
    )
  })

/** For answers that promise no type: a result that no longer fits is still the run's result, and is given as it is stored. */
const decoder = (schema: Codec.AnySchema) => (json: Value.Json, values: Value.Codec) =>
  Either.getOrElse(Codec.decode(schema, json, values), () => values.decode(json))

const inputOf = ({ name }: AnyDeclaration): string => `The input of workflow ${JSON.stringify(name)}`

const checkSealable = (workflow: AnyDeclaration, values: Value.Codec) =>
  Codec.checkSealable(() => `workflow ${JSON.stringify(workflow.name)}`, workflow, values)

export const encodeInputOf = (workflow: AnyDeclaration, input: unknown, values: Value.Codec) =>
  Either.flatMap(checkSealable(workflow, values), () => Codec.encode(inputOf(workflow), workflow.input, input, values))

/** Through the schema and back, so that a stored input gets the defaults that a new one would. */
export const comparableInputOf = (workflow: AnyDeclaration) => (input: Value.Json, values: Value.Codec) =>
  decodeInput(workflow.input, input, values).pipe(
    Either.flatMap((decoded) => Codec.encode("The input", workflow.input, decoded, values)),
    Either.getOrElse(() => input),
    values.reveal
  )

export const programOf = (given: Any): Program => {
  const workflow = given as AnyWorkflow
  return {
    decodeOutput: decoder(workflow.output),
    decodeFailure: decoder(workflow.error),
    source: workflow.run,
    encodeInput: (input, values) =>
      Either.flatMap(checkSealable(workflow, values), () =>
        Codec.encodeUntyped(inputOf(workflow), workflow.input, input, values)
      ),
    comparableInput: comparableInputOf(workflow),
    parks: workflow.keepWarm !== false,
    execute: (journal) => execute(workflow, journal),
    ...("~program" in given && given["~program"])
  }
}

export const programIfImplemented = (workflow: AnyDeclaration): Program | undefined =>
  "run" in workflow ? programOf(workflow as AnyWorkflow) : undefined
