/**
 * One turn, as a state machine: from just after its `TurnStarted` until the run pauses, ends, or is let go. Facts go in
 * with the time, and orders come out. Each call takes its facts in, and then `advance` decides what can be done now.
 *
 * Every append is at an exact version. So a turn that has been replaced meets a conflict, reads the other owner's
 * `TurnStarted`, and is over. A step that a crash left with no result runs again, as the same attempt with the same key.
 *
 * | Phase     | The turn                                                                                   |
 * | --------- | ------------------------------------------------------------------------------------------ |
 * | replaying | gives the code the results that the log holds, and starts nothing                          |
 * | live      | also starts the steps that the code requests. A result is delivered once it is in the log  |
 * | ending    | has stopped the code. It settles children, and appends the run's ending                    |
 * | undoing   | does the same, and first runs the compensations                                            |
 * | over      | stops whatever is still going on, and lets go of the run if that is still its own          |
 *
 * At a pause the code may be parked rather than stopped. The next turn then takes over its requests, and replays only
 * what the log has gained since.
 */
import type { SecretKeyMissing } from "../Errors.ts"
import type { Limits } from "../Limits.ts"
import type { Change } from "../log/Change.ts"
import { breachOf, isStopping, needsCode, unreadSignals } from "../log/Derived.ts"
import type { Divergence } from "../log/Divergence.ts"
import type { RunEvent } from "../log/Event.ts"
import type { FoldedLog } from "../log/FoldedLog.ts"
import { changesNeeds } from "../log/Format.ts"
import { headerOf } from "../log/Index.ts"
import { whyUnreadable } from "../log/Readable.ts"
import type { RunState } from "../log/RunState.ts"
import type { SerializedError } from "../log/SerializedError.ts"
import type { UnsupportedFormat } from "../log/Stream.ts"
import { BLIP_RETRIES } from "../run/Backoff.ts"
import { block } from "../run/Blocking.ts"
import { continuation } from "../run/Continuation.ts"
import { end, ownsTurn, pause, pauseForQuota, release } from "../run/Ownership.ts"
import { withNested } from "../run/Reopening.ts"
import { blockageOf } from "./Blockage.ts"
import { Commit } from "./Commit.ts"
import { Ending, type LastWord, suspectsOf, takeoverLimit } from "./Ending.ts"
import { Playback } from "./Playback.ts"
import type { CodeInput, Command, Input, Parked } from "./Protocol.ts"
import { defect, type Outcome } from "../log/Outcome.ts"
import { Reactions } from "./Reactions.ts"
import { Steps } from "./Steps.ts"
import { awaitsAdmission } from "../quota/Permits.ts"

export interface TurnSettings {
  /** The `id` of the turn's `TurnStarted`. A turn with none is a dry replay: it appends nothing, and starts nothing. */
  readonly turnId: string | undefined
  readonly limits: Limits
  readonly leaseMs: number
  /** The keys that this process has for secrets. */
  readonly keyIds: ReadonlyArray<string>
  /** The owner before this one had not let go. */
  readonly afterTakeover: boolean
  /** Children get a turn even if they are not due. */
  readonly deep: boolean
  /** The turn only puts a new run in the queues of its quotas, and leaves its code to a worker. */
  readonly onlyQueues?: boolean
  /** The code is to be left waiting if the run pauses. */
  readonly parks?: boolean
  /** What the turn before has left of it. */
  readonly parked?: Parked | undefined
}

type Phase = "replaying" | "live" | "ending" | "undoing" | "over"

/** A body does not wait for its `StepStarted`, which goes with the next commit, or alone after this long. See `Attempts` for the exceptions. */
const RIDE_MS = 5
/** A store that does not answer must not hold up a shutdown. The lease then expires by itself. */
export const RELEASE_TIMEOUT_MS = 2000

