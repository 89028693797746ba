/** The loop of a live turn: start what is wanted, commit what has happened, and pause when nothing is left to do. */
import * as Effect from "effect/Effect"
import type * as FiberRefs from "effect/FiberRefs"
import { realSleep } from "../Host.ts"
import { concat, pause, release } from "../kernel/run/Decide.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { inboxKey, type RunState } from "../kernel/log/RunState.ts"
import * as StepId from "../kernel/log/StepId.ts"
import type { StepRequest, TurnOver } from "../runtime/Journal.ts"
import { Playback } from "../kernel/turn/Playback.ts"
import { spanIn } from "../runtime/Refs.ts"
import { Attempts } from "./Attempts.ts"
import { Children, type Family } from "./Children.ts"
import type { Env } from "../Env.ts"
import { type Lease, turnOver } from "./Lease.ts"
import { Outbox, refOf } from "./Outbox.ts"
import { Timers } from "./Timers.ts"
import { Waits } from "./Waits.ts"

/** Set once the process is shutting down. */
export interface Drain {
  draining: boolean
}

export interface WorkOptions {
  readonly family: Family
  readonly afterCrash: boolean
  readonly deep: boolean
  readonly drain: Drain | undefined
}

/** How long a step's start waits for a commit to ride with. */
const RIDE_MS = 5
/** A store that answers synchronously would otherwise let one run starve the process's timers and sockets. */
const COMMITS_PER_YIELD = 64

export class Work {
  private readonly woken = Effect.unsafeMakeLatch()
  readonly wake = (): void => this.woken.unsafeOpen()
  readonly playback: Playback
  readonly outbox: Outbox
  readonly children: Children
  private readonly timers: Timers
  private readonly waits: Waits
  private readonly attempts: Attempts
  private readonly queued = new Map<string, StepRequest>()
  /** The active requests of each running body. */
  private readonly nested = new Map<string, Set<string>>()
  /** Held back until the code next waits: if it ends in a defect instead, its steps stay as they are. */
  private unwanted: Array<StepRequest> = []
  /** A body is reacting to something, on the ordinary scheduler, and may be about to make more requests. */
  private stirred = false
  private cancelRide: (() => void) | undefined
  private rideIsOver = false
  private commits = 0

  constructor(
    private readonly env: Env,
    private readonly state: RunState,
    private readonly lease: Lease,
    refs: FiberRefs.FiberRefs,
    private readonly options: WorkOptions
  ) {
    const { wake } = this
    this.playback = new Playback(state)
    const outbox = (this.outbox = new Outbox(env.now, wake))
    const timers = (this.timers = new Timers(env, wake))
    this.waits = new Waits(state, outbox, timers)
    this.children = new Children({ env, state, outbox, span: spanIn(refs), wake, family: options.family }, options.deep)
    this.attempts = new Attempts({
      env,
      state,
      outbox,
      timers,
      wake,
      refs,
      afterCrash: options.afterCrash,
      isDraining: () => this.draining,
      requeue: (request) => {
        if (this.playback.active.get(request.stepId) === request) this.queued.set(request.stepId, request)
        wake()
      },
      onBodyEnd: (stepId) => this.dropNested(stepId)
    })
  }

  /** An event is in the log, this turn's or another's. */
  observe(event: RunEvent): void {
    if (event._tag === "StepCompleted" || event._tag === "StepFailed") this.playback.offer(event.stepId, event.position)
    else if (event._tag === "SignalReceived") this.waits.consider(inboxKey(event.signal, event.key))
    else if (event._tag === "ResumeRequested") {
      this.children.recheck(event.childRunId)
      if (event.childRunId === undefined) this.attempts.resume()
    }
    this.wake()
  }

  want(request: StepRequest): void {
    const { stepId, parent } = request
    if (request.kind === "child") this.options.family.adopt(request)
    if (!this.playback.request(request)) this.queued.set(stepId, request)
    if (parent === undefined) return
    this.nested.set(parent, (this.nested.get(parent) ?? new Set()).add(stepId))
    this.stir()
  }

  unwant(stepId: string): void {
    const request = this.playback.active.get(stepId)
    if (request === undefined) return
    this.playback.active.delete(stepId)
    this.queued.delete(stepId)
    this.unwanted.push(request)
    if (request.parent !== undefined) this.stir()
  }

  stir(): void {
    this.stirred = true
    this.wake()
  }

  private dropNested(parent: string): void {
    const stepIds = this.nested.get(parent)
    if (stepIds === undefined) return
    this.nested.delete(parent)
    for (const stepId of stepIds) this.unwant(stepId)
    this.dropUnwanted()
  }

  private dropUnwanted(): void {
    for (let request = this.unwanted.pop(); request; request = this.unwanted.pop()) {
      this.stop(request)
      this.recordAbandoned(request.stepId, request)
      this.dropNested(request.stepId)
    }
  }

  private stop(request: StepRequest): void {
    if (request.kind === "step") this.attempts.stop(request.stepId)
    else if (request.kind === "child") this.children.stop(request.stepId)
    else this.waits.stop(request)
  }

