/**
 * A turn's dealings with quotas. An attempt, or the run itself, takes its limits one after another, each with a ticket of
 * its own. A ticket that is queued costs the turn nothing more: its grant comes as an event in the log.
 *
 * A permit is returned only once the log says that its attempt is over, and the turn pauses only once its returns are
 * recorded. So a permit that a later turn finds unvoided is still the run's: see `kernel/quota/Permits.ts`.
 */
import type { RunEvent, StepRef } from "../log/Event.ts"
import type { RunState } from "../log/RunState.ts"
import type { SerializedError } from "../log/SerializedError.ts"
import type { QueuePlace } from "../quota/Ledger.ts"
import { identityOfLimit, isRate, type QuotaLimit } from "../quota/Limit.ts"
import { namesHeldBy } from "../quota/Nesting.ts"
import { enclosingAttempts } from "../quota/Permits.ts"
import type { Outbox } from "./Outbox.ts"
import type { Enclosing, Order, PermitInput } from "./Protocol.ts"
import type { Request } from "./Requests.ts"

interface Ticket {
  readonly id: string
  readonly quota: QuotaLimit
  /** Absent once nothing wants it. */
  holding: Holding | undefined
  /** The ledger has yet to answer. */
  isAsking: boolean
  isGranted: boolean
  place?: QueuePlace | undefined
}

/** The tickets of one attempt, or of the run, in the order in which they are taken. */
interface Holding {
  readonly forStep: string | undefined
  tickets: Array<Ticket>
  /** The attempt that has asked for them in this turn. */
  ref?: StepRef | undefined
  /** Its body has been entered, in this turn or an earlier one. */
  isUsed: boolean
  /** The log says that the attempt is over, though its body may not have stopped yet. */
  isClosed: boolean
}

const closesAttempt = (event: RunEvent): event is RunEvent & StepRef =>
  event._tag === "StepCompleted" ||
  event._tag === "StepFailed" ||
  event._tag === "StepAttemptFailed" ||
  event._tag === "StepAbandoned" ||
  (event._tag === "StepWaiting" && event.wait.kind === "external")

export class Tickets {
  private readonly holdings = new Map<string | undefined, Holding>()
  /** The permits of attempts whose bodies have stopped, by step, until the log says so. */
  private readonly spent = new Map<string, Array<Ticket>>()
  private readonly byId = new Map<string, Ticket>()
  /** Back in their ledgers, which the log does not say yet. */
  private returned: Array<string> = []
  /** Their ledgers are told once the log says so, or a later turn would wait for them in vain. */
  private readonly withdrawn = new Map<string, Ticket>()
  private unanswered = 0
  private issued = 0
  private hasBegun = false
  /** The turn is over, and its tickets are left as the log has them. */
  isOver = false
  /** Why the run may not have its own quotas. */
  refusal: SerializedError | undefined

  /** `requests` are those that are active. `onNews` is told of a step that can ask again. */
  constructor(
    private readonly state: RunState,
    private readonly outbox: Outbox,
    private readonly order: Order,
    private readonly turnId: string | undefined,
    private readonly requests: ReadonlyMap<string, Request>,
    private readonly onNews: (stepId: string) => void
  ) {}

  get isBusy(): boolean {
    return this.unanswered > 0
  }

  /** Whether the run's end would leave tickets to give up. */
  get holdsAny(): boolean {
    return this.byId.size > 0
  }

  private holdingOf(forStep: string | undefined): Holding {
    const holding = this.holdings.get(forStep) ?? { forStep, tickets: [], isUsed: false, isClosed: false }
    this.holdings.set(forStep, holding)
    return holding
  }

  private track(id: string, quota: QuotaLimit, isGranted: boolean): Ticket {
    const ticket = { id, quota, holding: undefined, isAsking: false, isGranted }
    this.byId.set(id, ticket)
    return ticket
  }

