/** A live turn's child runs. Each move is recorded in the parent first and is idempotent, so a later turn can repeat it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import type * as Tracer from "effect/Tracer"
import { endingError } from "../kernel/log/Derived.ts"
import type { EventBody, EventOf, Pin, StepRef } from "../kernel/log/Event.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type { Json } from "../kernel/log/Value.ts"
import type { ChildRequest } from "../runtime/Journal.ts"
import { stopFibers } from "../runtime/Refs.ts"
import type { Program } from "../runtime/Runner.ts"
import type { RunLog } from "../store/RunLog.ts"
import type { Env } from "../Env.ts"
import { type Outbox, refOf } from "./Outbox.ts"

export type ChildLink = EventOf<"ChildStarted">

export interface NewChild {
  readonly pin: Pin
  readonly input: Json
  /** Absent when this process lacks the code. */
  readonly program: Program | undefined
}

export interface AdvanceOptions {
  /** How to make the child, should it be missing. */
  readonly create: Effect.Effect<NewChild, unknown> | undefined
  /** It was recorded just now, so looking for it first would be a wasted read. */
  readonly fresh: boolean
  readonly deep: boolean
}

/** What a turn needs of the engine for its children. Each call outlasts an outage of the store. */
export interface Family {
  /** Makes code that only the parent holds known to the engine. */
  readonly adopt: (request: ChildRequest) => void
  /** Pins the version, unless it is given, and checks the input. */
  readonly plan: (parent: RunState, request: ChildRequest, pin?: Pin) => Effect.Effect<NewChild, unknown>
  /** Creates the child if it is missing, takes it as far as this process can, and yields its log if it has ended. */
  readonly advance: (
    parent: RunState,
    link: ChildLink,
    options: AdvanceOptions
  ) => Effect.Effect<RunLog | undefined, unknown>
  /** Asks the child to stop, or creates it already cancelled. */
  readonly cancel: (parent: RunState, link: ChildLink) => Effect.Effect<void, unknown>
  /** The parent has recorded the child's end, so nobody need wake it for that. */
  readonly acknowledge: (child: RunLog) => Effect.Effect<void, unknown>
}

export interface ChildrenHost {
  readonly env: Env
  readonly state: RunState
  readonly outbox: Outbox
  readonly span: Tracer.AnySpan | undefined
  readonly family: Family
  readonly wake: () => void
}

const resultOf = (ref: StepRef, child: RunState): EventBody => {
  const { ending, status, created } = child
  if (ending?._tag === "RunCompleted") return { _tag: "StepCompleted", ...ref, output: ending.output }
  if (ending?._tag === "RunFailed" && ending.failure !== undefined) {
    return { _tag: "StepFailed", ...ref, reason: "error", error: ending.error, failure: ending.failure }
  }
  const cause = endingError(child)?.cause
  const message = `Child run ${JSON.stringify(created.runId)} ${status === "failed" ? "failed" : `was ${status}`}: ${endingError(child)?.message}`
  const data = { stepId: ref.stepId, childRunId: created.runId, status, reason: endingError(child)?.message ?? "" }
  return {
    _tag: "StepFailed",
    ...ref,
    reason: "stopped",
    error: { name: "ChildStopped", message, data, ...(cause && { cause }) }
  }
}

export class Children {
  private readonly fibers = new Set<Fiber.RuntimeFiber<unknown, unknown>>()
  /** The requests that still want a child, by step. */
  private readonly wanted = new Map<
    string,
    { readonly request: ChildRequest; plan?: NewChild | undefined; childRunId?: string }
  >()
  /** Children that are being looked at, and whether to look once more afterwards. */
  private readonly looking = new Map<string, boolean>()
  private readonly toLook = new Set<string>()
  private readonly cancelled = new Set<string>()
  private readonly ended = new Set<string>()

  /** `deep` also gives a turn to children that are not due, in case something that they ask about has changed. */
  constructor(
    private readonly turn: ChildrenHost,
    private deep: boolean
  ) {}

  get isBusy(): boolean {
    return this.fibers.size > 0 || this.toLook.size > 0
  }

  private spawn<A>(effect: Effect.Effect<A, unknown>, onExit: (exit: Exit.Exit<A, unknown>) => void): void {
    const fiber = this.turn.env.fork(effect, this.turn.span)
    this.fibers.add(fiber)
    fiber.addObserver((exit) => {
      if (this.fibers.delete(fiber)) onExit(exit)
      this.turn.wake()
    })
  }

  private warnOn(exit: Exit.Exit<unknown, unknown>, childRunId: string): void {
    if (Exit.isSuccess(exit) || Exit.isInterrupted(exit)) return
    this.turn.env.fork(Effect.logWarning(`Child run ${JSON.stringify(childRunId)} cannot go on here`, exit.cause))
  }

