/**
 * A turn's dealings with its log: one call to the store at a time, and the lease. An append with no answer is sent again
 * until it has one. After a conflict the tail is read, and the turn decides anew.
 */
import { type Change, concat } from "../log/Change.ts"
import type { RunEvent } from "../log/Event.ts"
import type { FoldedLog, TailPage } from "../log/FoldedLog.ts"
import { BLIP_RETRIES, outageDelayMs } from "../run/Backoff.ts"
import { Outbox } from "./Outbox.ts"
import type { Command, Order, StoreInput } from "./Protocol.ts"

type StoreCall = Extract<Command, { readonly delayMs: number }>

export class Commit {
  readonly outbox = new Outbox()
  private call: StoreCall | undefined
  /** How many calls the store has failed in all. */
  failedCalls = 0
  /** How often in a row the store has not answered it. */
  private failures = 0
  /** How many of the outbox's events are in the batch in flight. */
  private inBatch = 0
  /** How many of them the turn has ordered committed. It decides nothing more until they are. */
  private owed = 0
  /** Where the read of the tail that is under way stops, so that it never chases a fast writer. */
  private readsUpTo: number | undefined
  /** The latest version that a hint has told of. */
  private hinted = 0
  private leaseUntil: number
  /** How long the next renewal is for. */
  private termMs: number
  private isRenewalDue = false
  /** When the renewal in flight was asked for. */
  private renewedAt: number | undefined

  constructor(
    private readonly log: FoldedLog,
    private readonly leaseMs: number,
    private readonly order: Order,
    private readonly onEvent: (event: RunEvent) => void
  ) {
    this.leaseUntil = log.header.leaseUntil ?? 0
    this.termMs = leaseMs
  }

  get isBusy(): boolean {
    return this.call !== undefined
  }

  private ask(call: StoreCall): void {
    this.call = call
    this.order(call)
  }

  private append(change: Change, now: number, fromOutbox: number, records?: Array<string>): void {
    this.inBatch = fromOutbox
    this.renewedAt = undefined
    this.ask({ _tag: "Append", request: this.log.prepare(change, now, records), delayMs: 0 })
  }

  /** Commits all that is in the outbox now, in as many batches as that takes. */
  flush(now: number): void {
    this.owed ||= this.outbox.size
    const { events, records } = this.outbox.nextBatch(this.log.state.turn)
    this.append({ events }, now, events.length, records)
  }

  /** Appends the turn's last change, behind the outbox. If a conflict or its size keeps it out, the turn decides anew. */
  finishWith(last: (before: Change["events"]) => Change, now: number): void {
    const { events } = this.outbox.nextBatch(this.log.state.turn)
    if (events.length < this.outbox.size) return this.flush(now)
    const change = last(events)
    // Nothing has followed from such a mark, and code without the patch may take the run on from here.
    if (change.events[0]?._tag === "TurnReleased") while (events.at(-1)?._tag === "PatchApplied") events.pop()
    this.append(concat({ events }, change), now, events.length)
  }

  /** Drops the events that no commit has been ordered for. */
  discardUnsent(): void {
    this.outbox.truncate(this.owed)
  }

  /** Another process may have taken over, so nothing may start before a renewal has said otherwise. */
  hasLeaseExpired(now: number): boolean {
    return now >= this.leaseUntil
  }

  renew(now: number): void {
    this.append({ events: [], patch: { leaseUntil: now + this.termMs } }, now, 0)
    this.renewedAt = now
  }

  readSignal(position: number): void {
    this.ask({ _tag: "ReadSignal", position, delayMs: 0 })
  }

  /** Makes the call that comes before any new decision, if there is one. */
  renewOrFinishFlush(now: number): void {
    if (this.isBusy) return
    if (this.isRenewalDue) this.renew(now)
    else if (this.owed > 0) this.flush(now)
  }

  /** Makes the call that can wait until the turn has nothing to append, since an append meets any news by itself. */
  lookForNews(now: number): void {
    if (this.isBusy) return
    if (this.log.isClosed) this.renew(now)
    else if (this.hinted > this.log.state.position) this.readTail()
  }

  private readTail(): void {
    this.hinted = 0
    this.ask({ _tag: "ReadTail", request: { after: this.log.state.position, close: undefined }, delayMs: 0 })
  }

  private confirm(now: number): void {
    this.outbox.remove(this.inBatch)
    this.owed = Math.max(0, this.owed - this.inBatch)
    if (this.renewedAt === undefined) return
    this.leaseUntil = this.renewedAt + this.termMs
    // On a store slower than the lease, each renewal would come back expired and the turn do nothing but renew.
    // So the term follows the store's delay, but at most doubles: one long stall must not buy a long lease.
    this.termMs = Math.max(this.leaseMs, 2 * Math.min(this.termMs, now - this.renewedAt))
    this.isRenewalDue = false
  }

  private catchUp(page: TailPage, now: number): void {
    if (this.log.caughtUp(page, this.onEvent)) this.confirm(now)
    this.readsUpTo ??= page.header.version
    const hasMore = page.entries.length > 0 && this.log.state.position < page.header.version
    if (hasMore && this.log.state.position < this.readsUpTo) return this.readTail()
    this.readsUpTo = undefined
    // Each read has cleared the hints before it, and no hint comes twice.
    if (hasMore) this.hinted = Math.max(this.hinted, page.header.version)
  }

  private tryAgain(call: StoreCall): void {
    this.failedCalls++
    if (++this.failures === BLIP_RETRIES + 1) {
      this.order({
        _tag: "Report",
        level: "warning",
        message: "The store is unavailable; trying again until it is back"
      })
    }
    this.ask({ ...call, delayMs: this.failures > BLIP_RETRIES ? outageDelayMs(this.failures - BLIP_RETRIES - 1) : 0 })
  }

  handle(input: StoreInput, now: number): void {
    if (input._tag === "Heartbeat") return void (this.isRenewalDue = true)
    if (input._tag === "LogChanged") return void (this.hinted = Math.max(this.hinted, input.version ?? Infinity))
    const { call } = this
    this.call = undefined
    if (input._tag === "ReadFailed" || (input._tag === "AppendFailed" && input.why === "unavailable")) {
      return this.tryAgain(call as StoreCall)
    }
    this.failures = 0
    if (input._tag === "AppendFailed") {
      this.hinted = 0
      this.ask({ _tag: "ReadTail", request: this.log.conflicted(now), delayMs: 0 })
    } else if (input._tag === "TailRead") this.catchUp(input.page, now)
    else if (input._tag === "Appended") {
      this.confirm(now)
      this.log.landed(this.onEvent)
    }
  }
}
