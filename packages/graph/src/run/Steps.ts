/** The journal's steps, in the forms that nodes are made of. */
import { type AttemptResult, type Json, type RequestBase, type RunState, serializeError, StepId } from "@runfold/core"
import type { QuotaLimit, StepFailure, StepInfo, StepResult } from "@runfold/core"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as FiberId from "effect/FiberId"
import * as Schema from "effect/Schema"
import type { AgentError } from "../AgentExecutor.ts"
import type { Retry } from "../compile/Model.ts"
import { type Data, toStored } from "../format/Data.ts"
import { Answer, GATE_SIGNAL, type Question, refusal } from "../format/Gate.ts"
import type { ProcessFailure } from "./ProcessNodes.ts"
import { fingerprint, subjectOf } from "./Fingerprint.ts"
import type { Resumption } from "./Resumption.ts"
import { readStored, rulesOf } from "./Rules.ts"
import type { Settled } from "./Scope.ts"
import { type Task, Tasks, wait } from "./Tasks.ts"
import type { Workspace } from "./Workspace.ts"

/** How a step is named and shown. */
export interface StepIdentity extends RequestBase {
  readonly nodeName: string
  /** Only on a step that does a node's work, never on one that waits for others inside it. */
  readonly quotas?: ReadonlyArray<QuotaLimit> | undefined
  readonly meta?: Readonly<Record<string, Json>> | undefined
  /** In a node that has a gate, the digest of everything upstream of that node. */
  readonly subject?: string | undefined
}

/** A step that belongs to the run and to no node. No node's step id begins with `#`. */
export const runStep = (name: string): StepIdentity => ({ stepId: `#${name}`, nodeId: name, nodeName: name })

/** A step that is part of the node with this identity. */
export const nestedStep = (identity: StepIdentity, name: string, meta?: StepIdentity["meta"]): StepIdentity => ({
  ...identity,
  stepId: StepId.make(identity.stepId, name),
  parent: identity.stepId,
  meta
})

/** A further step for the same node, with an id that no node can have. */
export const companionStep = (identity: StepIdentity, suffix: string): StepIdentity => ({
  ...identity,
  stepId: `${identity.stepId}#${suffix}`,
  nodeName: `${identity.nodeName}:${suffix}`
})

/** How the steps inside a node came out. `blame` are those that a resume runs again. */
export type NodeOutcome = Either.Either<Data, Pick<StepFailure, "error" | "blame">>

export const outcomeOf = (settled: Settled): NodeOutcome =>
  settled.status === "failed"
    ? Either.left({ error: settled.error, blame: [settled.stepId] })
    : Either.right(settled.status === "completed" ? settled.output : "")

export const failure = (message: string): NodeOutcome => Either.left({ error: { name: "NodeError", message } })

/** What a step's body yields when it finds that there is nothing to do. */
export class Skipped {
  constructor(readonly reason: string) {}
}

type Failure = AgentError | ProcessFailure

const isRetried = (error: Failure, retry: Retry | undefined): boolean => {
  const errorClass = error._tag === "AgentError" ? error.class : error._tag === "NodeError" ? "permanent" : undefined
  return errorClass === undefined ? retry?.onAll === true : errorClass === "transient"
}

export class Steps {
  readonly tasks: Tasks
  readonly state: RunState

  constructor(
    readonly workspace: Workspace,
    readonly resumption: Resumption
  ) {
    this.tasks = new Tasks(workspace.journal)
    this.state = workspace.journal.run
  }

  settle(stepId: string, result: StepResult): Settled {
    if (result._tag === "Failed") return { status: "failed", stepId, error: result.error }
    if (result.skipped !== undefined) return { status: "skipped" }
    return { status: "completed", output: readStored(result.output, rulesOf(this.state)) }
  }

  private resultOf(outcome: NodeOutcome): AttemptResult {
    const { journal, secrets } = this.workspace
    const stored = Either.flatMap(outcome, (output) =>
      Either.mapLeft(toStored(secrets.hide(output), journal.values), (error) => ({ error: serializeError(error) }))
    )
    return Either.match(stored, {
      onLeft: (why) => ({ _tag: "Failed", reason: "error", final: true, ...why, error: secrets.maskError(why.error) }),
      onRight: (output) => ({ _tag: "Completed", output })
    })
  }