  start(request: ChildRequest): void {
    const { env, state, outbox, family } = this.turn
    const { stepId } = request
    const entry: NonNullable<ReturnType<typeof this.wanted.get>> = { request }
    this.wanted.set(stepId, entry)
    const isWanted = () => this.wanted.get(stepId) === entry
    const record = (childRunId: string, child: Pin, after: number) => {
      entry.childRunId = childRunId
      this.ended.delete(childRunId)
      outbox.send({ _tag: "ChildStarted", ...refOf(request), childRunId, child, after }, () =>
        this.toLook.add(childRunId)
      )
    }
    const step = state.steps.get(stepId)
    const known = step?.childRunId === undefined ? undefined : state.children.get(step.childRunId)
    if (known && step?.status === "waiting" && !known.ended) {
      entry.childRunId = known.started.childRunId
      this.toLook.add(entry.childRunId)
    } else if (known?.ended?.status === "failed" && step?.status === "pending") {
      record(known.started.childRunId, known.started.child, known.ended.childPosition)
    } else {
      this.spawn(family.plan(state, request), (exit) => {
        if (!isWanted()) return
        if (Exit.isSuccess(exit)) {
          entry.plan = exit.value
          return record(env.host.uuid(), exit.value.pin, 0)
        }
        this.wanted.delete(stepId)
        const error = serializeError(Cause.squash(exit.cause))
        outbox.send({ _tag: "StepFailed", ...refOf(request), reason: "defect", error })
      })
    }
  }

  /** The child is cancelled by a `recheck` once the log says that its step was abandoned. */
  stop(stepId: string): void {
    this.wanted.delete(stepId)
  }

  /** Looks again at one child, or deeply at all. */
  recheck(childRunId: string | undefined): void {
    this.deep ||= childRunId === undefined
    for (const id of childRunId === undefined ? this.turn.state.openChildren : [childRunId]) this.toLook.add(id)
  }

  private entryOf(link: ChildLink) {
    const entry = this.wanted.get(link.stepId)
    return entry?.childRunId === link.childRunId ? entry : undefined
  }

  /** Marks for cancelling the open children that no request wants: those of forgotten and abandoned steps. */
  findStrays(): void {
    const { children, openChildren } = this.turn.state
    for (const childRunId of openChildren) {
      const link = children.get(childRunId)?.started
      if (link && !this.entryOf(link) && !this.cancelled.has(childRunId)) this.toLook.add(childRunId)
    }
  }

  /** Answers whether there was anything to look at. */
  look(): boolean {
    if (this.toLook.size === 0) return false
    const { state } = this.turn
    const childRunIds = [...this.toLook]
    this.toLook.clear()
    for (const childRunId of childRunIds) {
      const link = state.children.get(childRunId)?.started
      if (!link || !state.openChildren.has(childRunId) || this.ended.has(childRunId)) continue
      if (this.entryOf(link) || this.cancelled.has(childRunId)) this.advance(link)
      else if (this.isStray(link)) this.cancel(link)
    }
    return true
  }

  /** Set once no request can come for the children that have none. Before, only a step's record tells. */
  settled = false

  private isStray(link: ChildLink): boolean {
    const step = this.turn.state.steps.get(link.stepId)
    return this.settled || step?.status !== "waiting" || step.childRunId !== link.childRunId
  }

  private cancel(link: ChildLink): void {
    this.cancelled.add(link.childRunId)
    this.spawn(this.turn.family.cancel(this.turn.state, link), (exit) => {
      this.warnOn(exit, link.childRunId)
      this.toLook.add(link.childRunId)
    })
  }

  private advance(link: ChildLink): void {
    const { state, family } = this.turn
    const { childRunId } = link
    const wasLooking = this.looking.has(childRunId)
    this.looking.set(childRunId, wasLooking)
    if (wasLooking) return
    const entry = this.entryOf(link)
    const create = entry && (entry.plan ? Effect.succeed(entry.plan) : family.plan(state, entry.request, link.child))
    const fresh = entry?.plan !== undefined
    if (entry) entry.plan = undefined
    this.spawn(family.advance(state, link, { create, fresh, deep: this.deep }), (exit) => {
      const again = this.looking.get(childRunId)
      this.looking.delete(childRunId)
      this.warnOn(exit, childRunId)
      if (Exit.isSuccess(exit) && exit.value) this.recordEnd(link, exit.value)
      else if (again) this.toLook.add(childRunId)
    })
  }

  private recordEnd(link: ChildLink, child: RunLog): void {
    const { state, outbox, family } = this.turn
    const { childRunId, stepId } = link
    const { status, position } = child.state
    this.ended.add(childRunId)
    outbox.send({ _tag: "ChildEnded", childRunId, status, childPosition: position }, () =>
      this.turn.env.background(Effect.ignore(family.acknowledge(child)))
    )
    const entry = this.entryOf(link)
    const step = state.steps.get(stepId)
    if (entry) {
      this.wanted.delete(stepId)
      outbox.send(resultOf(refOf(entry.request), child.state))
    } else if (status === "completed" && step?.childRunId === childRunId && !step.result && !this.wanted.has(stepId)) {
      // Unwanted, but it took effect: the record lets it be compensated.
      outbox.send(resultOf(step.ref, child.state))
    }
  }

  /** Lets go of the children that run here. They are released, not cancelled. */
  releaseAll(): Effect.Effect<void> {
    const fibers = [...this.fibers]
    this.fibers.clear()
    this.toLook.clear()
    return stopFibers(fibers)
  }
}
