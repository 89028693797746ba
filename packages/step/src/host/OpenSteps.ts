/** The host's record of the steps that workflow code waits for, and of the bodies that it is running. */
import {
  type AttemptResult,
  type BodyRequest,
  type Continuation,
  StepId,
  type StepInfo,
  type StepState
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { type CommandOf, ROOT_SCOPE } from "../code/Protocol.ts"
import * as Commands from "./Commands.ts"
import type { Compensations } from "./Compensations.ts"
import { directCall } from "./DirectCalls.ts"
import { Emitter } from "./Emitter.ts"
import { bodyFailure, unstorableResult } from "./Failures.ts"
import type { CallSite, MessageOf } from "../code/Messages.ts"
import { type CheckedRequest, checkRequest, checkSize, type DoRequest } from "./Requests.ts"
import type { TurnContext, Waits } from "./TurnContext.ts"

interface OpenStep {
  readonly request: CheckedRequest
  readonly scope: Scope
  readonly site: CallSite
  readonly bytes: number
  /** When the current attempt of its body began. */
  since?: number | undefined
  body?: RunningBody | undefined
  /** Its body has failed for good, which the log may not say yet. */
  hasFailed?: boolean
}

interface Scope {
  readonly id: number
  readonly steps: Set<OpenStep>
}

/** One attempt of a `step.do`. Replay may enter it, and it may even end, before the journal starts it. */
interface RunningBody extends Scope {
  readonly step: OpenStep
  readonly request: DoRequest
  readonly attempt: number
  readonly emitter: Emitter
  result?: AttemptResult
  onResult?: (result: AttemptResult) => void
}

/** When the attempt of a `step.do` began, if an earlier turn left it unfinished. */
export const unfinishedSince = (step: StepState | undefined): number | undefined => {
  if (step === undefined || step.result || step.status === "pending" || step.wait?.kind === "retry") return undefined
  const { meta } = step.ref
  return Predicate.hasProperty(meta, "since") && typeof meta.since === "number" ? meta.since : undefined
}

export class OpenSteps {
  private readonly root: Scope = { id: ROOT_SCOPE, steps: new Set() }
  private readonly steps = new Map<string, OpenStep>()
  /** By scope. */
  private readonly bodies = new Map<number, RunningBody>()
  private bodiesWithTimeout = 0
  private children = 0
  /** The size of the open requests. The host holds them for a VM, so they count towards its memory. */
  private bytes = 0

  constructor(
    private readonly context: TurnContext,
    private readonly waits: Waits,
    private readonly compensations: Compensations
  ) {}

  get waitsForChild(): boolean {
    return this.children > 0
  }

  /** No step can answer: each is a body that waits for other code, or a wait that lost. Ask only while the code is quiet. */
  get isStuck(): boolean {
    if (this.steps.size !== this.bodies.size + this.waits.abandoned || this.bodiesWithTimeout > 0) return false
    return [...this.bodies.values()].every(({ emitter }) => emitter.unanswered === 0)
  }

  /** No step is open. */
  get isEmpty(): boolean {
    return this.steps.size === 0
  }

  /** The step whose body is running in this scope. */
  stepOf(scope: number): string | undefined {
    return this.bodies.get(scope)?.request.stepId
  }

  /** Passes a call on to the journal, or says what is wrong with it. */
  request(message: MessageOf<"Request">, bytes = 0): Either.Either<void, Error> {
    const { journal, refuse } = this.context
    const body = this.bodies.get(message.scope)
    return Either.flatMap(checkRequest(this.context, message, body?.request.stepId), (request) => {
      if (this.steps.has(request.stepId)) return Either.left(new Error("The step is asked for twice"))
      const refusal = refuse?.(request.stepId, (this.bytes += bytes))
      if (refusal) return Either.left(refusal)
      const since = unfinishedSince(journal.run.steps.get(request.stepId))
      const step: OpenStep = { request, scope: body ?? this.root, site: message.site, bytes, since }
      this.steps.set(request.stepId, step)
      step.scope.steps.add(step)
      return Either.right(this.tellJournal(step, body))
    })
  }

  /** Carries out a call that is no step. Gives how the workflow's code ends, if the call ends it, or what is wrong with it. */
  call(message: MessageOf<"Call">): Either.Either<Continuation | undefined, unknown> {
    if (message.kind !== "emit") return directCall(this.context, message)
    return Either.right(void this.bodies.get(message.scope)?.emitter.emit(message))
  }

  private tellJournal(step: OpenStep, parent: RunningBody | undefined): void {
    const { journal } = this.context
    const { request } = step
    switch (request.kind) {
      case "do":
        return journal.request(this.bodyRequest(step, request))
      case "operation":
        return journal.request({
          ...request,
          kind: "step",
          run: () => Effect.promise((signal) => request.callHandler(signal))
        })
      case "step":
      case "sleep":
        return journal.request(request)
      case "signal":
        return this.waits.open(request, parent?.step.since ?? 0)
      case "child":
        this.children++
        return journal.request({
          ...request,
          compensate: request.compensateRetry && this.compensations.register(request.compensateRetry)
        })
    }
  }

  /** The code has the step's result, or the attempt that called it is over. */
  close(stepId: string): void {
    const step = this.steps.get(stepId)
    if (step === undefined) return
    this.steps.delete(stepId)
    step.scope.steps.delete(step)
    this.bytes -= step.bytes
    if (step.request.kind === "child") this.children--
    if (step.request.kind === "signal") this.waits.close(stepId)
    if (step.body) this.leave(step.body)
  }

  private bodyRequest(step: OpenStep, request: DoRequest): BodyRequest {
    const { now, send, onlyWaits } = this.context
    const since = () => (step.since ??= now())
    const attempt = (info: StepInfo) =>
      Effect.async<AttemptResult>((resume) => {
        const command = step.body ? undefined : this.enterCommand(request.stepId, since())
        if (command) this.entered(command)
        const { body } = step
        body?.emitter.begin(info)
        if (command) send(command)
        if (body?.result) resume(Effect.succeed(body.result))
        else if (body) body.onResult = (result) => resume(Effect.succeed(result))
      })
    const afterAttempt = Effect.sync(() => {
      const { body } = step
      if (body && body.result === undefined) {
        this.leave(body)
        send({ _tag: "Leave", scope: body.id })
      }
      step.body = step.since = undefined
    })
    return {
      ...request,
      kind: "step",
      // Read as each attempt starts. It lets replay enter an unfinished body again, which `atMostOnce` forbids.
      get meta() {
        return request.atMostOnce ? undefined : { since: since() }
      },
      compensate: request.compensateRetry && this.compensations.register(request.compensateRetry),
      run: (info) => Effect.ensuring(attempt(info), afterAttempt),
      idle: () =>
        step.body !== undefined &&
        step.body.result === undefined &&
        step.body.emitter.unanswered === 0 &&
        onlyWaits(step.body.id)
    }
  }

  /** The command that runs a step's body in a new scope. */
  enterCommand(stepId: string, since: number): CommandOf<"Enter"> {
    const { journal, fingerprints, newScopeId } = this.context
    return Commands.enter(journal.run, fingerprints, stepId, newScopeId(), since)
  }

  /** The code is given, or has been given, this command. */
  entered({ scope: id, info }: CommandOf<"Enter">): void {
    const step = this.steps.get(info.stepId)
    if (step?.request.kind !== "do") return
    step.body = {
      id,
      steps: new Set(),
      step,
      request: step.request,
      attempt: info.attempt,
      emitter: new Emitter(this.context)
    }
    this.bodies.set(id, step.body)
    if (step.request.timeoutMs !== undefined) this.bodiesWithTimeout++
  }

  private leave(body: RunningBody): void {
    if (!this.bodies.delete(body.id)) return
    if (body.request.timeoutMs !== undefined) this.bodiesWithTimeout--
    for (const { request } of body.steps) {
      this.context.journal.abandon(request.stepId)
      this.close(request.stepId)
    }
  }

  /** Steps whose failure the code has yet to be given. Unless they run again too, each would end the next try at once. */
  private undeliveredFailures({ steps }: Scope): Array<string> {
    return [...steps].flatMap(({ request: { stepId }, body, hasFailed }) => {
      if (hasFailed || this.context.journal.run.steps.get(stepId)?.result?._tag === "Failed") return [stepId]
      return body ? this.undeliveredFailures(body) : []
    })
  }

  /** The failed steps behind a throw, from a body or from the top of the workflow. */
  causesOf({ scope, causes }: MessageOf<"Threw">): Array<string> {
    const body = this.bodies.get(scope)
    const isOwn = (cause: string) =>
      this.context.journal.run.steps.has(cause) && (body === undefined || StepId.isInside(cause, body.request.stepId))
    return [...new Set([...causes.filter(isOwn), ...this.undeliveredFailures(body ?? this.root)])]
  }

  private resultOf(
    { request, step, attempt, emitter }: RunningBody,
    message: MessageOf<"Returned" | "Threw">
  ): AttemptResult {
    const { journal, placeError, thrownError } = this.context
    if (message._tag === "Returned") {
      if (emitter.refusal) return unstorableResult(emitter.refusal)
      return Either.match(checkSize(message.value, journal.limits), {
        onLeft: (error) => unstorableResult(placeError(error, step.site)),
        onRight: (output) => ({ _tag: "Completed", output })
      })
    }
    const error = thrownError(message.error)
    if (message.verdict === "unstorable") return unstorableResult(error)
    const isLast =
      message.verdict === "final" || error.class === "permanent" || attempt >= (request.retry?.attempts ?? 1)
    return bodyFailure(journal.run, error, this.causesOf(message), isLast)
  }

  bodyEnded(message: MessageOf<"Returned" | "Threw">): void {
    const body = this.bodies.get(message.scope)
    if (body === undefined) return
    const result = (body.result = this.resultOf(body, message))
    body.step.hasFailed = result._tag === "Failed" && result.final === true
    this.leave(body)
    body.onResult?.(result)
  }
}
