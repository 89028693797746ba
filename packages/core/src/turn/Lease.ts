/** A turn's hold on its run: commits that stop once the run has another owner, the heartbeat, and the watch for news. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import type { RunState } from "../log/RunState.ts"
import { TurnOver } from "../runner/Journal.ts"
import { stopFiber } from "../runner/Refs.ts"
import { Bell } from "../store/Hints.ts"
import type { LogError, RunLog, Transaction } from "../store/RunLog.ts"
import { type Env, outlastOutage } from "./Env.ts"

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

  constructor(
    private readonly env: Env,
    private readonly log: RunLog,
    private readonly turnId: string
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

  private readonly fail = (error: LogError): Effect.Effect<never, TurnOver> => {
    this.failure ??= error
    this.onFailure?.()
    return turnOver
  }

  /** Yields `false` if `decide` chose to append nothing, or the turn is over. */
  commit(decide: (state: RunState) => Transaction | undefined): Effect.Effect<boolean, TurnOver> {
    const transact = this.log.transact((state) => (this.isOver ? undefined : decide(state)))
    return Effect.catchAll(transact, (error) =>
      error._tag === "StoreUnavailable"
        ? Effect.catchAll(outlastOutage(this.env, transact), this.fail)
        : this.fail(error)
    )
  }

  readonly renew: Effect.Effect<boolean, TurnOver> = Effect.suspend(() =>
    this.commit(() => {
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
  )

  /** Keeps the lease, and the fold current, until the scope closes. Most turns end before they need to read anything. */
  readonly keep: Effect.Effect<void, never, Scope.Scope> = Effect.scopeWith((scope) => {
    const { env, log } = this
    const bell = new Bell()
    let renewal: Fiber.RuntimeFiber<unknown> | undefined
    let reader: Fiber.RuntimeFiber<unknown> | undefined
    let stopped = false
    const beat = () => {
      if (!stopped && renewal?.unsafePoll() !== null) renewal = env.fork(Effect.ignore(this.renew))
    }
    let reading = false
    const look = () => {
      bell.ring()
      if (reading || stopped) return
      reading = true
      const refresh = Effect.catchAll(log.refresh(), (error) =>
        error._tag === "StoreUnavailable" ? Effect.void : this.fail(error)
      )
      reader = env.fork(Effect.ignore(Effect.forever(Effect.zipRight(bell.waitAtMost(env.host, env.pollMs), refresh))))
    }
    env.heartbeats.add(beat)
    const cancelFirstPoll = env.host.after(env.pollMs, look)
    const stop = Effect.suspend(() => {
      stopped = true
      env.heartbeats.delete(beat)
      cancelFirstPoll()
      return Effect.zipRight(stopFiber(renewal), stopFiber(reader))
    })
    const onChange = (version?: number) => {
      if (version === undefined || version > log.reach) look()
    }
    return Effect.zipRight(Scope.addFinalizer(scope, stop), env.store.watch(log.header.streamId, onChange))
  }).pipe(Effect.uninterruptible)
}
