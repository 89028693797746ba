/**
 * The ledger of one limit for one key: who holds its permits, and where its queue begins. Waiters stay in their records
 * until it is their turn, so the state is as small with ten thousand of them as with none.
 *
 * A ledger that is never idle is kept in segments, each of which begins with the whole state. See `store/LedgerLog.ts`.
 */
import * as Schema from "effect/Schema"
import { QuotaLimit } from "./Limit.ts"

const { Array: List, Boolean: Flag, Literal, Number: Num, String: Text, Struct, optional } = Schema

/** One request for one permit. */
const Ticket = Struct({
  ticket: Text,
  runId: Text,
  /** Tells the run from a later one with its id. */
  nonce: Text,
  /** Absent when the permit is for the run itself. */
  forStep: optional(Text),
  askedAt: Num
})
export type Ticket = typeof Ticket.Type

/** A `direct` permit was the answer to its request, so it may be in use before its run's log has it. */
const Holder = Struct({ ...Ticket.fields, grantedAt: Num, direct: optional(Flag) })
export type Holder = typeof Holder.Type

/** The queue goes on with the records after this position, and with the tickets from this number on. */
const Head = Struct({ segment: Text, after: Num, number: Num })
export type Head = typeof Head.Type

/** By which a run withdraws its ticket. Tickets are numbered anew each time that a key comes into use. */
export const QueuePlace = Struct({ incarnation: Text, number: Num })
export type QueuePlace = typeof QueuePlace.Type

export const ledgerSchemas = [
  Struct({
    _tag: Literal("SegmentOpened"),
    limit: QuotaLimit,
    earlier: List(Text),
    holders: List(Holder),
    untold: List(Text),
    uses: List(Num),
    issued: Num,
    waiting: Num,
    withdrawn: List(Num),
    head: optional(Head)
  }),
  /** The first record of every commit but a segment's first. Its `id` tells a writer whether its commit has landed. */
  Struct({
    _tag: Literal("PermitsMoved"),
    id: Text,
    limit: optional(QuotaLimit),
    returned: List(Text),
    /** How many of those count against the rate from now. */
    used: Num,
    told: List(Text),
    withdrawn: List(Num),
    granted: List(Holder),
    /** Present if any of those came from the queue. */
    head: optional(Head)
  }),
  Struct({ _tag: Literal("TicketQueued"), ...Ticket.fields, number: Num }),
  /** Only in the first segment, once that is closed: the ledger goes on there. */
  Struct({ _tag: Literal("SegmentAdded"), segment: Text })
] as const

export type LedgerBody = (typeof ledgerSchemas)[number]["Type"]
export type LedgerEvent = LedgerBody & { readonly position: number; readonly at: number }
type Opening = Extract<LedgerBody, { readonly _tag: "SegmentOpened" }>

/** It changes in place. */
export interface Ledger {
  /** As the latest request gave it, so that a deploy can change the numbers. */
  limit: QuotaLimit
  readonly incarnation: string
  /** The stream that is appended to, and how much of it is folded. */
  readonly segment: string
  position: number
  /** The segments before it that may still exist, oldest first. */
  readonly earlier: ReadonlyArray<string>
  readonly holders: Map<string, Holder>
  /** The holders whose runs may not know it yet. */
  readonly untold: Set<string>
  /** When the permits of a rate were used, in order. */
  readonly uses: Array<number>
  /** How many tickets have ever been queued, and how many of them still wait. */
  issued: number
  waiting: number
  /** The numbers of those behind the head that no longer do. */
  readonly withdrawn: Set<number>
  head: Head | undefined
  /** How many entries the segment began with, and how many it has gained. */
  readonly openingSize: number
  growth: number
}

export const blankOpening = (limit: QuotaLimit): Opening => ({
  _tag: "SegmentOpened",
  limit,
  earlier: [],
  holders: [],
  untold: [],
  uses: [],
  issued: 0,
  waiting: 0,
  withdrawn: []
})