export class Turn {
  private phase: Phase = "replaying"
  private readonly state: RunState
  private readonly commit: Commit
  private readonly steps: Steps
  private readonly reactions: Reactions
  private ending: Ending | undefined
  private commands: Array<Command> = []

  /** `waiting` is for a result, and `reconsidering` for a commit. From `stopped` on, the code's requests are ignored. */
  private code: "unstarted" | "busy" | "waiting" | "reconsidering" | "stopped" | "ended" = "unstarted"
  private parked: Parked | undefined
  /** Why the run is to be blocked. A cancel that comes after `position` calls for another look. */
  private blockage: { readonly error: SerializedError; readonly position: number } | undefined
  private outcome: Outcome | undefined
  /** What overrules the code's own outcome: a limit that the log has reached. */
  private breach: Outcome | undefined
  private delivered = 0
  /** As it was when the code ended, before the steps that it never reached were counted against it. */
  private divergence: Divergence | undefined

  /** A body has had news and may be about to make more requests, so the turn lets it run before deciding anything. */
  private bodies: "settled" | "stirred" | "settling" = "settled"
  /** The answer to `CheckBodies`, while nothing else has happened since. */
  private bodiesOnlyWait: boolean | undefined
  private ride: "none" | "waiting" | "over" = "none"
  /** What the `due` timer is set for. */
  private alarmAt = Infinity
  private unreadable: SecretKeyMissing | UnsupportedFormat | undefined
  /** How far the turn is with letting go of a run that it still owns. */
  private lettingGo: "wanted" | "sent" | "impossible" | "finished" = "wanted"
  /** A release does not wait for the end of an outage. */
  private failuresAllowed = Infinity
  private sentEnding: LastWord | undefined

  constructor(
    private readonly log: FoldedLog,
    private readonly settings: TurnSettings
  ) {
    this.state = log.state
    this.commit = new Commit(log, settings.leaseMs, this.order, (event) => this.observe(event))
    const playback = settings.parked?.playback ?? new Playback(log.state)
    playback.beginTurn()
    this.reactions = new Reactions(log.state, playback.active)
    this.steps = new Steps(log.state, playback, this.commit, this.order, settings)
  }

  private readonly order = (command: Command): void => void this.commands.push(command)

  private get isDry(): boolean {
    return this.settings.turnId === undefined
  }

  private get ownsRun(): boolean {
    return ownsTurn(this.state, this.settings.turnId)
  }

  /** Facts that arrive together are decided on together, so that steps that end at once share a commit. */
  handle(inputs: ReadonlyArray<Input>, now: number): Array<Command> {
    if (this.lettingGo === "finished") return []
    this.commit.outbox.now = now
    for (const input of inputs) this.take(input, now)
    this.advance(now)
    const { commands } = this
    this.commands = []
    return commands
  }

  private take(input: Input, now: number): void {
    this.bodiesOnlyWait = input._tag === "BodiesChecked" ? input.onlyWait : undefined
    switch (input._tag) {
      case "Requested":
      case "Abandoned":
      case "Marked":
      case "CodeWaits":
      case "ResultRejected":
      case "Reconsidered":
        if (this.parked) return this.hearWhileParked(input)
        return this.code === "stopped" || this.code === "ended" ? undefined : this.hear(input)
      case "CodeEnded":
        this.code = "ended"
        this.parked = undefined
        this.outcome = input.outcome
        return
      case "BodyEnded":
        return this.steps.bodyEnded(input.stepId, input.result, input.isInterrupted, now)
      case "Emitting":
        return void this.commit.outbox.send({ _tag: "FeedOpened", step: input.stepId, feed: input.feed })
      case "ChildPlanned":
      case "ChildRefused":
      case "ChildEnded":
      case "ChildStillOpen":
      case "ChildAskedToStop":
        return this.steps.children.handle(input)
      case "PermitAnswered":
      case "PermitRefused":
      case "PermitGivenBack":
      case "QuotaLookedAt":
        return this.steps.tickets.handle(input)
      case "Tick":
        if (input.timer === "due") this.alarmAt = Infinity
        else if (input.timer === "ride" && this.ride === "waiting") this.ride = "over"
        else if (input.timer === "yield" && this.bodies === "settling") this.bodies = "settled"
        else if (input.timer === "giveUp") this.lettingGo = "impossible"
        return
      case "Drain":
        return void (this.steps.isDraining = true)
      case "Leave":
        if (!input.canAppend) this.lettingGo = "impossible"
        return void (this.phase = "over")
      case "BodiesChecked":
        return
      case "SignalRead":
        this.steps.fetched = input
        return this.commit.handle(input, now)
      default:
        return this.commit.handle(input, now)
    }
  }

