/** Decides one commit of a ledger: what comes back, who is granted a permit, who has to wait, and when to look again. */
import {
  expiredUses,
  type Head,
  type Holder,
  isWaiting,
  type Ledger,
  type LedgerBody,
  type QueuePlace,
  type Ticket
} from "./Ledger.ts"
import { isRate, type QuotaLimit } from "./Limit.ts"

export type Move =
  | { readonly _tag: "Ask"; readonly limit: QuotaLimit; readonly ticket: Ticket }
  /** `wasUsed` unless it is certain that nothing started on the permit. */
  | { readonly _tag: "Return"; readonly ticket: string; readonly wasUsed: boolean }
  /** Only once the run's log says that it no longer waits. A ticket that has been granted meanwhile is still to be returned. */
  | { readonly _tag: "Withdraw"; readonly place: QueuePlace }
  /** The run's log has the permit, so from here the run sees to its return. */
  | { readonly _tag: "Told"; readonly ticket: string }
  /** Only grants what time has freed. */
  | { readonly _tag: "Look" }

export interface Waiter {
  readonly ticket: Ticket
  /** Where the queue goes on behind it. */
  readonly rest: Head
}

/** Whoever grants a permit tells its run. If that has not been recorded after this long, anyone does. */
export const TELLING_GRACE_MS = 2000
/** Bounds a record, and the runs that one commit wakes. */
const MAX_SERVED = 256

/** The ledger with the moves' returns and withdrawals taken in, before anything is granted. */
export interface Tally {
  readonly limit: QuotaLimit
  readonly returned: ReadonlySet<string>
  readonly withdrawn: ReadonlySet<number>
  readonly used: number
  /** How many of the ledger's uses have expired. */
  readonly expired: number
  /** Below 0 once a limit has been lowered. */
  readonly free: number
  /** How many waiters `decide` needs from the head of the queue. */
  readonly toServe: number
}

export const tally = (ledger: Ledger, moves: ReadonlyArray<Move>, now: number): Tally => {
  let { limit } = ledger
  const [returned, used, withdrawn] = [new Set<string>(), new Set<string>(), new Set<number>()]
  for (const move of moves) {
    if (move._tag === "Ask") limit = move.limit
    if (move._tag === "Withdraw" && isWaiting(ledger, move.place)) withdrawn.add(move.place.number)
    if (move._tag !== "Return" || !ledger.holders.has(move.ticket)) continue
    returned.add(move.ticket)
    if (move.wasUsed && isRate(limit)) used.add(move.ticket)
  }
  const expired = expiredUses(ledger.uses, limit, now)
  const free = limit.max - (ledger.holders.size - returned.size) - (ledger.uses.length - expired + used.size)
  const toServe = Math.max(0, Math.min(free, ledger.waiting - withdrawn.size, MAX_SERVED))
  return { limit, returned, withdrawn, used: used.size, expired, free, toServe }
}

export interface Decision {
  /** None if nothing changes. */
  readonly events: ReadonlyArray<LedgerBody>
  readonly granted: ReadonlyArray<Holder>
  /** The holders whose runs are to be told: those from the queue, and those whose granter seems to have failed to. */
  readonly toTell: ReadonlyArray<Holder>
  readonly dueAt: number | null
  /** When a rate next lets a waiter in. */
  readonly freesAt: number | undefined
  /** Nothing is left to remember. */
  readonly isIdle: boolean
  /** Another commit would grant more. */
  readonly hasMore: boolean
}

/** When time alone frees a permit for a waiter, or leaves the ledger idle. */
const expiryOf = (ledger: Ledger, after: Tally & { holding: number; waiting: number }, now: number): number => {
  const { limit, expired, used, free, holding, waiting } = after
  const counted = ledger.uses.length - expired + used
  if (counted === 0 || (waiting === 0 && holding > 0)) return Infinity
  // With waiters, one use has to expire, and as many more as the limit is exceeded by.
  const index = waiting > 0 ? -free : counted - 1
  return index >= counted ? Infinity : (ledger.uses[expired + index] ?? now) + (limit.perMs ?? 0)
}

export const decide = (
  ledger: Ledger,
  moves: ReadonlyArray<Move>,
  counts: Tally,
  waiters: ReadonlyArray<Waiter>,
  id: string,
  now: number
): Decision => {
  const { limit, returned, withdrawn, used } = counts
  const served = waiters.map(({ ticket }): Holder => ({ ...ticket, grantedAt: now }))
  const granted = [...served]
  const queued: Array<LedgerBody> = []
  const told = new Set<string>()
  let free = counts.free - served.length
  let waiting = ledger.waiting - withdrawn.size - served.length
  for (const move of moves) {
    if (move._tag === "Told" && ledger.untold.has(move.ticket)) told.add(move.ticket)
    if (move._tag !== "Ask" || ledger.holders.has(move.ticket.ticket)) continue
    if (free > 0 && waiting === 0) {
      free--
      granted.push({ ...move.ticket, grantedAt: now, direct: true })
    } else {
      waiting++
      queued.push({ _tag: "TicketQueued", ...move.ticket, number: ledger.issued + queued.length })
    }
  }

  const overdue: Array<Holder> = []
  let tellBy = granted.length > 0 ? now + TELLING_GRACE_MS : Infinity
  for (const ticket of ledger.untold) {
    const holder = ledger.holders.get(ticket)
    if (holder === undefined || returned.has(ticket) || told.has(ticket)) continue
    const isOverdue = holder.grantedAt + TELLING_GRACE_MS <= now
    if (isOverdue) overdue.push(holder)
    // A granter's clock may be ahead.
    tellBy = Math.min(tellBy, (isOverdue ? now : Math.min(now, holder.grantedAt)) + TELLING_GRACE_MS)
  }

  const holding = ledger.holders.size - returned.size + granted.length
  const hasMore = free > 0 && waiting > 0
  const expiry = hasMore ? now : expiryOf(ledger, { ...counts, free, holding, waiting }, now)
  const dueAt = Math.min(tellBy, expiry)
  const isChanged = limit.max !== ledger.limit.max || limit.perMs !== ledger.limit.perMs
  const moved: LedgerBody = {
    _tag: "PermitsMoved",
    id,
    limit: isChanged ? limit : undefined,
    returned: [...returned],
    used,
    told: [...told],
    withdrawn: [...withdrawn],
    granted,
    head: waiters.at(-1)?.rest
  }
  const isIdle = holding === 0 && waiting === 0 && free === limit.max
  const hasNews = isIdle || returned.size + withdrawn.size + told.size + granted.length + queued.length > 0
  return {
    events: hasNews ? [moved, ...queued] : [],
    granted,
    toTell: [...served, ...overdue],
    dueAt: dueAt === Infinity ? null : dueAt,
    freesAt: waiting > 0 && !hasMore && expiry < Infinity ? expiry : undefined,
    isIdle,
    hasMore
  }
}