  private skipped(reason: string): AttemptResult {
    return { _tag: "Completed", output: "", skipped: this.workspace.secrets.mask(reason) }
  }

  private *step(
    identity: StepIdentity,
    run: (step: StepInfo) => Effect.Effect<AttemptResult>,
    retry?: Retry
  ): Task<Settled> {
    return this.settle(
      identity.stepId,
      yield* this.tasks.request({ ...identity, kind: "step", run, retry: retry?.policy })
    )
  }

  work(
    identity: StepIdentity,
    body: (step: StepInfo) => Effect.Effect<Data | Skipped, Failure>,
    retry?: Retry
  ): Task<Settled> {
    const describe = (error: unknown) => this.workspace.secrets.maskError(serializeError(error))
    const failed = (error: Failure): AttemptResult => {
      // The stack is the runner's, and says nothing about the node.
      const { stack: _stack, ...serialized } = describe(error)
      const reason = error._tag === "NodeTimedOut" ? "timeout" : "error"
      return { _tag: "Failed", reason, error: serialized, final: !isRetried(error, retry) }
    }
    const completed = (output: Data | Skipped) =>
      output instanceof Skipped ? this.skipped(output.reason) : this.resultOf(Either.right(output))
    const broken = (defect: unknown) =>
      Effect.succeed<AttemptResult>({ _tag: "Failed", reason: "defect", error: describe(defect), final: true })
    const run = (step: StepInfo) =>
      Effect.catchAllDefect(Effect.match(body(step), { onFailure: failed, onSuccess: completed }), broken)
    return this.step(identity, run, retry)
  }

  /** Records what is already known. */
  record(identity: StepIdentity, outcome: NodeOutcome): Task<Settled> {
    return this.step(identity, () => Effect.sync(() => this.resultOf(outcome)))
  }

  skip(identity: StepIdentity, reason: string): Task<Settled> {
    return this.step(identity, () => Effect.succeed(this.skipped(reason)))
  }

  /**
   * A step made of other steps. Its body only waits for `inside`, which runs with the rest of the graph's logic, so that
   * it too can forget steps, and is checked by a replay.
   */
  *composite(identity: StepIdentity, inside: () => Task<NodeOutcome>): Task<Settled> {
    if (this.state.steps.get(identity.stepId)?.result) return yield* this.record(identity, Either.right(""))
    const done = Deferred.unsafeMake<AttemptResult>(FiberId.none)
    let isDone = false
    const result = yield* wait<StepResult>((resume) => {
      this.tasks.send({ ...identity, kind: "step", run: () => Deferred.await(done), idle: () => !isDone }, resume)
      this.tasks.spawn(inside(), (outcome) => {
        isDone = true
        Deferred.unsafeDone(done, Effect.succeed(this.resultOf(outcome)))
      })
    })
    return this.settle(identity.stepId, result)
  }

  /** Waits for a person. A step that was forgotten asks anew, under another key. */
  *askPerson(identity: StepIdentity, question: Question, rejectCancels: boolean): Task<Answer> {
    const decode = Schema.decodeUnknownEither(Answer)
    const reject = (payload: Json) => {
      const message = Either.match(decode(payload), {
        onLeft: () => "The answer to a gate is { decision, text }",
        onRight: ({ decision }) => refusal(question, decision)
      })
      return message === undefined ? undefined : { name: "GateError", message }
    }
    const { subject } = identity
    const asked = this.state.steps.get(identity.stepId)
    // The open question was about outputs that have changed since.
    if (asked && !asked.result && subjectOf(asked) !== subject) yield* this.tasks.forget([identity.stepId])
    const key = fingerprint([identity.stepId, this.state.timesForgotten.get(identity.stepId) ?? 0])
    const meta = { ...identity.meta, rejectCancels, ...(subject !== undefined && { subject }) }
    const payload = { ...question, message: this.workspace.secrets.mask(question.message) }
    const request = { ...identity, meta, kind: "signal", signal: GATE_SIGNAL, key, payload, reject } as const
    const result = yield* this.tasks.request(request)
    return Either.getOrThrow(decode(result._tag === "Completed" ? result.output : undefined))
  }
}