  private hear(input: Exclude<CodeInput, { readonly _tag: "CodeEnded" }>): void {
    switch (input._tag) {
      case "Requested": {
        const { request } = input
        if (request.parent !== undefined) this.bodies = "stirred"
        this.reactions.requested(request)
        return this.steps.want(request)
      }
      case "Abandoned":
        if (this.steps.unwant(input.stepId)?.parent !== undefined) this.bodies = "stirred"
        return
      case "Marked": {
        const { outbox } = this.commit
        if (isStopping(this.state)) return
        // The route that goes with a pause is worked out from what the log holds before its batch.
        return void (changesNeeds(this.state, input.mark) ? outbox.send(input.mark) : outbox.ride(input.mark))
      }
      case "CodeWaits":
        return void (this.code = input.waits ? "waiting" : "busy")
      case "ResultRejected":
        this.steps.playback.reject(input.stepId, input.why)
        return void (this.code = "waiting")
      case "Reconsidered": {
        const stepIds = input.how === "StepsForgotten" ? withNested(this.state, input.stepIds) : input.stepIds
        // A run that is stopping needs its records, to undo them.
        if (stepIds.length === 0 || isStopping(this.state) || this.isDry) return this.order({ _tag: "Confirm" })
        this.commit.outbox.send({ _tag: input.how, stepIds })
        this.code = "reconsidering"
      }
    }
  }

  /** Bodies may still speak as they are interrupted. Top-level code that moves by itself is no longer what a replay would give. */
  private hearWhileParked(input: CodeInput): void {
    const { requests = [] } = this.parked ?? {}
    const isFromBody =
      (input._tag === "Requested" && input.request.parent !== undefined) ||
      (input._tag === "Abandoned" && !requests.some(({ stepId }) => stepId === input.stepId)) ||
      (input._tag === "Marked" && input.mark.after === undefined)
    if (!isFromBody) this.stopCode()
  }

  private observe(event: RunEvent): void {
    // What follows a takeover is another turn's.
    if (!this.ownsRun) return
    this.steps.observe(event)
    if (event._tag === "CancelRequested" && !needsCode(this.state)) this.stopCode()
    if ((event._tag === "StepsForgotten" || event._tag === "StepsRetried") && this.code === "reconsidering") {
      this.code = "busy"
      this.order({ _tag: "Confirm" })
    }
  }

  private stopCode(): void {
    this.parked = undefined
    if (this.code === "unstarted") this.code = "ended"
    if (this.code === "stopped" || this.code === "ended") return
    this.code = "stopped"
    this.order({ _tag: "StopCode" })
  }

