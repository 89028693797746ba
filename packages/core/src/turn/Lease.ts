/** A turn's hold on its run: commits that stop once the run has another owner, the heartbeat, and the watch for news. */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import type * as FiberRefs from "effect/FiberRefs"
import type * as Scope from "effect/Scope"
import type { RunState } from "../kernel/log/RunState.ts"
import { TurnOver } from "../runtime/Journal.ts"
import { stopFibers } from "../runtime/Refs.ts"
import type { Decide, LogError, RunLog } from "../store/RunLog.ts"
import { type Env, outlastOutage } from "../Env.ts"

export const turnOver: Effect.Effect<never, TurnOver> = Effect.fail(new TurnOver())

export const ownsTurn = (state: RunState, turnId: string): boolean =>
  state.status === "running" && state.turnId === turnId

export class Lease {
  private until: number
  /** How long the next renewal is for. */
  private termMs: number
  /** Why the log cannot be used any more. */
  failure: LogError | undefined
  onFailure: (() => void) | undefined
  private renewal: Fiber.RuntimeFiber<unknown> | undefined
  private reader: Fiber.RuntimeFiber<unknown> | undefined
  private news: Effect.Latch | undefined
  private stopped = false

  constructor(
    private readonly env: Env,
    private readonly log: RunLog,
    private readonly turnId: string,
    private readonly refs: FiberRefs.FiberRefs
  ) {
    this.until = log.header.leaseUntil ?? 0
    this.termMs = env.leaseMs
  }

  /** The turn has paused, ended or let go of the run, or was replaced. */
  get isOver(): boolean {
    return this.failure !== undefined || !ownsTurn(this.log.state, this.turnId)
  }

  /** Another process may have taken over, so nothing may start before a renewal has said otherwise. */
  hasExpired(now: number): boolean {
    return now >= this.until
  }

  private fail(error: LogError): Effect.Effect<never, TurnOver> {
    this.failure ??= error
    this.onFailure?.()
    return turnOver
  }

  /** Appends nothing once the turn is over. The first try goes on if its caller is interrupted, until the turn ends it. */
  commit(decide: Decide): Effect.Effect<unknown, TurnOver> {
    const ifOwner: Decide = (state) => (this.isOver ? undefined : decide(state))
    return Effect.async((resume) => {
      this.log.commit(ifOwner, this.refs, (exit) =>
        resume(
          exit._tag === "Success"
            ? (exit as Exit.Exit<boolean>)
            : Effect.catchAll(exit, (error) => this.recover(error, ifOwner))
        )
      )
    })
  }

  private recover(error: LogError, decide: Decide): Effect.Effect<unknown, TurnOver> {
    if (error._tag !== "StoreUnavailable") return this.fail(error)
    return Effect.catchAll(outlastOutage(this.env, this.log.transact(decide)), (last) => this.fail(last))
  }

  renew(): Effect.Effect<unknown, TurnOver> {
    return this.commit(() => {
      const askedAt = this.env.now()
      const leaseUntil = askedAt + this.termMs
      const onCommit = () => {
        this.until = leaseUntil
        // On a store slower than the lease, each renewal would come back expired and the turn do nothing but renew.
        // So the term follows the store's delay, but at most doubles: one long stall must not buy a long lease.
        this.termMs = Math.max(this.env.leaseMs, 2 * Math.min(this.termMs, this.env.now() - askedAt))
      }
      return { events: [], patch: { leaseUntil }, onCommit }
    })
  }

  private readonly beat = (): void => {
    if (!this.stopped && this.renewal?.unsafePoll() !== null) this.renewal = this.env.fork(Effect.ignore(this.renew()))
  }

  /** Most turns end before they need to read anything, so the reader starts with the first news. */
  private readonly look = (version?: number): void => {
    const { env, log } = this
    if (this.stopped || (version !== undefined && version <= log.reach)) return
    if (this.news) return this.news.unsafeOpen()
    const news = (this.news = Effect.unsafeMakeLatch(true))
    const refresh = Effect.catchAll(outlastOutage(env, log.refresh()), (error) => this.fail(error))
    this.reader = env.fork(Effect.ignore(Effect.forever(Effect.zipRight(news.whenOpen(news.close), refresh))))
  }

  /** Keeps the lease from now until `stop`. The Effect adds the watch that keeps the fold current. */
  keep(): Effect.Effect<void, never, Scope.Scope> {
    const { env } = this
    env.heartbeats.add(this.beat)
    return env.store.watch(this.log.header.streamId, this.look)
  }

  /** Stops at once. The Effect waits until nothing of the turn is using the store. */
  stop(): Effect.Effect<void> {
    this.stopped = true
    this.env.heartbeats.delete(this.beat)
    this.log.interrupt()
    return Effect.zipRight(stopFibers([this.renewal, this.reader]), this.log.idle())
  }
}
