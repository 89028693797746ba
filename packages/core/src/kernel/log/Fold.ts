/**
 * A run's state as a fold over its events. `evolve` updates an accumulator that only its fold holds, because copying
 * the state for each event would make a long run quadratic.
 */
import type { EventOf, RunEvent, StepFailure, StepRef } from "./Event.ts"
import { hasNewFields, valueIn } from "./Format.ts"
import {
  type ChildState,
  type Ending,
  inboxKey,
  OMITTED,
  type RunState,
  type StepState,
  type StepStatus
} from "./RunState.ts"
import { eachNeed } from "./Value.ts"

type Writable<A> = { -readonly [K in keyof A]: A[K] }
type Step = Writable<StepState>

export interface Accumulator extends Writable<RunState> {
  steps: Map<string, Step>
  openSteps: Set<string>
  generations: Map<string, number>
  children: Map<string, ChildState>
  openChildren: Set<string>
  inbox: Map<string, Map<number, EventOf<"SignalReceived">>>
  signalIds: Set<string>
  keyIds: Set<string>
  /** The inbox key of each unconsumed signal, by position. */
  signalKeys: Map<number, string>
}

const empty = (created: EventOf<"RunCreated">): Accumulator => ({
  created,
  position: created.position,
  updatedAt: created.at,
  status: "pending",
  epoch: 1,
  turn: 0,
  turnId: undefined,
  owner: undefined,
  firstTurn: undefined,
  pausedPosition: 0,
  takeovers: 0,
  expiries: 0,
  repeats: 0,
  held: false,
  copied: undefined,
  undoesCopied: false,
  discarded: false,
  format: 1,
  keyIds: new Set(),
  unknownType: undefined,
  sealed: false,
  wokenAt: undefined,
  cancel: undefined,
  compensation: undefined,
  ending: undefined,
  steps: new Map(),
  openSteps: new Set(),
  generations: new Map(),
  loose: undefined,
  children: new Map(),
  openChildren: new Set(),
  inbox: new Map(),
  signalIds: new Set(),
  signalKeys: new Map()
})

const noteNeeds = (state: Accumulator, event: RunEvent): void => {
  if (hasNewFields(event)) state.format = 2
  eachNeed(valueIn(event), ({ keyId, type }) => {
    state.format = 2
    state.unknownType ??= type
    if (keyId === undefined) return
    state.keyIds.delete(keyId)
    state.keyIds.add(keyId)
  })
}

export const initial = (created: EventOf<"RunCreated">): Accumulator => {
  const state = empty(created)
  noteNeeds(state, created)
  return state
}

const ENDED = {
  RunCompleted: "completed",
  RunFailed: "failed",
  RunCancelled: "cancelled",
  RunTerminated: "terminated"
} as const

export const endedStatus = (ending: Pick<Ending, "_tag">) => ENDED[ending._tag]

const setStatus = (state: Accumulator, step: Step, status: StepStatus): void => {
  step.status = status
  step.wait = undefined
  if (status === "running" || status === "waiting") state.openSteps.add(step.ref.stepId)
  else state.openSteps.delete(step.ref.stepId)
}

const touch = (state: Accumulator, event: RunEvent & StepRef, status: StepStatus): Step => {
  const { stepId, kind, nodeId, nodeName, attempt, parent, compensable, meta } = event
  const ref = { stepId, kind, nodeId, nodeName, attempt, parent, compensable, meta }
  let step = state.steps.get(stepId)
  if (step === undefined) {
    step = {
      ref,
      status,
      epoch: state.epoch,
      firstPosition: event.position,
      lastPosition: event.position,
      startedAt: event.at,
      updatedAt: event.at,
      result: undefined,
      wait: undefined,
      failedAttempts: 0,
      lastFailure: undefined,
      inFlight: false,
      uncertain: false,
      childRunId: undefined,
      signalId: undefined,
      copied: undefined
    }
    state.steps.set(stepId, step)
  }
  step.ref = ref
  step.epoch = state.epoch
  step.lastPosition = event.position
  step.updatedAt = event.at
  setStatus(state, step, status)
  return step
}

const failureOf = ({ reason, error, failure, blame }: StepFailure): StepFailure => ({ reason, error, failure, blame })

/** The log now says how the step's body ended. */
const settle = (state: Accumulator, step: Step, failure?: StepFailure): void => {
  step.inFlight = false
  // Only an expected error says that the attempt had no effect.
  if (failure !== undefined && failure.reason !== "error") step.uncertain = true
  state.takeovers = state.expiries = 0
}

