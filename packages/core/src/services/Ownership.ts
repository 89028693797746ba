/** Takes runs as far as this process can: it decides whether a turn may start, starts it, and waits for other owners. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { RunRefused, type StepNotFound } from "../kernel/Errors.ts"
import { atMost } from "../Host.ts"
import { type Change, concat, reopen, type Reopening, startTurn } from "../kernel/run/Decide.ts"
import { dueAt, needsCode } from "../kernel/log/Derived.ts"
import { currentRoute } from "../kernel/log/Index.ts"
import type { Owner } from "../kernel/log/Event.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { placeEvents } from "../kernel/log/Place.ts"
import type { ResumeError } from "./ports/WorkflowEngine.ts"
import type { Program } from "../runtime/Runner.ts"
import type { HeaderPatch } from "../store/EventStore.ts"
import { post } from "../store/Notices.ts"
import { type LogError, RunLog } from "../store/RunLog.ts"
import type { Family } from "../turn/Children.ts"
import type { Env } from "../Env.ts"
import { RELEASE_TIMEOUT_MS, releaseTurn } from "../turn/Release.ts"
import { runTurn } from "../turn/RunTurn.ts"
import type { Drain } from "../turn/Work.ts"
import { type Catalog, isForAnother } from "./Catalog.ts"
import { addressIn, cancelIfOvertaken, removeIfOrphan, terminateIfPassedOver } from "./Cascades.ts"
import type { Creation } from "./NewRun.ts"

export interface DriveOptions {
  /** Wants a turn that looks at the run after this call, whether or not the run is due. */
  readonly force?: boolean
  /** A held run counts as due. */
  readonly unhold?: boolean
  /** Waits for a live owner's turn, rather than leaving the run to it. */
  readonly wait?: boolean
  readonly drain?: Drain | undefined
}

/** How a turn came by its run. */
type Origin = "creation" | "queue" | "takeover"

const isDue = (state: RunState, now: number): boolean => (dueAt(state) ?? Infinity) <= now || state.status !== "paused"

export class Driver {
  /** How many fibers here are starting or running a turn, by its id and by its stream's incarnation. */
  private readonly turns = new Map<string, number>()

  constructor(
    private readonly env: Env,
    private readonly catalog: Catalog,
    private readonly familyOf: (driver: Driver, drain: Drain | undefined) => Family
  ) {}

  /** Whether an owner is known to be gone, whatever its lease says. */
  isGone(owner: Owner, incarnation: string): boolean {
    return owner.id === this.env.owner.id ? !this.turns.has(incarnation) : this.env.host.isDead(owner)
  }

  hasLiveOwner({ state, header }: RunLog): boolean {
    if (state.owner === undefined) return false
    if (state.owner.id === this.env.owner.id) return this.turns.has(state.turnId ?? "")
    return (header.leaseUntil ?? 0) > this.env.now() && !this.env.host.isDead(state.owner)
  }

  /** Marks a turn as ours from before its first event can be seen until it has let go. */
  private holding<A, E>(incarnation: string, turnId: string, effect: Effect.Effect<A, E>): Effect.Effect<A, E> {
    const count = (by: number) =>
      Effect.sync(() => {
        for (const key of [incarnation, turnId]) {
          const total = (this.turns.get(key) ?? 0) + by
          if (total === 0) this.turns.delete(key)
          else this.turns.set(key, total)
        }
      })
    return Effect.acquireUseRelease(
      count(1),
      () => effect,
      () => count(-1)
    )
  }

  private run(log: RunLog, turnId: string, program: Program | undefined, origin: Origin, options: DriveOptions) {
    const { drain, force = false } = options
    const afterCrash = origin === "takeover"
    const { env } = this
    const { created, steps, epoch } = log.state
    const turn = () =>
      runTurn(env, log, program, { turnId, family: this.familyOf(this, drain), afterCrash, deep: force, drain })
    if (created.parent === undefined) return turn()
    const checks = Effect.all([
      steps.size === 0 ? removeIfOrphan(env, log) : Effect.void,
      // One that its parent creates and starts was never in the queue.
      steps.size === 0 && origin !== "creation" ? cancelIfOvertaken(env, log) : Effect.void,
      epoch > 1 ? terminateIfPassedOver(env, log) : Effect.void
    ])
    return Effect.flatMap(
      Effect.onInterrupt(checks, () => releaseTurn(env, log, turnId)),
      turn
    )
  }

  /** Creates a run and, given its program, runs its first turn. Yields `false` beside the log of a run that had the id. */
  create(
    created: Creation,
    program: Program | undefined,
    options: DriveOptions
  ): Effect.Effect<readonly [RunLog, boolean], ResumeError> {
    const { env } = this
    const isOurs = (log: RunLog) => log.state.created.nonce === created.nonce
    if (program === undefined) {
      return Effect.map(RunLog.create(env, placeEvents([created], 0, 0)), (log) => [log, isOurs(log)])
    }
    const turnId = env.host.uuid()
    const { events, patch } = startTurn(turnId, env.owner, false, created.at, env.leaseMs)
    const letGo = Effect.flatMap(RunLog.load(env, created.runId), (log) =>
      isOurs(log) ? releaseTurn(env, log, turnId) : Effect.void
    )
    const first = RunLog.create(env, placeEvents([created, ...events], 0, 0), patch).pipe(
      Effect.onInterrupt(() => atMost(env.host, RELEASE_TIMEOUT_MS, Effect.ignore(letGo))),
      Effect.tap((log) =>
        isOurs(log)
          ? Effect.catchIf(this.run(log, turnId, program, "creation", options), isForAnother, (error) =>
              Effect.logWarning("Left to a worker", String(error))
            )
          : Effect.void
      ),
      Effect.map((log) => [log, isOurs(log)] as const)
    )
    return this.holding(created.nonce, turnId, first)
  }

