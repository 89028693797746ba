/** Takes runs as far as this process can: it decides whether a turn may start, starts it, and waits for other owners. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Tracer from "effect/Tracer"
import type { Env } from "../Env.ts"
import { atMost, realSleep } from "../Host.ts"
import { RunRefused, type StepNotFound } from "../kernel/Errors.ts"
import { type Change, concat, placeEvents } from "../kernel/log/Change.ts"
import { dueAt, needsCode } from "../kernel/log/Derived.ts"
import type { Owner } from "../kernel/log/Event.ts"
import { currentRoute } from "../kernel/log/Index.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { stayBlocked } from "../kernel/run/Blocking.ts"
import {
  isDue,
  isSuspect,
  leaseFor,
  ownsTurn,
  release,
  RELEASE_TIMEOUT_MS,
  startTurn,
  type Succession
} from "../kernel/run/Ownership.ts"
import { reopen, type Reopening } from "../kernel/run/Reopening.ts"
import type { TurnEnd } from "../kernel/turn/Protocol.ts"
import { countBlocking } from "../runtime/Metrics.ts"
import type { Program } from "../runtime/Runner.ts"
import { asTurn, countEnding } from "../runtime/Telemetry.ts"
import { type ChildRuns, type Drain, runTurn } from "../runtime/TurnLoop.ts"
import type { HeaderPatch } from "../store/EventStore.ts"
import { addressIn, post } from "../store/Notices.ts"
import { type LogError, RunLog } from "../store/RunLog.ts"
import { cancelIfOvertaken, removeIfOrphan, terminateIfPassedOver } from "./Cascades.ts"
import { type Catalog, isForAnother } from "./Catalog.ts"
import type { Creation } from "./NewRun.ts"
import type { ReadError } from "./ports/RunQuery.ts"
import type { CodeError, ResumeError } from "./ports/WorkflowEngine.ts"
import { withTimeout } from "./Timeouts.ts"
import type { WarmRuns } from "./WarmRuns.ts"

export interface DriveOptions {
  /** Wants a turn that looks at the run after this call, whether or not the run is due. */
  readonly force?: boolean
  /** A held run counts as due. */
  readonly unhold?: boolean
  /** Waits for a live owner's turn, rather than leaving the run to it. */
  readonly wait?: boolean
  readonly drain?: Drain | undefined
  /** It comes after a turn of the caller's own. */
  readonly follows?: boolean
}

const isNewGeneration = (state: RunState): boolean => state.generation > 1 && state.firstTurn === undefined

export class Ownership {
  /** How many fibers here are starting or running a turn, by its id and by its stream's incarnation. */
  private readonly turns = new Map<string, number>()
  /** The one run here that may be what killed its last owners. It is cleared by recording a step. */
  private suspect: RunState | undefined

