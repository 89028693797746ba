/** The steps that workflow code has called and that have no result yet: their ids, requests and promises. */
import type { Json } from "@runfold/core"
import { Demand } from "./Demand.ts"
import type { Codec, Environment } from "./Environment.ts"
import type { CallSite, StepKind } from "./Messages.ts"
import { type AttemptInfo, type CommandOf, fingerprint } from "./Protocol.ts"
import type { StepScope } from "./StepScope.ts"
import type { Task } from "./Task.ts"

export interface StepBody {
  readonly run: (info: AttemptInfo) => unknown
  readonly retryWhile?: ((error: unknown) => unknown) | undefined
}

export type Compensate = (output: unknown, info: AttemptInfo) => unknown

export interface StepArguments {
  /** Plain JSON, which the host checks. */
  readonly options?: object
  /** The arguments of an operation, the input of a child, the payload of a wait. */
  readonly value?: unknown
  readonly definition?: object | undefined
  /** For `value` and for the step's result, in place of the environment's. */
  readonly codec?: Partial<Codec> | undefined
  readonly body?: StepBody
  readonly compensate?: Compensate | undefined
  /** Turns the recorded output into what the code gets. */
  readonly map?: (value: unknown, signalled: boolean) => unknown
}

export interface PendingStep extends StepArguments {
  readonly stepId: string
  readonly kind: StepKind
  readonly scope: StepScope
  readonly site: CallSite
  readonly resolve: (value: unknown) => void
  readonly reject: (error: unknown) => void
  /** Of a signal wait. */
  demand?: Demand
}