  private advance(now: number): void {
    const { state, commit, steps } = this
    if (this.phase !== "over" && !this.isDry) {
      const unreadable = whyUnreadable(state, this.settings.keyIds)
      this.unreadable = unreadable && needsCode(state) ? unreadable : undefined
      if (!this.ownsRun) this.parkIfPaused()
      if (!this.ownsRun || this.unreadable) this.phase = "over"
    }
    if (this.phase !== "over" && this.code === "unstarted") this.startCode(now)
    if (this.phase !== "over" && this.code === "ended" && !this.ending) this.beginEnding()
    if (this.phase === "over") return this.windDown(now)

    steps.fireTimeouts(now)
    commit.renewOrFinishFlush(now)
    // Nothing is delivered or started while an append is in flight, so the code only ever follows the log.
    const isIdle = !commit.isBusy && this.progress(now)
    if (!this.isDry) commit.lookForNews(now)
    const dueAt = steps.nextDue(isIdle && !commit.isBusy)
    if (dueAt < this.alarmAt) {
      this.alarmAt = dueAt
      this.order({ _tag: "SetTimer", timer: "due", ms: Math.max(1, dueAt - now) })
    }
    const mayPause = isIdle && !commit.isBusy && !steps.attempts.isEmpty
    if (mayPause && this.bodiesOnlyWait === undefined) this.order({ _tag: "CheckBodies" })
  }

  private parkIfPaused(): void {
    const { state, settings } = this
    const { playback } = this.steps
    if (!settings.parks || this.code !== "waiting" || state.status !== "paused" || state.turnId !== settings.turnId)
      return
    const requests = [...playback.active.values()].filter(({ parent }) => parent === undefined)
    this.parked = { position: state.pausedPosition, playback, requests }
  }

  /** Runs the code, unless the run can end without it or keeps killing its owners. */
  private startCode(now: number): void {
    const { state, commit, settings } = this
    if (!this.isDry) this.steps.tickets.begin(settings.deep)
    if (!this.isDry && !needsCode(state)) return this.stopCode()
    if (commit.isBusy) return
    if (!this.isDry && state.takeovers > settings.limits.maxTakeovers) {
      const error = takeoverLimit(state, settings.limits.maxTakeovers)
      const killer = suspectsOf(state).find((step) => step.ref.kind === "compensation")
      if (killer === undefined) {
        this.breach = { _tag: "Defect", error, blame: [] }
        return this.stopCode()
      }
      // Only that compensation fails. The code is still needed for the others.
      if (commit.outbox.size === 0) commit.outbox.send({ _tag: "StepFailed", ...killer.ref, reason: "defect", error })
      return commit.flush(now)
    }
    if (!this.isDry && awaitsAdmission(state) && !this.admit(now)) return
    for (const request of settings.parked?.requests ?? []) this.steps.want(request)
    this.code = settings.parked ? "waiting" : "busy"
    this.order({ _tag: settings.parked ? "WakeCode" : "RunCode" })
  }

  /** Takes the run's own quotas, and pauses for one that is not free. Answers whether the code may go on. */
  private admit(now: number): boolean {
    const { state, commit, settings } = this
    const { tickets } = this.steps
    if (tickets.refusal) {
      this.breach = { _tag: "Defect", error: tickets.refusal, blame: [] }
      this.stopCode()
      return false
    }
    const isLetIn = tickets.admitRun()
    if (isLetIn && !settings.onlyQueues) {
      commit.outbox.ride({ _tag: "RunAdmitted" })
      return true
    }
    if (tickets.isBusy) return false
    tickets.record()
    commit.finishWith(() => (isLetIn ? release(state, now) : pauseForQuota(state, now)), now)
    return false
  }

  private beginEnding(): void {
    const { state, steps, outcome } = this
    this.divergence = steps.playback.divergence
    const error = blockageOf(state, steps.playback, outcome)
    this.blockage = error && { error, position: state.position }
    // Code that does not fit must leave nothing in the log, or a rollback could not go on from there.
    if (error && this.phase === "replaying") this.commit.discardUnsent()
    if (error || this.isDry) return void (this.phase = "over")
    steps.halt()
    if (outcome) steps.tickets.use(undefined)
    this.phase = "ending"
    this.ending = new Ending(state, this.commit.outbox, steps, this.order, this.breach ?? outcome)
  }