export const open = (segment: string, incarnation: string, opening: Opening): Ledger => {
  const { limit, earlier, holders, untold, uses, issued, waiting, withdrawn, head } = opening
  return {
    limit,
    incarnation,
    segment,
    position: 1,
    earlier,
    holders: new Map(holders.map((holder) => [holder.ticket, holder])),
    untold: new Set(untold),
    uses: [...uses],
    issued,
    waiting,
    withdrawn: new Set(withdrawn),
    head,
    openingSize: earlier.length + holders.length + uses.length + withdrawn.length,
    growth: 0
  }
}

export const isWaiting = (ledger: Ledger, { incarnation, number }: QueuePlace): boolean =>
  incarnation === ledger.incarnation && number >= (ledger.head?.number ?? Infinity) && !ledger.withdrawn.has(number)

/** How many of the first uses are a whole window ago. */
export const expiredUses = (uses: ReadonlyArray<number>, { perMs = 0 }: QuotaLimit, now: number): number => {
  const first = uses.findIndex((at) => at + perMs > now)
  return first < 0 ? uses.length : first
}

export const evolve = (ledger: Ledger, event: LedgerEvent): void => {
  const { holders, untold, uses, withdrawn } = ledger
  ledger.position = event.position
  ledger.growth++
  if (event._tag === "TicketQueued") {
    ledger.waiting++
    ledger.issued = event.number + 1
    ledger.head ??= { segment: ledger.segment, after: event.position - 1, number: event.number }
  }
  if (event._tag !== "PermitsMoved") return
  ledger.limit = event.limit ?? ledger.limit
  ledger.growth += event.granted.length + event.withdrawn.length
  uses.splice(0, expiredUses(uses, ledger.limit, event.at))
  // Writers' clocks differ, so the latest use need not be the last.
  const later = uses.splice(uses.findLastIndex((at) => at <= event.at) + 1)
  for (let count = 0; count < event.used; count++) uses.push(event.at)
  for (const at of later) uses.push(at)
  for (const ticket of event.returned) holders.delete(ticket)
  for (const ticket of [...event.returned, ...event.told]) untold.delete(ticket)
  for (const holder of event.granted) {
    holders.set(holder.ticket, holder)
    untold.add(holder.ticket)
    if (!holder.direct) ledger.waiting--
  }
  for (const number of event.withdrawn) withdrawn.add(number)
  ledger.waiting -= event.withdrawn.length
  const head = ledger.waiting > 0 ? (event.head ?? ledger.head) : undefined
  for (let number = ledger.head?.number ?? Infinity; number < (head?.number ?? ledger.issued); number++) {
    withdrawn.delete(number)
  }
  ledger.head = head
}

/** The segments from the queue's head on. */
export const segmentsOfQueue = (ledger: Ledger): Array<string> => {
  const all = [...ledger.earlier, ledger.segment]
  return ledger.head ? all.slice(all.indexOf(ledger.head.segment)) : []
}

/** The first record of the segment after this one. */
export const nextOpening = (ledger: Ledger): Opening => ({
  _tag: "SegmentOpened",
  limit: ledger.limit,
  // This one stays until the next is closed, since writers finish the change of segment from it.
  earlier: ledger.head ? segmentsOfQueue(ledger) : [ledger.segment],
  holders: [...ledger.holders.values()],
  untold: [...ledger.untold],
  uses: ledger.uses,
  issued: ledger.issued,
  waiting: ledger.waiting,
  withdrawn: [...ledger.withdrawn],
  head: ledger.head
})

/** What a process that is new to a ledger reads at most, beside the state. */
const SEGMENT_ENTRIES = 256

/** A large state makes for long segments, so that writing it out costs a constant for each entry. */
export const isSegmentFull = ({ growth, openingSize }: Ledger): boolean =>
  growth >= Math.max(SEGMENT_ENTRIES, openingSize)

export const isIdle = ({ holders, waiting, uses, limit }: Ledger, now: number): boolean =>
  holders.size === 0 && waiting === 0 && expiredUses(uses, limit, now) === uses.length