  /** Takes over the tickets that the log has. With `looks`, their ledgers first grant what time has freed, as a worker would have them do. */
  begin(looks: boolean): void {
    if (this.hasBegun) return
    this.hasBegun = true
    const awaited = new Map<string, QuotaLimit>()
    for (const { ticket: id, quota, forStep, isWanted, isGranted, isVoid, place } of this.state.permits.values()) {
      if (this.byId.has(id)) continue
      const ticket = Object.assign(this.track(id, quota, isGranted), { place })
      if (isVoid || !isWanted) {
        this.drop(ticket, isVoid)
        continue
      }
      const holding = this.holdingOf(forStep)
      const step = forStep === undefined ? undefined : this.state.steps.get(forStep)
      holding.isUsed = step?.status === "running" || step?.wait?.kind === "nested"
      // An earlier attempt's return may have gone unrecorded.
      const earlier = holding.tickets.findIndex((one) => identityOfLimit(one.quota) === identityOfLimit(quota))
      if (earlier >= 0) for (const stale of holding.tickets.splice(earlier, 1)) this.drop(stale, true)
      ticket.holding = holding
      holding.tickets.push(ticket)
      if (looks && !isGranted) awaited.set(identityOfLimit(quota), quota)
    }
    for (const quota of awaited.values()) {
      this.unanswered++
      this.order({ _tag: "LookAtQuota", quota })
    }
  }

  /** Gives a ticket up: back to its ledger if it is granted, and otherwise when it is. */
  private drop(ticket: Ticket, wasUsed: boolean): void {
    ticket.holding = undefined
    if (ticket.isAsking) return
    if (ticket.isGranted) {
      this.unanswered++
      return this.order({ _tag: "ReturnPermit", ticket: ticket.id, quota: ticket.quota, wasUsed })
    }
    this.byId.delete(ticket.id)
    this.withdrawn.set(ticket.id, ticket)
    this.outbox.ride({ _tag: "PermitWithdrawn", ticket: ticket.id })
  }

  /** What is held around a request that this step's body makes, or with none the run's own code. */
  enclosing(stepId: string | undefined): Enclosing {
    const { parent, quotas = [] } = this.state.created
    const held = [...quotas]
    for (let step = this.requests.get(stepId ?? ""); step; step = this.requests.get(step.parent ?? "")) {
      if (step.kind === "step" && step.quotas) held.push(...step.quotas)
    }
    return held.length === 0 ? parent?.quotas : [...(parent?.quotas ?? []), ...namesHeldBy(held)]
  }

  /** Answers whether the attempt holds all these limits. Otherwise its step has news when it is to ask again. */
  admitAttempt(limits: ReadonlyArray<QuotaLimit>, ref: StepRef): boolean {
    const step = this.state.steps.get(ref.stepId)
    // A body that is entered again while steps are open inside it has had its rates.
    const goesOn =
      step?.wait?.kind === "nested" || (step?.status === "running" && enclosingAttempts(this.state).has(ref.stepId))
    return this.acquire(ref, goesOn ? limits.filter((limit) => !isRate(limit)) : limits)
  }

  /** The same for the run's own quotas. */
  admitRun(): boolean {
    return this.acquire(undefined, this.state.created.quotas ?? [])
  }

  private acquire(ref: StepRef | undefined, limits: ReadonlyArray<QuotaLimit>): boolean {
    const holding = this.holdingOf(ref?.stepId)
    const { tickets, forStep } = holding
    holding.ref = ref
    // The code may have changed since they were asked for, and none may be held out of its order.
    const isAsked = (ticket: Ticket, limit?: QuotaLimit) =>
      limit !== undefined && identityOfLimit(ticket.quota) === identityOfLimit(limit)
    const stale = tickets.findIndex((ticket, index) => !isAsked(ticket, limits[index]))
    if (stale >= 0) for (const ticket of tickets.splice(stale)) this.drop(ticket, false)
    if (tickets.some(({ isAsking, isGranted }) => isAsking || !isGranted)) return false
    const quota = limits[tickets.length]
    if (quota === undefined) return true
    const ticket = this.track(`${this.turnId}/${++this.issued}`, quota, false)
    Object.assign(ticket, { holding, isAsking: true })
    tickets.push(ticket)
    this.unanswered++
    const enclosing = ref ? this.enclosing(ref.parent) : this.state.created.parent?.quotas
    this.order({ _tag: "AskPermit", ticket: ticket.id, quota, forStep, limits, enclosing })
    return false
  }

  /** The body, or with no step the run's first bodies, have been started. Its rates count from now. */
  use(forStep: string | undefined): void {
    const holding = this.holdings.get(forStep)
    if (holding === undefined || holding.tickets.length === 0) return
    holding.isUsed = true
    for (const ticket of holding.tickets) if (isRate(ticket.quota)) this.drop(ticket, true)
    holding.tickets = holding.tickets.filter(({ quota }) => !isRate(quota))
  }