  /** Does all that can be done now. Answers whether the turn is then left waiting for its steps. */
  private progress(now: number): boolean {
    const { commit, steps, ending } = this
    if (this.code === "reconsidering") commit.flush(now)
    if (!ending && this.code !== "waiting") return false
    // The bodies that were interrupted when the code ended stop first.
    if (this.phase === "ending" && !steps.attempts.isEmpty) return false
    for (;;) {
      if (!ending && !this.isDry && this.bodies !== "settled") {
        if (this.bodies === "stirred") this.order({ _tag: "SetTimer", timer: "yield", ms: 0 })
        this.bodies = "settling"
        return false
      }
      steps.dropUnwanted()
      const hasMoved = ending ? this.conclude(ending, now) : this.answerCode()
      if (hasMoved) return false
      const next = this.work(now)
      if (next !== "again") return next === "idle"
      this.bodiesOnlyWait = undefined
    }
  }

  /**
   * The one rule of order: the code gets the earliest result in the log among its requests before any step starts.
   * Answers whether it has given the code a result, or stopped it.
   */
  private answerCode(): boolean {
    const { state, steps } = this
    const delivery = steps.playback.take()
    if (delivery) {
      if (state.steps.get(delivery.stepId)?.ref.parent !== undefined) this.bodies = "stirred"
      this.code = "busy"
      this.delivered++
      this.reactions.delivered(delivery)
      this.order({ _tag: "Deliver", delivery })
      return true
    }
    // The code of a run that is stopping is replayed only to learn its compensations.
    const goesNoFurther = !steps.playback.checkAllRequested() || isStopping(state) || this.isDry
    const breach = goesNoFurther ? undefined : breachOf(state, this.log.bytes, this.settings.limits)
    if (goesNoFurther || breach) {
      this.breach = breach && defect(breach)
      this.stopCode()
      return true
    }
    // The children of forgotten steps should not go on for as long as this turn does.
    if (this.phase === "replaying") steps.children.findStrays()
    this.phase = "live"
    return false
  }

  /** Answers whether it has ordered an append. */
  private conclude(ending: Ending, now: number): boolean {
    const { commit } = this
    // What the log lacks cannot be seen to be open, or to need undoing.
    const isRecorded = this.phase === "undoing" ? !commit.outbox.isUrgent : commit.outbox.size === 0
    const last = isRecorded ? ending.next(`${this.settings.turnId}-cancel`) : undefined
    if (ending.isUndoing) this.phase = "undoing"
    if (last) this.steps.tickets.record()
    if (last) commit.finishWith(() => this.lastChange(last, now), now)
    else if (!isRecorded) this.flush(now)
    return commit.isBusy
  }

  private lastChange(last: LastWord, now: number): Change {
    this.sentEnding = last
    return last._tag === "Continued"
      ? continuation(this.state, last.pin, last.input, now)
      : end(headerOf(this.state), last, now, this.steps.tickets.holdsAny)
  }

  private flush(now: number): void {
    if (this.ride === "waiting") this.order({ _tag: "SetTimer", timer: "ride" })
    this.ride = "none"
    this.steps.tickets.record()
    this.commit.flush(now)
  }