  constructor(
    private readonly env: Env,
    private readonly catalog: Catalog,
    private readonly warm: WarmRuns,
    private readonly childRunsOf: (
      parent: RunState,
      span: Tracer.AnySpan | undefined,
      drain: Drain | undefined
    ) => ChildRuns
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

  /** For an interruption between a turn's start and its machine. */
  private release(log: RunLog, turnId: string): Effect.Effect<void> {
    const letGo = log.transact((state) => (ownsTurn(state, turnId) ? release(state, this.env.now()) : undefined))
    return atMost(this.env.host, RELEASE_TIMEOUT_MS, Effect.ignore(letGo))
  }

  private run(
    log: RunLog,
    turnId: string,
    program: Program | undefined,
    how: Succession | "new",
    options: DriveOptions
  ) {
    const { env, warm } = this
    const { state } = log
    const { drain, force: deep = false } = options
    const afterTakeover = how === "death" || how === "expiry"
    const leaseMs = leaseFor(state.expiries, env.leaseMs)
    const settings = {
      turnId,
      limits: env.limits,
      leaseMs,
      keyIds: env.values.keyIds,
      afterTakeover,
      deep,
      onlyQueues: how === "new" && !program
    }
    const turn = Effect.withFiberRuntime<TurnEnd, ResumeError>(({ currentSpan }) => {
      const children = this.childRunsOf(state, currentSpan, drain)
      return runTurn({
        env,
        log,
        program,
        settings,
        drain,
        children,
        takeParked: () => warm.unpark(log, program),
        park: warm.parking(log)
      })
    })
    const timed = withTimeout(env, log, turn, () => this.release(log, turnId))
    const whole = Effect.flatMap(asTurn(timed, state, afterTakeover), ({ endedRun, unreadable, blockage }) => {
      env.quotas.giveBackVoid(state)
      if (blockage && state.blocked) countBlocking(state.created.workflow)
      if (endedRun) countEnding(state.status, state.created.workflow)
      return unreadable ? Effect.fail(unreadable) : Effect.void
    })
    if (state.created.parent === undefined) return whole
    const isUnstarted = state.steps.size === 0 && state.generation === 1
    const checks = Effect.all([
      isUnstarted ? removeIfOrphan(env, log) : Effect.void,
      // One that its parent creates and starts was never in the queue.
      state.steps.size === 0 && how !== "new" ? cancelIfOvertaken(env, log) : Effect.void,
      state.epoch > 1 ? terminateIfPassedOver(env, log) : Effect.void
    ])
    return Effect.zipRight(
      Effect.onInterrupt(checks, () => this.release(log, turnId)),
      whole
    )
  }

  /** A turn that needs no ownership, since it appends nothing and starts nothing. */
  replay(log: RunLog, program: Program): Effect.Effect<TurnEnd, CodeError | ReadError> {
    const { env } = this
    const { limits, leaseMs, values } = env
    const settings = { turnId: undefined, limits, leaseMs, keyIds: values.keyIds, afterTakeover: false, deep: false }
    return Effect.catchTag(runTurn({ env, log, program, settings }), "RunRefused", Effect.die)
  }

  /** Creates a run and, given its program, runs its first turn. Yields `false` beside the log of a run that had the id. */
  create(
    created: Creation,
    program: Program | undefined,
    options: DriveOptions
  ): Effect.Effect<readonly [RunLog, boolean], ResumeError> {
    const { env } = this
    const isOurs = (log: RunLog) => log.state.created.nonce === created.nonce
    // A run with quotas gets its place in their queues at once, so that those are in the order of submitting.
    if (program === undefined && (created.quotas === undefined || created.startAt !== undefined)) {
      return Effect.map(RunLog.create(env, placeEvents([created], 0, 0)), (log) => [log, isOurs(log)])
    }
    const turnId = env.host.uuid()
    const { events, patch } = startTurn(turnId, env.owner, "vacant", created.at, env.leaseMs)
    const letGo = Effect.flatMap(RunLog.load(env, created.runId), (log) =>
      isOurs(log) ? this.release(log, turnId) : Effect.void
    )
    const first = RunLog.create(env, placeEvents([created, ...events], 0, 0), patch).pipe(
      Effect.onInterrupt(() => atMost(env.host, RELEASE_TIMEOUT_MS, Effect.ignore(letGo))),
      Effect.tap((log) =>
        isOurs(log)
          ? Effect.catchIf(this.run(log, turnId, program, "new", options), isForAnother, (error) =>
              Effect.logWarning("Left to a worker", String(error))
            )
          : Effect.void
      ),
      Effect.map((log) => [log, isOurs(log)] as const)
    )
    return this.holding(created.nonce, turnId, first)
  }

  /** A turn of our own that could not record its release did not crash. */
  private successionOf({ owner }: RunState): Succession {
    if (owner === undefined || owner.id === this.env.owner.id) return "vacant"
    return this.env.host.isDead(owner) ? "death" : "expiry"
  }

  /** Starts a turn on the state as it is now, after the events `before`. Yields `false` if the log has moved on. */
  private take(log: RunLog, program: Program | undefined, before: Change, options: DriveOptions) {
    const { env } = this
    const { position, expiries } = log.state
    const turnId = env.host.uuid()
    const succession = this.successionOf(log.state)
    const leaseMs = leaseFor(expiries + (succession === "expiry" ? 1 : 0), env.leaseMs)
    const start = log.transact((state) =>
      state.position === position
        ? concat(before, startTurn(turnId, env.owner, succession, env.now(), leaseMs))
        : undefined
    )
    const whole = start.pipe(
      Effect.onInterrupt(() => this.release(log, turnId)),
      Effect.tap((started) => (started ? this.run(log, turnId, program, succession, options) : Effect.void))
    )
    return this.holding(log.header.incarnation, turnId, whole)
  }

  /**
   * A crash counts against every run of its process. So a worker executes one suspect at a time, and only the run that
   * keeps killing its owner reaches `maxTakeovers`. Yields nothing for a suspect that has to wait.
   */
  private alone<A, E>(
    { state }: RunLog,
    { drain }: DriveOptions,
    turn: Effect.Effect<A, E>
  ): Effect.Effect<A | undefined, E> {
    if (drain === undefined || !needsCode(state) || !isSuspect(state, this.successionOf(state))) return turn
    if (this.suspect && this.suspect.takeovers > 0) return Effect.succeed(undefined)
    this.suspect = state
    return Effect.ensuring(
      turn,
      Effect.sync(() => this.suspect === state && (this.suspect = undefined))
    )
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
    return Effect.tapError(this.catalog.programFor(log), (error) =>
      log.header.route === route || !isForAnother(error)
        ? Effect.void
        : this.patch(log, { route, dueAt: this.env.now() })
    )
  }

  /** A blocked run is first tried by a dry replay, so that code which does not fit adds nothing to its log. */
  private staysBlocked(log: RunLog, program: Program): Effect.Effect<boolean, ResumeError> {
    return Effect.gen(this, function* () {
      const { position, created } = log.state
      const { blockage } = yield* this.replay(log, program)
      if (blockage === undefined) return false
      this.env.quotas.giveBackVoid(log.state)
      yield* Effect.annotateLogs(Effect.logWarning(`The run is still blocked. ${blockage.message}`), {
        runId: created.runId,
        workflow: created.workflow
      })
      yield* log.transact((state) =>
        state.position === position ? stayBlocked(state, blockage, this.env.now()) : undefined
      )
      return true
    })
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
      /** A pause after this position satisfies the caller. It is absent while a forced turn is still to be had or asked for. */
      let askedAt = options.force ? undefined : 0
      let hasContinued = isNewGeneration(state) && options.follows === true
      while (state.ending === undefined) {
        if (this.hasLiveOwner(log)) {
          if (askedAt === undefined) {
            const request = { _tag: "ResumeRequested", id: env.host.uuid(), at: env.now() } as const
            askedAt = (yield* post(env, addressIn(log), request, { wakeAt: request.at })) ?? 0
          }
          if (!options.wait) return
          yield* this.waitForChange(log)
          if (state.status === "paused" && (state.blocked?.position ?? state.pausedPosition) > askedAt) return
          continue
        }
        if (askedAt !== undefined && state.held && !options.unhold) return
        if (askedAt !== undefined && !state.held && !state.blocked && !isDue(state, env.now())) {
          // A claim may have moved the time, and would come round again for nothing.
          const due = dueAt(state) ?? null
          if (log.header.dueAt === due || (yield* this.patch(log, { dueAt: due }))) return
          continue
        }
        if (options.drain?.draining) return
        const { position, turn, generation } = state
        const found = yield* Effect.either(this.programFor(log))
        // The version that the run has continued on may be another worker's.
        if (found._tag === "Left" && hasContinued && isForAnother(found.left)) return
        const program = yield* found
        if (state.position !== position) continue
        if (state.blocked && program && (yield* this.staysBlocked(log, program))) return
        const hasStarted = yield* this.alone(log, options, this.take(log, program, { events: [] }, options))
        if (hasStarted === undefined) return
        if (!hasStarted) continue
        hasContinued = state.generation > generation
        if (state.turn === turn + 1 && state.status !== "running" && !hasContinued) return
        // With a store that answers synchronously, a run that only continues would starve the process.
        if (hasContinued) yield* realSleep(env.host, 0)
        askedAt = 0
      }
    })
  }

  /** Follows a turn of ours into the next generation, or into the hands of another owner, so that both report the log's outcome. */
  follow(log: RunLog, options: DriveOptions): Effect.Effect<void, ResumeError> {
    const goesOn = log.state.status === "running" || isNewGeneration(log.state)
    return goesOn ? this.drive(log, { ...options, force: false, follows: true }) : Effect.void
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
      const program = yield* this.catalog.programFor(log)
      if (!(yield* this.take(log, program, change.right, options))) return false
      yield* this.follow(log, options)
      return true
    })
  }
}
