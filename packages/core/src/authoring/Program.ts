/** The runner of Effect workflows: one turn of a workflow's code over a journal. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as Value from "../kernel/log/Value.ts"
import type { Journal, TurnOver } from "../runtime/Journal.ts"
import { startFiber } from "../runtime/Refs.ts"
import { defect, type Outcome, type Program } from "../runtime/Runner.ts"
import * as Codec from "./Codec.ts"
import { failureOf } from "./Failures.ts"
import { type Call, Frame } from "./Frame.ts"
import { foreignWait, Stage } from "./Stage.ts"
import { decodeInput } from "./StoredInput.ts"
import type { Any, Declaration, Workflow } from "./Workflow.ts"

type AnyDeclaration = Declaration<any, any, any>
type AnyWorkflow = Workflow<any, any, any, any>

const outcomeOf = (
  workflow: AnyWorkflow,
  frame: Frame,
  exit: Exit.Exit<unknown, unknown>,
  values: Value.Codec
): Outcome => {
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
  return { _tag: reason === "defect" ? "Defect" : "Failed", error, failure, blame: frame.blame.for(exit.cause) }
}

const execute = (workflow: AnyWorkflow, journal: Journal): Effect.Effect<Outcome, TurnOver> =>
  Effect.withFiberRuntime((fiber) => {
    const ordinary = fiber.getFiberRefs()
    const { created, firstTurn, turn } = journal.run
    const input = decodeInput(workflow.input, created.input, journal.values)
    if (Either.isLeft(input)) {
      return Effect.succeed(
        defect({ name: "InvalidInput", message: `The run's input does not fit its schema: ${input.left}` })
      )
    }
    const parked = new Map<string, Call>()
    const frame = new Frame({ journal, parked, ordinary })
    const stage = new Stage(frame, firstTurn?.at ?? created.at)
    // The engine's layer has required the workflow's services, so its runtime holds them.
    const code = Effect.suspend(() => workflow.run(input.right)) as Effect.Effect<unknown, unknown>
    let root: Fiber.RuntimeFiber<unknown, unknown> | undefined

    const loop = (): Effect.Effect<Outcome, TurnOver> => {
      const exit = root?.unsafePoll()
      if (stage.violation) return Effect.succeed(defect(stage.violation))
      if (exit) return Effect.succeed(outcomeOf(workflow, frame, exit, journal.values))
      return frame.isWaiting ? deliverNext : Effect.succeed(defect(foreignWait()))
    }
    const deliverNext = Effect.flatMap(journal.next, ({ stepId, result, at, replayed }) => {
      const call = parked.get(stepId)
      if (call === undefined) return loop()
      const exit = call.decode(result, journal.values)
      if (exit._tag === "Left") return journal.diverge(stepId, exit.left)
      const resume = () => call.frame.resume(call, exit.right)
      if (call.frame === frame) stage.advance(at, replayed || journal.dry, resume)
      else resume()
      return loop()
    })

    // The loop has a fiber of its own, so that a wait that is not durable can stop it while it awaits a result.
    const start = Effect.sync(() => {
      stage.advance(0, journal.dry || firstTurn?.turn !== turn, () => (root = stage.fork(created.seed, code)))
      const close = Effect.sync(() => stage.close(journal.dry, () => frame.close(root)))
      const looping = startFiber(ordinary, Effect.exit(Effect.ensuring(Effect.suspend(loop), close)))
      stage.onViolation = () => looping.unsafeInterruptAsFork(FiberId.none)
      return looping
    })
    return Effect.acquireUseRelease(
      start,
      (looping) =>
        Effect.flatMap(looping.await, (exit) =>
          stage.violation ? Effect.succeed(defect(stage.violation)) : Exit.flatten(exit)
        ),
      (looping) => (looping.unsafePoll() ? Effect.void : Fiber.interrupt(looping))
    )
  })

/** A result that no longer fits is still the run's result, and is given as it is stored. */
const decoder = (schema: Codec.AnySchema) => (json: Value.Json, values: Value.Codec) =>
  Either.getOrElse(Codec.decode(schema, json, values), () => values.decode(json))

export const decodersOf = ({ output, error }: AnyDeclaration): Pick<Program, "decodeOutput" | "decodeFailure"> => ({
  decodeOutput: decoder(output),
  decodeFailure: decoder(error)
})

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
    ...decodersOf(workflow),
    source: workflow.run,
    encodeInput: (input, values) =>
      Either.flatMap(checkSealable(workflow, values), () =>
        Codec.encodeUntyped(inputOf(workflow), workflow.input, input, values)
      ),
    comparableInput: comparableInputOf(workflow),
    execute: (journal) => execute(workflow, journal)
  }
}

export const programIfImplemented = (workflow: AnyDeclaration): Program | undefined =>
  "run" in workflow ? programOf(workflow as AnyWorkflow) : undefined