  /** Starts what is wanted, commits what has happened, and pauses when nothing is left to do. */
  private work(now: number): "again" | "idle" | "busy" {
    const { state, commit, steps } = this
    const { outbox } = commit
    if (commit.hasLeaseExpired(now)) {
      commit.renew(now)
      return "busy"
    }
    const hasEnteredBody = steps.startQueued(now)
    steps.tickets.use(undefined)
    // The body runs first: it may wait for a signal that came before the timer that is due.
    if (hasEnteredBody && steps.canSettle(now)) {
      this.bodies = "stirred"
      return "again"
    }
    const hasSettled = steps.settle(now)
    const hadNews = steps.children.look()
    if (!commit.isBusy && (outbox.isUrgent || this.ride === "over")) this.flush(now)
    if (commit.isBusy) return "busy"
    if (hasSettled || hadNews) return "again"
    if (steps.awaitsAnswers || !(steps.attempts.isEmpty || this.bodiesOnlyWait)) {
      for (const handled of this.reactions.conclude(steps.children.isBusy)) outbox.send(handled)
      if (outbox.isUrgent) return "again"
      if (outbox.size > 0 && this.ride === "none" && (steps.attempts.isEmpty || this.bodiesOnlyWait !== undefined)) {
        this.ride = "waiting"
        this.order({ _tag: "SetTimer", timer: "ride", ms: RIDE_MS })
      }
      return "idle"
    }
    // Every branch waits, so an open step that nothing has requested by now never will be.
    if (!steps.hasQueued) steps.abandonStrays()
    if (outbox.isUrgent || steps.awaitsAnswers) return "again"
    // The ending takes its next move only with an empty outbox, and a pause would leave it there for good.
    if (this.ending && outbox.size > 0) {
      this.flush(now)
      return "busy"
    }
    steps.tickets.record()
    // At the version that was looked at, so that whatever has arrived since is seen first.
    commit.finishWith((before) => {
      const waiting = steps.attempts.waitingBodies(now)
      const { events, patch } = steps.hasQueued ? release(state, now) : pause(state, [...before, ...waiting], now)
      return { events: [...waiting, ...events], patch }
    }, now)
    return "busy"
  }

  /** The code stops first, then the bodies, then the children. Results that are in by then go with the release. */
  private windDown(now: number): void {
    const { commit, steps } = this
    steps.tickets.isOver = true
    if (!this.parked) this.stopCode()
    const isCodeStill = this.code === "ended" || this.parked !== undefined
    if (isCodeStill) steps.halt()
    const haveBodiesStopped = isCodeStill && steps.attempts.isEmpty
    if (haveBodiesStopped) steps.children.release()
    if (!haveBodiesStopped || steps.children.isBusy) {
      // Each may take its time to stop, and the run stays this turn's until it has.
      return this.ownsRun && this.lettingGo === "wanted" ? commit.renewOrFinishFlush(now) : undefined
    }
    if (!this.ownsRun || this.lettingGo === "impossible" || commit.failedCalls > this.failuresAllowed)
      return this.finish()
    if (this.lettingGo === "wanted") {
      this.lettingGo = "sent"
      this.failuresAllowed = commit.failedCalls + BLIP_RETRIES
      this.order({ _tag: "SetTimer", timer: "giveUp", ms: RELEASE_TIMEOUT_MS })
    }
    const { state, blockage } = this
    const isBlocked = blockage && (state.cancel?.position ?? 0) <= blockage.position
    if (!commit.isBusy)
      commit.finishWith(() => (isBlocked ? block(state, blockage.error, now) : release(state, now)), now)
  }

  private finish(): void {
    const { state, outcome, delivered, unreadable, parked } = this
    const { playback } = this.steps
    const endedRun = this.sentEnding !== undefined && state.ending?._tag === this.sentEnding._tag
    const unread = endedRun && state.status !== "cancelled" ? unreadSignals(state) : []
    if (unread.length > 0) {
      const names = [...new Set(unread.map(({ signal }) => JSON.stringify(signal)))].slice(0, 10).join(", ")
      this.order({
        _tag: "Report",
        level: "warning",
        message: `The run has ended with unread signals (${unread.length}): ${names}`
      })
    }
    const blockage = this.blockage?.error
    if (blockage && state.blocked && !this.isDry)
      this.order({ _tag: "Report", level: "error", message: `The run is blocked. ${blockage.message}` })
    const endedEarly = this.isDry && !playback.checkAllRequested()
    const divergence = outcome?._tag === "Defect" ? this.divergence : playback.divergence
    this.lettingGo = "finished"
    this.order({
      _tag: "Finish",
      end: { endedRun, unreadable, outcome, delivered, divergence, endedEarly, parked, blockage }
    })
  }
}