  /** Starts a turn on the state as it is now, after the events `before`. Yields `false` if the log has moved on. */
  private take(log: RunLog, program: Program | undefined, before: Change, options: DriveOptions) {
    const { env } = this
    const { position, owner } = log.state
    const turnId = env.host.uuid()
    // A turn of our own that could not record its release did not crash.
    const takeover = owner !== undefined && owner.id !== env.owner.id
    const start = log.transact((state) =>
      state.position === position
        ? concat(before, startTurn(turnId, env.owner, takeover, env.now(), env.leaseMs))
        : undefined
    )
    const whole = start.pipe(
      Effect.onInterrupt(() => releaseTurn(env, log, turnId)),
      Effect.tap((started) =>
        started ? this.run(log, turnId, program, takeover ? "takeover" : "queue", options) : Effect.void
      )
    )
    return this.holding(log.header.incarnation, turnId, whole)
  }

  private patch(log: RunLog, patch: HeaderPatch) {
    const { position } = log.state
    return log.transact((state) => (state.position === position ? { events: [], patch } : undefined))
  }

  /** A cancel offers its run to any worker. One that finds that code is needed, and lacks it, hands the run on. */
  private programFor(log: RunLog): Effect.Effect<Program | undefined, ResumeError> {
    const { state } = log
    if (!needsCode(state)) return Effect.succeed(undefined)
    const route = currentRoute(state)
    return Effect.tapError(this.catalog.programFor(state), (error) =>
      log.header.route === route || !isForAnother(error)
        ? Effect.void
        : this.patch(log, { route, dueAt: this.env.now() })
    )
  }

  /** Until the run has no live owner. */
  waitForChange(log: RunLog): Effect.Effect<void, LogError> {
    return Effect.scoped(
      Effect.gen(this, function* () {
        const { store, host, pollMs } = this.env
        const changed = Effect.unsafeMakeLatch()
        let isStale = false
        yield* store.watch(log.header.streamId, () => ((isStale = true), changed.unsafeOpen()))
        yield* log.refresh()
        while (this.hasLiveOwner(log)) {
          // An owner's death and the end of its lease change nothing in the store, so they take a timer.
          const cancelTimer = host.after(pollMs, () => changed.unsafeOpen())
          yield* Effect.ensuring(changed.whenOpen(changed.close), Effect.sync(cancelTimer))
          if (!isStale && this.hasLiveOwner(log)) continue
          isStale = false
          yield* Effect.catchTag(log.refresh(), "StoreUnavailable", () => Effect.sync(() => (isStale = true)))
        }
      })
    )
  }

  /** On return the log has the run's state as it is to be answered with. */
  drive(log: RunLog, options: DriveOptions): Effect.Effect<void, ResumeError> {
    return Effect.gen(this, function* () {
      const { env } = this
      const { state } = log
      /** A pause after this position satisfies the caller. */
      let askedAt = options.force ? undefined : 0
      while (state.ending === undefined) {
        if (this.hasLiveOwner(log)) {
          if (askedAt === undefined) {
            const request = { _tag: "ResumeRequested", id: env.host.uuid(), at: env.now() } as const
            askedAt = (yield* post(env, addressIn(log), request, { wakeAt: request.at })) ?? 0
          }
          if (!options.wait) return
          yield* this.waitForChange(log)
          if (state.status === "paused" && state.pausedPosition > askedAt) return
          continue
        }
        if (askedAt !== undefined && state.held && !options.unhold) return
        if (askedAt !== undefined && !state.held && !isDue(state, env.now())) {
          // A claim may have moved the time, and would come round again for nothing.
          const due = dueAt(state) ?? null
          if (log.header.dueAt === due || (yield* this.patch(log, { dueAt: due }))) return
          continue
        }
        if (options.drain?.draining) return
        const { position, turn } = state
        const program = yield* this.programFor(log)
        if (state.position !== position || !(yield* this.take(log, program, { events: [] }, options))) continue
        if (state.turn === turn + 1 && state.status !== "running") return
        askedAt = 0
      }
    })
  }

  /** Follows a turn of ours that another owner has replaced, so that both report the log's outcome. */
  follow(log: RunLog, options: DriveOptions): Effect.Effect<void, ResumeError> {
    return log.state.status === "running" ? this.drive(log, { ...options, force: false }) : Effect.void
  }

  /** Starts an epoch and its first turn in one append. Yields `false` if the log has moved on. */
  reopen(log: RunLog, reopening: Reopening, options: DriveOptions): Effect.Effect<boolean, ResumeError | StepNotFound> {
    return Effect.gen(this, function* () {
      const { runId } = log.state.created
      if (this.hasLiveOwner(log)) {
        const message = `Cannot ${reopening.cause} run ${JSON.stringify(runId)}: it is running. Let it pause or end first`
        return yield* new RunRefused({ runId, reason: "owned", message })
      }
      const change = reopen(log.state, reopening, this.env.now())
      if (Either.isLeft(change)) return yield* Effect.fail(change.left)
      const program = yield* this.catalog.programFor(log.state)
      if (!(yield* this.take(log, program, change.right, options))) return false
      yield* this.follow(log, options)
      return true
    })
  }
}