  /** The step's body has stopped, or will not be entered. */
  release(stepId: string): void {
    const holding = this.holdings.get(stepId)
    if (holding === undefined || this.isOver) return
    this.holdings.delete(stepId)
    for (const ticket of holding.tickets) {
      if (!holding.isUsed || holding.isClosed || ticket.isAsking || !ticket.isGranted) this.drop(ticket, false)
      else this.spent.set(stepId, [...(this.spent.get(stepId) ?? []), ticket])
    }
  }

  /** Every branch waits, so tickets that no attempt has asked for by now never will be. */
  releaseUnclaimed(): void {
    for (const { forStep, ref } of this.holdings.values()) {
      if (forStep === undefined || ref !== undefined) continue
      // No event is to come for a step that the log does not have open.
      if (!this.state.openSteps.has(forStep)) this.holdingOf(forStep).isClosed = true
      this.release(forStep)
    }
  }

  /** Puts the returns so far in the outbox. They are no reason for a commit of their own. */
  record(): void {
    for (const ticket of this.returned.splice(0)) this.outbox.ride({ _tag: "PermitReturned", ticket })
  }

  observe(event: RunEvent): void {
    if (this.isOver || !this.hasBegun) return
    if (event._tag === "PermitGranted") return this.granted(event.ticket, event.quota, event.direct === true)
    if (event._tag === "PermitWithdrawn") return this.leaveQueue(event.ticket)
    if (this.byId.size === 0) return
    if (event._tag === "PermitRequested" && !event.place && this.byId.get(event.ticket)?.holding) {
      const isSpent = event.forStep !== undefined && this.spent.has(event.forStep)
      if (!isSpent) this.order({ _tag: "ConfirmPermit", ticket: event.ticket, quota: event.quota })
    } else if (closesAttempt(event)) {
      for (const ticket of this.spent.get(event.stepId) ?? []) this.drop(ticket, true)
      this.spent.delete(event.stepId)
      const holding = this.holdings.get(event.stepId)
      if (holding?.isUsed) holding.isClosed = true
    }
  }

  private leaveQueue(id: string): void {
    const { quota, place } = this.withdrawn.get(id) ?? {}
    this.withdrawn.delete(id)
    if (quota && place) this.order({ _tag: "WithdrawTicket", quota, place })
  }

  private granted(id: string, quota: QuotaLimit, isDirect: boolean): void {
    const ticket = this.byId.get(id)
    if (ticket === undefined) return this.drop(this.track(id, quota, true), isDirect)
    if (ticket.isGranted) return
    ticket.isGranted = true
    const forStep = ticket.holding?.forStep
    if (!ticket.isAsking && forStep !== undefined) this.onNews(forStep)
  }

  handle(input: PermitInput): void {
    this.unanswered--
    if (input._tag === "QuotaLookedAt" || this.isOver) return
    const ticket = this.byId.get(input.ticket) as Ticket
    const { id, quota, holding } = ticket
    const ref = holding?.ref
    ticket.isAsking = false
    if (input._tag === "PermitGivenBack") {
      this.byId.delete(id)
      return void this.returned.push(id)
    }
    if (input._tag === "PermitRefused") {
      this.byId.delete(id)
      holding?.tickets.pop()
      if (ref === undefined) return void (this.refusal ??= holding && input.error)
      this.release(ref.stepId)
      return void this.outbox.send({ _tag: "StepFailed", ...ref, reason: "defect", error: input.error })
    }
    const { place } = input
    ticket.place = place
    ticket.isGranted ||= place === undefined
    if (holding === undefined) return this.drop(ticket, false)
    const requested = { _tag: "PermitRequested", ticket: id, quota, forStep: ref?.stepId, place } as const
    // The route that goes with a pause is worked out from what the log holds before its batch.
    if (this.state.format > 1) this.outbox.ride(requested)
    else this.outbox.send(requested)
    if (ref === undefined) return
    if (ticket.isGranted) return this.onNews(ref.stepId)
    this.outbox.ride({ _tag: "StepWaiting", ...ref, wait: { kind: "quota", quota: quota.name, key: quota.key } })
  }
}