  private recordAbandoned(stepId: string, request?: StepRequest): void {
    const latest = this.outbox.latestOf(stepId)?._tag
    const isOpen = latest
      ? latest !== "StepCompleted" && latest !== "StepFailed" && latest !== "StepAbandoned"
      : this.state.openSteps.has(stepId)
    const ref = this.state.steps.get(stepId)?.ref ?? (request && refOf(request))
    if (!isOpen || ref === undefined) return
    this.outbox.send({ _tag: "StepAbandoned", ...ref }, () => {
      const childRunId = this.state.steps.get(stepId)?.childRunId
      if (childRunId !== undefined) this.children.recheck(childRunId)
    })
  }

  /** Abandons what the log has open and nothing wants, such as the nested steps of a body that now goes another way. */
  sweep(): void {
    this.dropUnwanted()
    for (const stepId of this.state.openSteps) {
      if (!this.playback.active.has(stepId) && !StepId.isCompensation(stepId)) this.recordAbandoned(stepId)
    }
    this.children.settled = true
    this.children.findStrays()
  }

  get draining(): boolean {
    return this.options.drain?.draining === true
  }

  private startQueued(now: number): void {
    const { draining } = this
    for (const [stepId, request] of this.queued) {
      // A nested step is part of one in flight. An earlier attempt's body must end before the next begins.
      if ((draining && request.parent === undefined) || this.attempts.has(stepId)) continue
      if (draining && this.attempts.cutOff.has(stepId)) continue
      this.queued.delete(stepId)
      if (this.state.steps.get(stepId)?.result) continue
      if (request.kind === "step") this.attempts.start(request, now)
      else if (request.kind === "child") this.children.start(request)
      else this.waits.start(request, now)
    }
  }

  /** For the loop, which runs it right away. */
  private commit(): Effect.Effect<unknown, TurnOver> {
    this.cancelRide?.()
    this.cancelRide = undefined
    this.rideIsOver = false
    const commit = this.lease.commit(() => (this.outbox.isEmpty ? undefined : this.outbox.peek()))
    return ++this.commits % COMMITS_PER_YIELD === 0 ? Effect.zipRight(commit, realSleep(this.env.host, 0)) : commit
  }

  get flush(): Effect.Effect<unknown, TurnOver> {
    return Effect.suspend(() => this.commit())
  }

  private waitForNews(): Effect.Effect<void> {
    this.timers.arm()
    if (!this.outbox.isEmpty) {
      this.cancelRide ??= this.env.host.after(RIDE_MS, () => {
        this.rideIsOver = true
        this.wake()
      })
    }
    return this.woken.whenOpen(this.woken.close)
  }

  /** At the version that was looked at, so that whatever arrived since is seen first. */
  private letGo(): Effect.Effect<unknown, TurnOver> {
    const { position } = this.state
    return this.lease.commit((state) => {
      if (state.position !== position || this.outbox.isUrgent || this.attempts.isBusy) return undefined
      const now = this.env.now()
      const { events, onCommit } = this.outbox.peek()
      const last = [...events, ...this.attempts.held().map((body) => ({ ...body, at: now }))]
      return {
        ...(this.queued.size > 0 ? concat({ events: last }, release(state, now)) : pause(state, last, now)),
        onCommit
      }
    })
  }

  /** Gives what to wait for, or nothing if there is more to look at right away. */
  private act(): Effect.Effect<unknown, TurnOver> | undefined {
    const now = this.env.now()
    if (this.lease.hasExpired(now)) return this.lease.renew()
    this.startQueued(now)
    this.attempts.enterCleared(now)
    // A timer that only queued a retry, or interrupted a body, has left something to look at.
    const settled = !this.stirred && this.waits.settle(now)
    const looked = this.children.look()
    if (this.outbox.isUrgent || this.rideIsOver) return this.commit()
    if (settled || looked || this.stirred) return undefined
    if (this.children.isBusy || this.attempts.isBusy) return this.waitForNews()
    if (this.queued.size === 0) this.sweep()
    return this.outbox.isUrgent || this.children.isBusy ? undefined : this.letGo()
  }

  /** Works until `ready` has an answer, or says to stop. If nothing can lead to one, the run pauses and the turn is over. */
  until<A extends object | true>(ready: () => A | "stop" | undefined): Effect.Effect<A, TurnOver> {
    const loop = (): Effect.Effect<A, TurnOver> => {
      while (!this.lease.isOver) {
        this.woken.unsafeClose()
        if (this.stirred) {
          this.stirred = false
          return Effect.flatMap(realSleep(this.env.host, 0), loop)
        }
        this.dropUnwanted()
        const answer = ready()
        if (answer !== undefined) return answer === "stop" ? turnOver : Effect.succeed(answer)
        const wait = this.act()
        if (wait) return Effect.flatMap(wait, loop)
      }
      return turnOver
    }
    return Effect.suspend(loop)
  }

  /** Stops every body and wait at once, and records nothing of it. The Effect waits for the bodies. Children go on. */
  halt(): Effect.Effect<void> {
    for (const request of [...this.unwanted, ...this.playback.active.values()]) this.stop(request)
    this.unwanted = []
    this.playback.active.clear()
    this.queued.clear()
    this.nested.clear()
    this.timers.disarm()
    this.cancelRide?.()
    this.cancelRide = undefined
    return this.attempts.stopAll()
  }
}