const loosen = (state: Accumulator, step: Step, position: number): void => {
  if (step.result === undefined || step.ref.parent !== undefined) return
  state.loose = { from: Math.min(state.loose?.from ?? Infinity, step.lastPosition), to: position }
}

const retry = (state: Accumulator, stepIds: ReadonlyArray<string>, position: number): void => {
  for (const stepId of stepIds) {
    const step = state.steps.get(stepId)
    if (step?.result?._tag !== "Failed") continue
    const { blame } = step.result
    loosen(state, step, position)
    setStatus(state, step, "pending")
    step.result = undefined
    step.failedAttempts = 0
    retry(state, blame ?? [], position)
  }
}

const forget = (state: Accumulator, stepIds: ReadonlyArray<string>, position: number): void => {
  for (const stepId of stepIds) {
    const step = state.steps.get(stepId)
    if (step === undefined) continue
    loosen(state, step, position)
    state.steps.delete(stepId)
    state.openSteps.delete(stepId)
    state.generations.set(stepId, (state.generations.get(stepId) ?? 0) + 1)
  }
}

/** Gives the signal's id. */
const consume = (state: Accumulator, position: number | undefined): string | undefined => {
  const key = position === undefined ? undefined : state.signalKeys.get(position)
  if (position === undefined || key === undefined) return undefined
  state.signalKeys.delete(position)
  const signals = state.inbox.get(key)
  const id = signals?.get(position)?.id
  signals?.delete(position)
  if (signals?.size === 0) state.inbox.delete(key)
  return id
}

const letGo = (state: Accumulator, status: RunState["status"]): void => {
  state.status = status
  state.owner = undefined
}

const hold = (state: Accumulator): void => {
  state.held = true
  if (state.status === "running") letGo(state, "pending")
}

/** The steps so far took effect in another run, under the keys of `nonce`. */
const markCopied = (state: Accumulator, nonce: string | undefined, undoesCopied: boolean): void => {
  for (const step of state.steps.values()) step.copied = { nonce: step.copied?.nonce ?? nonce }
  state.undoesCopied = undoesCopied
}

/** The children so far belong to the original. A step that still needs one starts its own. */
const disown = (state: Accumulator): void => {
  for (const step of state.steps.values()) {
    if (step.result === undefined && step.childRunId !== undefined) setStatus(state, step, "pending")
  }
  state.children.clear()
  state.openChildren.clear()
  state.sealed = false
}

const evolveStep = (state: Accumulator, event: RunEvent & StepRef): void => {
  switch (event._tag) {
    case "StepStarted": {
      const step = touch(state, event, "running")
      step.uncertain ||= step.inFlight
      step.inFlight = true
      step.copied = undefined
      return
    }
    case "StepWaiting": {
      const step = touch(state, event, "waiting")
      step.wait = event.wait
      if (event.wait.kind === "external") step.inFlight = false
      return
    }
    case "StepAttemptFailed": {
      const step = touch(state, event, "waiting")
      step.wait = { kind: "retry", dueAt: event.retryAt }
      step.failedAttempts = event.attempt
      step.lastFailure = failureOf(event)
      settle(state, step, event)
      return retry(state, event.blame ?? [], event.position)
    }
    case "StepCompleted": {
      const { output, skipped, signalPosition } = event
      const step = touch(state, event, skipped === undefined ? "completed" : "skipped")
      step.result = { _tag: "Completed", output, skipped, signalPosition }
      settle(state, step)
      step.signalId = consume(state, signalPosition)
      return
    }
    case "StepFailed": {
      const step = touch(state, event, "failed")
      step.result = { _tag: "Failed", ...failureOf(event) }
      return settle(state, step, event)
    }
    case "StepAbandoned":
      touch(state, event, "abandoned")
      return
    case "SignalRejected":
      return void consume(state, event.signalPosition)
    case "ChildStarted": {
      const { childRunId } = event
      const step = touch(state, event, "waiting")
      step.wait = { kind: "child", childRunId }
      step.childRunId = childRunId
      step.copied = undefined
      state.children.set(childRunId, { started: event, ended: undefined })
      state.openChildren.add(childRunId)
    }
  }
}

/** A copy of an event, a result or a wait, with `OMITTED` for its value. */
const withoutValue = <A extends object>(holder: A): A => {
  const copy: Record<string, unknown> = { ...(holder as object) }
  for (const field of ["output", "failure", "payload"]) if (copy[field] !== undefined) copy[field] = OMITTED
  if (copy["wait"]) copy["wait"] = withoutValue(copy["wait"])
  return copy as A
}

