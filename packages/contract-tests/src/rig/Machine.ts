/** Simulated processes that share one store and one clock, and can be killed as SIGKILL would. */
import { EventStore, type EventStoreService, Host, type HostService } from "@runfold/core"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { Link } from "./Link.ts"
import type { VirtualClock } from "./VirtualClock.ts"

export interface Process<A> {
  readonly context: Context.Context<A>
  readonly link: Link
  /** Closes its layer, as a clean shutdown does. */
  readonly stop: Effect.Effect<void>
  /** It writes nothing more, and other processes can prove that it is dead. */
  readonly kill: Effect.Effect<void>
}

export class Machine {
  private readonly links: Array<Link> = []
  private readonly real = Host.defaultValue()

  constructor(
    readonly clock: VirtualClock,
    private readonly uuid?: () => string
  ) {}

  private hostOf(link: Link): HostService {
    const pid = this.links.push(link)
    return {
      uuid: this.uuid ?? this.real.uuid,
      // A dead process has nothing to wait for, so that closing its layer takes no time.
      after: (ms, callback) => this.real.after(link.isCut ? 0 : ms, callback),
      process: () => ({ host: "simulated", pid }),
      isDead: (owner) => this.links[owner.pid - 1]?.isCut === true
    }
  }

  /** Cuts every link, so that nothing is left waiting for a stalled one. */
  readonly powerOff = Effect.sync(() => this.links.forEach((link) => link.cut()))

  /** Builds the layer anew as one more process, which is killed when the scope closes. */
  start<A, E>(
    store: EventStoreService,
    layer: Layer.Layer<A, E, EventStore>
  ): Effect.Effect<Process<A>, E, Scope.Scope> {
    const { clock } = this
    const hostOf = (link: Link) => this.hostOf(link)
    return Effect.gen(function* () {
      const link = new Link(store)
      const scope = yield* Scope.make()
      const stop = Scope.close(scope, Exit.void)
      const kill = Effect.zipRight(
        Effect.sync(() => link.cut()),
        stop
      )
      yield* Effect.addFinalizer(() => kill)
      const context = yield* Layer.buildWithScope(layer, scope).pipe(
        Effect.provideService(EventStore, link.store),
        Effect.provideService(Host, hostOf(link)),
        Effect.withClock(clock)
      )
      return { context, link, stop, kill }
    })
  }
}