/** The same as the engine's `StepId.make`, against which the host checks it. */
const pathOf = ({ scope, branch }: Task, name: string): string => {
  const below = (parent: string | undefined, segment: string) =>
    (parent === undefined ? "" : `${parent}/`) + segment.replace(/[%/#]/g, encodeURIComponent)
  return below(branch === undefined ? scope.path : below(scope.path, branch), name)
}

/** An operation's number: the next in its scope that is not recorded for a call with other arguments. */
const nextIndex = ({ counts, fingerprints }: StepScope, path: string, args: Json): number => {
  let own: string | undefined
  for (let index = counts.get(path) ?? 0; ; index++) {
    const recorded = fingerprints.get(`${path}#${index}`)
    if (recorded === undefined || recorded === (own ??= fingerprint(args))) return index
  }
}

const checkPlace = (kind: StepKind, { compensate }: StepArguments, scope: StepScope): void => {
  if (scope.isCompensating && kind !== "step" && kind !== "operation") {
    throw new TypeError(`step.${kind} cannot be used in a compensation, which is one step by itself`)
  }
  if (compensate && scope.path !== undefined) {
    throw new TypeError("A step cannot have `compensate` inside another step, whose body replay skips")
  }
}

export class PendingSteps {
  private readonly steps = new Map<string, PendingStep>()
  /** By step. They outlast the step's result, and the workflow's end. */
  readonly compensations = new Map<string, Pick<PendingStep, "compensate" | "codec">>()
  /** The step that each delivered error came from. */
  private readonly errorSources = new WeakMap<object, string>()
  /** Whether each signal wait is wanted, for those of which the host has yet to be told. */
  private readonly demandChanges = new Map<PendingStep, boolean>()

  constructor(
    private readonly environment: Environment,
    /** Under rules 1, a wait that has lost a race still takes a signal. */
    private readonly rules: number
  ) {}

  /** What `parse` throws rejects the promise, and nothing is requested. */
  call(kind: StepKind, name: unknown, parse: () => StepArguments): Promise<unknown> {
    const site = new Error()
    let step: PendingStep | undefined
    const promise = new Promise((resolve, reject) => {
      const task = this.environment.currentTask()
      if (!task.scope.isOver) step = this.request(name, task, { ...parse(), kind, site, resolve, reject })
      else if (typeof name === "string") task.scope.unanswered.set(pathOf(task, name), task)
    })
    if (step && kind === "signal" && this.rules >= 2) this.trackDemand(promise, step)
    this.environment.onCall?.(promise, step)
    return promise
  }

  private request(name: unknown, task: Task, call: Omit<PendingStep, "stepId" | "scope">): PendingStep {
    const { scope, branch } = task
    const { kind } = call
    if (typeof name !== "string" || name === "") throw new TypeError("A step's id must be a string that is not empty")
    checkPlace(kind, call, scope)
    const value = (call.codec?.encode ?? this.environment.encode)(call.value)
    const path = pathOf(task, name)
    const index = kind === "operation" ? nextIndex(scope, path, value) : undefined
    const stepId = index === undefined ? path : `${path}#${index}`
    if (scope.stepIds.has(stepId)) {
      throw new TypeError(`The step id ${JSON.stringify(stepId)} is used twice. Give each step in a scope its own`)
    }
    this.environment.send({
      _tag: "Request",
      kind,
      scope: scope.id,
      stepId,
      branch,
      name,
      index,
      options: call.options ?? {},
      value,
      site: call.site,
      afterFailure: scope.failed.length > 0,
      definition: call.definition,
      given: call.definition && call.value
    })
    if (index === undefined) scope.stepIds.add(stepId)
    else scope.counts.set(path, index + 1)
    scope.hasCalledSinceFailure = true
    scope.unanswered.set(stepId, task)
    if (call.compensate) this.compensations.set(stepId, { compensate: call.compensate, codec: call.codec })
    const step = { ...call, stepId, scope }
    this.steps.set(stepId, step)
    return step
  }

  private trackDemand(promise: Promise<unknown>, step: PendingStep): void {
    step.demand = new Demand((isWanted) => this.demandChanges.set(step, isWanted))
    this.environment.trackDemand?.(promise, step.demand)
  }

  /** Called once the code has come to rest, so that a wait which loses one race and enters the next stays open. */
  reportDemand(): void {
    if (this.demandChanges.size === 0) return
    for (const [step, isWanted] of this.demandChanges) {
      const { stepId, scope } = step
      if (this.find(stepId) === step) this.environment.send({ _tag: "Demand", scope: scope.id, stepId, isWanted })
    }
    this.demandChanges.clear()
  }

  /** The step, if the code still waits for it. */
  find(stepId: string): PendingStep | undefined {
    const step = this.steps.get(stepId)
    return step?.scope.isOver ? undefined : step
  }

  /** Gives the code a step's result. Answers whether it was waiting for that step, and throws if the result does not fit. */
  settle(command: CommandOf<"Resolve" | "Reject">): boolean {
    const { stepId } = command
    const step = this.find(stepId)
    this.steps.delete(stepId)
    if (step === undefined) return false
    for (const lost of command.lostWaits ?? []) this.find(lost)?.demand?.dropAll()
    step.scope.unanswered.delete(stepId)
    step.scope.advance(command.at)
    if (command._tag === "Resolve") {
      const hasTimedOut = step.kind === "signal" && !command.signalled
      const value = ((!hasTimedOut && step.codec?.decode) || this.environment.decode)(command.value)
      step.resolve(step.map ? step.map(value, command.signalled) : value)
    } else {
      const error = this.environment.decodeError(command.error, step.site)
      this.errorSources.set(error, stepId)
      step.scope.noteFailure(stepId)
      step.reject(error)
    }
    return true
  }

  /** The steps whose errors `thrown` is or wraps. If there are none, the last failures that the scope saw. */
  causesOf(thrown: unknown, scope: StepScope): Array<string> {
    const errors = new Set([thrown])
    const causes: Array<string> = []
    for (const error of errors) {
      if (typeof error !== "object" || error === null) continue
      const source = this.errorSources.get(error)
      if (source !== undefined) causes.push(source)
      for (const key of ["cause", "errors"]) {
        for (const inner of [Object.getOwnPropertyDescriptor(error, key)?.value].flat()) errors.add(inner)
      }
    }
    return causes.length > 0 ? causes : scope.failed
  }
}
