/**
 * All that one process writes to one ledger. Moves that come while a commit is under way share the next, so a busy key
 * costs fewer commits than grants, and a process never races with itself.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Env } from "../../Env.ts"
import { decide, type Decision, type Move, tally } from "../../kernel/quota/Granting.ts"
import type { Holder, QueuePlace } from "../../kernel/quota/Ledger.ts"
import { countGrant, countQueued } from "../../runtime/QuotaMetrics.ts"
import { StoreCorrupt, type StoreError } from "../../store/EventStore.ts"
import { LedgerLog } from "../../store/LedgerLog.ts"
import { outlastOutage, retryBlip } from "../../store/Retries.ts"
import { tellRun } from "./Telling.ts"

interface Pending {
  readonly move: Move
  readonly answer: (exit: Exit.Exit<QueuePlace | undefined, StoreError>) => void
}

const MAX_MOVES = 256
const LOOK: Move = { _tag: "Look" }
const TELLING_CONCURRENCY = 32

export class LedgerWriter {
  readonly log: LedgerLog
  private pending: Array<Pending> = []
  private isWriting = false
  /** Others have written lately, so a commit that is decided without reading would likely be lost. */
  private isContended = false
  /** The tickets whose runs are being told from here. */
  private readonly telling = new Set<string>()

  constructor(
    private readonly env: Env,
    id: string,
    private readonly onRest: () => void,
    private readonly onRateDue: (at: number) => void
  ) {
    this.log = new LedgerLog(env, id)
  }

  get isResting(): boolean {
    return !this.isWriting && this.telling.size === 0
  }

  /** The move is made whether or not anyone waits for its answer. */
  send(move: Move, answer: Pending["answer"] = () => {}): void {
    this.pending.push({ move, answer })
    if (this.isWriting) return
    this.isWriting = true
    // The yield lets the moves of one moment gather.
    this.env.background(Effect.zipRight(Effect.yieldNow(), this.writeAll))
  }

  /** For an `Ask`, yields its place, unless it is granted. Any other move waits until the runs that it let in are told. */
  make(move: Move): Effect.Effect<QueuePlace | undefined, StoreError> {
    return Effect.async((resume) => this.send(move, resume))
  }

  private readonly writeAll: Effect.Effect<void> = Effect.gen(this, function* () {
    while (this.pending.length > 0) {
      const batch = this.pending.splice(0, MAX_MOVES)
      const moves = batch.map(({ move }) => move)
      const exit = yield* Effect.exit(this.commit(moves))
      if (Exit.isSuccess(exit)) this.followUp(batch, exit.value)
      else {
        this.log.ledger = undefined
        for (const { answer } of batch) answer(Exit.failCause(exit.cause))
      }
    }
    this.isWriting = false
    if (this.isResting) this.onRest()
  })

  /** Yields nothing if there is no ledger, and no need of one. */
  private commit(moves: ReadonlyArray<Move>): Effect.Effect<Decision | undefined, StoreError> {
    return Effect.gen(this, function* () {
      const { env, log } = this
      const asked = moves.find((move) => move._tag === "Ask")
      // A request waits out an outage here, where it can be told whether it has been queued. The rest can be made again.
      const persist = <A>(call: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
        asked ? outlastOutage(env, call) : retryBlip(call)
      let mustRead =
        this.isContended || log.isClosed || moves.some(({ _tag }) => _tag === "Look") || !(log.ledger ?? asked)
      for (let missedAt = ""; ; mustRead = true) {
        if (mustRead) this.isContended = yield* persist(log.refresh)
        const ledger = log.ledger ?? (asked && log.blank(asked.limit))
        if (ledger === undefined) return undefined
        const now = env.now()
        const counts = tally(ledger, moves, now)
        const waiters = yield* persist(log.waiters(counts.toServe, counts.withdrawn))
        if (waiters.length < counts.toServe) {
          const place = `${ledger.segment} ${ledger.position}`
          const message = `The ledger ${JSON.stringify(log.id)} is damaged: part of its queue is missing`
          if (place === missedAt) return yield* new StoreCorrupt({ streamId: log.id, message })
          missedAt = place
          continue
        }
        const decision = decide(ledger, moves, counts, waiters, env.host.uuid(), now)
        const write = log.prepare(ledger, decision, now)
        if (write === undefined) {
          // With nothing to write, only a read shows that the decision was made on the ledger as it is.
          if (mustRead) return decision
          continue
        }
        let tries = 0
        const attempt = write === "remove" ? log.remove : Effect.suspend(() => log.append(write, tries++ > 0))
        if (yield* persist(attempt)) return decision
      }
    })
  }

  private followUp(batch: ReadonlyArray<Pending>, decision: Decision | undefined): void {
    const { ledger } = this.log
    if (decision?.hasMore || this.log.isClosed) this.send(LOOK)
    if (decision?.freesAt !== undefined) this.onRateDue(decision.freesAt)
    const others: Array<Pending> = []
    const numbers = new Map(
      decision?.events.flatMap((event) => (event._tag === "TicketQueued" ? [[event.ticket, event.number]] : []))
    )
    for (const pending of batch) {
      const { move, answer } = pending
      if (move._tag !== "Ask") {
        others.push(pending)
        continue
      }
      const number = numbers.get(move.ticket.ticket)
      if (number !== undefined) countQueued(move.limit)
      answer(Exit.succeed(number === undefined ? undefined : { incarnation: ledger?.incarnation ?? "", number }))
    }
    if (ledger) for (const holder of decision?.granted ?? []) countGrant(ledger.limit, holder)
    const answerOthers = () => others.forEach(({ answer }) => answer(Exit.succeed(undefined)))
    const toTell = decision?.toTell.filter(({ ticket }) => !this.telling.has(ticket)) ?? []
    if (ledger === undefined || toTell.length === 0) return answerOthers()
    for (const { ticket } of toTell) this.telling.add(ticket)
    const tell = (holder: Holder) =>
      tellRun(this.env, ledger.limit, holder).pipe(
        Effect.map((move) => this.send(move)),
        // The ledger stays due for as long as a holder is untold.
        Effect.catchAll((error) => Effect.logDebug("A run could not be told of its permit", String(error))),
        Effect.ensuring(Effect.sync(() => this.telling.delete(holder.ticket)))
      )
    this.env.background(Effect.forEach(toTell, tell, { concurrency: TELLING_CONCURRENCY })).addObserver(answerOthers)
  }
}