/** Takes the values of all steps out of memory. */
export const omitValues = (state: Accumulator): void => {
  for (const step of state.steps.values()) {
    step.result &&= withoutValue(step.result)
    step.wait &&= withoutValue(step.wait)
    step.lastFailure &&= withoutValue(step.lastFailure)
  }
}

/** With `omit`, the state gets the event without its value. */
export const evolve = (state: Accumulator, whole: RunEvent, omit = false): void => {
  state.position = whole.position
  state.updatedAt = whole.at
  noteNeeds(state, whole)
  const event = omit ? withoutValue(whole) : whole
  switch (event._tag) {
    case "RunCreated":
      return
    case "RunForked":
      state.copied = event
      disown(state)
      markCopied(state, event.fromNonce, event.takeOver === true)
      return hold(state)
    case "RunImported":
      state.copied = event
      return hold(state)
    case "TurnStarted":
      state.status = "running"
      state.owner = event.owner
      state.turn += 1
      state.turnId = event.id
      state.firstTurn ??= event
      state.takeovers += event.takeover ? 1 : 0
      state.expiries += event.expired ? 1 : 0
      state.held = false
      return
    case "TurnReleased":
      return letGo(state, "pending")
    case "RunPaused":
      state.pausedPosition = event.position
      state.wokenAt = undefined
      state.takeovers = state.expiries = 0
      return letGo(state, "paused")
    case "ResumeRequested":
      state.wokenAt ??= event.at
      if (event.childRunId === undefined) state.held = false
      return
    case "SignalReceived": {
      if (state.signalIds.has(event.id)) return void state.repeats++
      const key = inboxKey(event.signal, event.key)
      state.signalIds.add(event.id)
      state.signalKeys.set(event.position, key)
      state.inbox.set(key, (state.inbox.get(key) ?? new Map()).set(event.position, event))
      state.wokenAt ??= event.at
      return
    }
    case "CancelRequested":
      state.cancel ??= event
      // A copy that was never resumed has done nothing itself.
      if (state.held) markCopied(state, undefined, false)
      state.discarded ||= state.held
      state.wokenAt ??= event.at
      state.held = false
      return
    case "StepsForgotten":
      return forget(state, event.stepIds, event.position)
    case "StepsRetried":
      return retry(state, event.stepIds, event.position)
    case "ChildEnded": {
      const child = state.children.get(event.childRunId)
      if (child) state.children.set(event.childRunId, { started: child.started, ended: event })
      state.openChildren.delete(event.childRunId)
      return
    }
    case "CompensationStarted":
      state.compensation ??= { failure: event.failure }
      return
    case "RunCompleted":
    case "RunFailed":
    case "RunCancelled":
    case "RunTerminated":
      state.ending = event
      state.held = false
      return letGo(state, endedStatus(event))
    case "RunReopened":
      state.epoch += 1
      state.held = state.sealed = state.discarded = false
      state.ending = state.cancel = state.compensation = undefined
      state.takeovers = state.expiries = 0
      // A wait that is forgotten can be answered with the same id again. By the first rules it could not.
      if (state.created.rules)
        for (const stepId of event.forget) state.signalIds.delete(state.steps.get(stepId)?.signalId ?? "")
      retry(state, event.retry, event.position)
      forget(state, event.forget, event.position)
      if (event.cause === "restart") state.firstTurn = undefined
      return letGo(state, "pending")
    case "RunSealed":
      state.sealed = true
      return
    default:
      return evolveStep(state, event)
  }
}

/** The state after these events, which are a run's history from its start. */
export const fold = (events: Iterable<RunEvent>): RunState => {
  let state: Accumulator | undefined
  for (const event of events) {
    if (state !== undefined) evolve(state, event)
    else if (event._tag === "RunCreated") state = initial(event)
    else break
  }
  if (state === undefined) throw new TypeError("A history starts with RunCreated")
  return state
}

/** A fold that is still going on, for a reader that follows a run. `state` changes in place. */
export interface IncrementalFold {
  readonly state: RunState
  readonly add: (event: RunEvent) => void
}

/** Begins a fold at a run's first event. */
export const startFold = (created: EventOf<"RunCreated">): IncrementalFold => {
  const state = initial(created)
  return { state, add: (event) => evolve(state, event) }
}
