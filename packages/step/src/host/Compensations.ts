/**
 * Runs the `compensate` functions of workflow code, after that code has ended. A compensation is one step of the log, so
 * the operations and bodies inside it do not go through the journal, and run again with each of its attempts.
 */
import type { AttemptResult, Compensation, RetryPolicy, SerializedError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Commands from "./Commands.ts"
import type { MessageOf } from "../code/Messages.ts"
import { directCall } from "./DirectCalls.ts"
import { Emitter } from "./Emitter.ts"
import { checkRequest } from "./Requests.ts"
import type { TurnContext } from "./TurnContext.ts"
import { describeUnawaited } from "./Unawaited.ts"

/** A compensation's function, or the body of a `step.do` inside it. */
interface Scope {
  readonly path: string
  readonly onEnd: (result: AttemptResult) => void
}

/** The journal runs one compensation at a time. */
interface Attempt {
  readonly scopes: Map<number, Scope>
  /** One for each handler in flight. */
  readonly handlers: Set<AbortController>
  readonly emitter: Emitter
  readonly finish: (result: AttemptResult) => void
}

const failed = (error: SerializedError): AttemptResult => ({ _tag: "Failed", reason: "error", error })

export class Compensations {
  /** Whether some step has one, so that a VM has to outlast the workflow's code. */
  areRegistered = false
  private attempt: Attempt | undefined
  private fault: SerializedError | undefined

  constructor(private readonly context: TurnContext) {}

  /** For the request of a step that has `compensate`. */
  register(retry: RetryPolicy): Compensation {
    const { journal, newScopeId, now, send } = this.context
    this.areRegistered = true
    const run: Compensation["run"] = (output, step) =>
      Effect.async<AttemptResult>((resume) => {
        const finish = (result: AttemptResult) => resume(Effect.succeed(result))
        if (this.fault) return finish(failed(this.fault))
        const command = Commands.compensate(journal.run, step, Option.getOrUndefined(output), newScopeId(), now())
        const onEnd = (result: AttemptResult) =>
          finish(result._tag === "Completed" ? { ...result, output: null } : result)
        this.attempt = {
          scopes: new Map([[command.scope, { path: command.path, onEnd }]]),
          handlers: new Set(),
          emitter: new Emitter(this.context),
          finish
        }
        this.attempt.emitter.begin(step)
        send(command)
      }).pipe(Effect.ensuring(Effect.sync(() => this.stop())))
    return { retry, run }
  }

  private stop(): void {
    const { attempt } = this
    this.attempt = undefined
    for (const scope of attempt?.scopes.keys() ?? []) this.context.send({ _tag: "Leave", scope })
    for (const handler of attempt?.handlers ?? []) handler.abort()
  }

  /** The step whose code has this scope, if it is a compensation or inside one. */
  stepOf(scope: number): string | undefined {
    return this.attempt?.scopes.get(scope)?.path
  }

  /** The VM can go no further. Attempts fail until a later turn has another. */
  onFault(error: SerializedError): void {
    this.fault ??= error
    this.attempt?.finish(failed(error))
  }

  /** Code that can wait for nothing but handlers has answered every command. With no handler in flight, it is `stuck`. */
  onQuiet(stuck: SerializedError): void {
    if (this.attempt?.handlers.size === 0 && this.attempt.emitter.unanswered === 0) this.attempt.finish(failed(stuck))
  }

  hear(message: MessageOf<"Request" | "Call" | "Returned" | "Threw">): void {
    const { attempt } = this
    const scope = attempt?.scopes.get(message.scope)
    if (attempt === undefined || scope === undefined) return
    if (message._tag === "Request") return this.request(attempt, scope, message)
    if (message._tag === "Call") {
      if (message.kind === "emit") return attempt.emitter.emit(message)
      const done = directCall(this.context, message)
      return Either.isLeft(done) ? attempt.finish(failed(this.context.placeError(done.left, message.site))) : undefined
    }
    attempt.scopes.delete(message.scope)
    if (message._tag === "Threw") {
      const error = this.context.thrownError(message.error)
      return scope.onEnd({ _tag: "Failed", reason: "error", error, final: error.class === "permanent" })
    }
    if (message.unawaited.length === 0) return scope.onEnd({ _tag: "Completed", output: message.value })
    // It must not count as undone.
    attempt.finish(failed({ name: "Error", message: describeUnawaited("The compensation", message.unawaited) }))
  }

  private request(attempt: Attempt, { path }: Scope, message: MessageOf<"Request">): void {
    const { journal, fingerprints, newScopeId, now, send, placeError } = this.context
    const refuse = (error: unknown) => attempt.finish(failed(placeError(error, message.site)))
    const checked = checkRequest(this.context, message, path)
    if (Either.isLeft(checked)) return refuse(checked.left)
    const request = checked.right
    const refusal = this.context.refuse?.(request.stepId, 0)
    if (refusal) return refuse(refusal)
    const onEnd = (result: AttemptResult) => {
      if (result._tag === "Suspended") attempt.finish(result)
      else if (this.attempt === attempt) send(Commands.settle(journal.run, request.stepId, result, now()))
    }
    if (request.kind === "do") {
      const command = Commands.enter(journal.run, fingerprints, request.stepId, newScopeId(), now())
      attempt.scopes.set(command.scope, { path: request.stepId, onEnd })
      send(command)
    } else if (request.kind === "operation") {
      const handler = new AbortController()
      attempt.handlers.add(handler)
      void request.callHandler(handler.signal).then((result) => {
        attempt.handlers.delete(handler)
        onEnd(result)
      })
    } else refuse(new TypeError(`step.${request.kind} cannot be used in a compensation`))
  }
}
