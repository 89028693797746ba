/** What a rule works with: engines as simulated processes over one store, in virtual time. */
import {
  Deployments,
  type EventStoreService,
  RunControl,
  type RunEvent,
  RunQuery,
  type RunStatus,
  type RunView,
  Schedules,
  WorkflowEngine
} from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import assert from "node:assert/strict"
import type { YieldWrap } from "effect/Utils"
import { Machine, type Process } from "../rig/Machine.ts"
import { VirtualClock } from "../rig/VirtualClock.ts"
import { openSource } from "../store/Subject.ts"
import { type Rule, SetUpFailure } from "../Suite.ts"
import { Activity, ROUND_MS } from "./Activity.ts"
import { type EngineLayer, type EnginePorts, type EngineSettings, type EngineUnderTest, inProcess } from "./Subject.ts"

export const START = Date.UTC(2030, 0, 1)
export const LEASE_MS = 30_000

/** Several polls of every engine. */
const SETTLED_ROUNDS = 12
/** Longer than any backoff that a rule provokes. */
const STUCK_ROUNDS = 200

export interface NodeOptions extends Partial<
  Pick<EngineSettings, "workflows" | "previous" | "limits" | "memoryBudget" | "secretKeys" | "warmRuns" | "worker">
> {
  /** Provided to the engine's layer. */
  readonly provide?: Layer.Layer<never>
  /** Comes between the engine and the store. */
  readonly through?: (store: EventStoreService) => EventStoreService
}

export interface Node extends Omit<Process<EnginePorts>, "context"> {
  readonly engine: WorkflowEngine["Type"]
  readonly control: RunControl["Type"]
  readonly query: RunQuery["Type"]
  readonly schedules: Schedules["Type"]
  readonly deployments: Deployments["Type"]
  readonly history: (runId: string) => Effect.Effect<ReadonlyArray<RunEvent>, unknown>
  readonly status: (runId: string) => Effect.Effect<RunStatus, unknown>
  /** Waits for the status, and fails at once if the run ends otherwise. */
  readonly reaches: (runId: string, status: RunStatus) => Effect.Effect<RunView, unknown>
}

const OPEN: ReadonlyArray<RunStatus> = ["pending", "running", "paused"]

export class Cluster {
  readonly activity: Activity
  readonly clock = new VirtualClock(START)
  readonly machine = new Machine(this.clock)
  private awaited = "an answer"
  private starting = 0

  constructor(
    store: EventStoreService,
    private readonly engine: EngineLayer
  ) {
    // The store keeps real time, whatever clock its caller has.
    const live = Effect.withClock(Clock.make())
    const { watch, watchDue } = store
    this.activity = new Activity({
      ...(watch && { watch: (streamId, onChange) => live(watch.call(store, streamId, onChange)) }),
      ...(watchDue && { watchDue: (onDue) => live(watchDue.call(store, onDue)) }),
      append: (request) => live(store.append(request)),
      read: (streamId, options) => live(store.read(streamId, options)),
      list: (filter) => live(store.list(filter)),
      claim: (request) => live(store.claim(request)),
      remove: (stream) => live(store.remove(stream))
    })
  }

  start(options: NodeOptions = {}): Effect.Effect<Node, SetUpFailure, Scope.Scope> {
    return Effect.suspend(() => {
      this.starting++
      return this.build(options)
    }).pipe(
      Effect.catchAllCause((cause) => Effect.fail(new SetUpFailure(Cause.squash(cause)))),
      Effect.ensuring(Effect.sync(() => this.starting--))
    )
  }

  private build({
    provide,
    through = (store) => store,
    ...given
  }: NodeOptions): Effect.Effect<Node, unknown, Scope.Scope> {
    const layer = this.engine({
      workflows: [],
      previous: [],
      limits: {},
      secretKeys: [],
      worker: false,
      leaseDuration: LEASE_MS,
      pollInterval: 2 * ROUND_MS,
      ...given
    })
    const started = this.machine.start(through(this.activity.store), Layer.provide(layer, provide ?? Layer.empty))
    return Effect.map(started, ({ context, ...process }) => {
      const query = Context.get(context, RunQuery)
      return {
        ...process,
        query,
        engine: Context.get(context, WorkflowEngine),
        control: Context.get(context, RunControl),
        schedules: Context.get(context, Schedules),
        deployments: Context.get(context, Deployments),
        history: (runId) => Effect.map(Stream.runCollect(query.history(runId)), (events) => [...events]),
        status: (runId) => Effect.map(query.get(runId), (run) => run.status),
        reaches: (runId, status) =>
          this.until(`run ${runId} to be ${status}`, query.get(runId), (run) => {
            if (!OPEN.includes(run.status))
              assert.equal(run.status, status, `${runId} is ${run.status}: ${run.error?.message}`)
            return run.status === status
          })
      }
    })
  }

  skip(duration: Duration.DurationInput): Effect.Effect<void> {
    return Effect.sync(() => this.clock.moveTo(this.clock.now + Duration.toMillis(duration)))
  }

  /** Looks again and again until it sees what it waits for. */
  until<A, E, R>(what: string, look: Effect.Effect<A, E, R>, isDone: (seen: A) => boolean): Effect.Effect<A, E, R> {
    return Effect.gen(this, function* () {
      this.awaited = what
      this.activity.isPolled = true
      let seen = yield* look
      while (!isDone(seen)) seen = yield* Effect.delay(look, ROUND_MS)
      this.activity.isPolled = false
      this.awaited = `an answer, after ${what}`
      return seen
    })
  }

  when(what: string, holds: () => boolean): Effect.Effect<void> {
    return this.until(what, Effect.void, holds)
  }

  /** Waits until the engines have done all that they are going to do. For showing that something does not happen. */
  get settled(): Effect.Effect<void> {
    return this.activity.quietFor(SETTLED_ROUNDS)
  }

  get stuck(): Effect.Effect<never, SetUpFailure> {
    return Effect.flatMap(this.activity.quietFor(STUCK_ROUNDS), () =>
      this.starting > 0
        ? Effect.fail(new SetUpFailure(new Error("An engine's layer is still being built")))
        : assert.fail(`The engines have stopped writing, and the rule still waits for ${this.awaited}`)
    )
  }
}

export const clusterOf = ({
  store,
  engine = inProcess
}: EngineUnderTest): Effect.Effect<Cluster, unknown, Scope.Scope> =>
  Effect.map(openSource(store), (opened) => new Cluster(opened, engine))

type Script = Generator<YieldWrap<Effect.Effect<unknown, unknown, Scope.Scope>>, void, never>

export const rule = (name: string, script: (cluster: Cluster) => Script): Rule<Cluster> => ({
  name,
  check: (cluster) =>
    Effect.gen(() => script(cluster)).pipe(
      Effect.ensuring(cluster.machine.powerOff),
      // A call that a broken engine never lets go of must not keep the verdict back.
      Effect.disconnect,
      Effect.raceFirst(cluster.stuck),
      Logger.withMinimumLogLevel(LogLevel.None)
    )
})
