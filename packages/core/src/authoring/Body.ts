/** Runs a step's body: with the services of the place that called it, and the ordinary clock, random and scheduler. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import * as FiberRefs from "effect/FiberRefs"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Supervisor from "effect/Supervisor"
import * as Tracer from "effect/Tracer"
import { withValues } from "../runner/Refs.ts"
import { currentFrame, type Frame } from "./Frame.ts"

type AnyFiber = Fiber.RuntimeFiber<any, any>

/** Effect offers these only through messages to the fiber, and the journal asks synchronously. */
interface FiberInternals {
  /** Also while a message, such as an interruption, waits for it. */
  readonly _running: boolean
  readonly _asyncBlockingOn: FiberId.FiberId | null
  readonly _children: ReadonlySet<AnyFiber> | null
}

const internals = (fiber: AnyFiber) => fiber as unknown as FiberInternals
const awaitedBy = (fiber: AnyFiber): Array<number> => [
  ...FiberId.ids(internals(fiber)._asyncBlockingOn ?? FiberId.none)
]

/** Follows a body's fibers, to tell when nested steps are all that holds it. In doubt it is busy, which only delays a pause. */
export class BodyFibers extends Supervisor.AbstractSupervisor<void> {
  readonly value = Effect.void
  private readonly parents = new Map<AnyFiber, AnyFiber | undefined>()

  constructor(readonly frame: Frame) {
    super()
  }

  override onStart<A, E, R>(
    _: Context.Context<R>,
    __: Effect.Effect<A, E, R>,
    parent: Option.Option<AnyFiber>,
    fiber: AnyFiber
  ): void {
    this.follow(fiber, Option.getOrUndefined(parent))
  }

  follow(fiber: AnyFiber, parent: AnyFiber | undefined): void {
    this.parents.set(fiber, parent)
  }

  override onEnd(_: unknown, fiber: AnyFiber): void {
    this.parents.delete(fiber)
    this.onSuspend()
  }

  override onSuspend(): void {
    if (this.frame.isWaiting) this.frame.calls.journal.wake()
  }

  get isHeld(): boolean {
    if (!this.frame.isWaiting) return false
    const parked = this.frame.parkedFibers
    const live = new Set([...this.parents.keys()].map((fiber) => fiber.id().id))
    const joinsOwn = (fiber: AnyFiber) => awaitedBy(fiber).length > 0 && awaitedBy(fiber).every((id) => live.has(id))
    // A concurrent `Effect.all` joins one unscoped fiber, which in turn waits for the ones forked beside it.
    const gathers = (fiber: AnyFiber, parent: AnyFiber | undefined) =>
      parent !== undefined &&
      internals(fiber)._asyncBlockingOn !== null &&
      !internals(parent)._children?.has(fiber) &&
      awaitedBy(parent).join() === String(fiber.id().id) &&
      [...this.parents].some(([other, its]) => its === parent && other !== fiber)
    return [...this.parents].every(
      ([fiber, parent]) =>
        !internals(fiber)._running && (parked.has(fiber) || joinsOwn(fiber) || gathers(fiber, parent))
    )
  }
}

const ordinaryServices = new WeakMap<object, Context.Context<DefaultServices.DefaultServices>>()

const refsFor = (attempt: AnyFiber, site: FiberRefs.FiberRefs, fibers: BodyFibers): FiberRefs.FiberRefs => {
  const { currentSpan, currentSupervisor: supervisor } = attempt
  const context = FiberRefs.getOrDefault(site, FiberRef.currentContext)
  const atSite = FiberRefs.getOrDefault(site, DefaultServices.currentServices)
  const services =
    ordinaryServices.get(atSite) ??
    Context.merge(atSite, Context.pick(Clock.Clock, Random.Random)(attempt.currentDefaultServices))
  ordinaryServices.set(atSite, services)
  const annotations = FiberRefs.getOrDefault(site, FiberRef.currentLogAnnotations)
  const own = attempt.getFiberRef(FiberRef.currentLogAnnotations)
  return withValues(site, attempt.id(), [
    [currentFrame, fibers.frame],
    [FiberRef.currentContext, currentSpan ? Context.add(context, Tracer.ParentSpan, currentSpan) : context],
    [FiberRef.currentScheduler, attempt.currentScheduler],
    [FiberRef.currentSupervisor, supervisor === Supervisor.none ? fibers : supervisor.zip(fibers)],
    [DefaultServices.currentServices, services],
    [
      FiberRef.currentLogAnnotations,
      annotations === fibers.frame.calls.annotations ? own : HashMap.union(annotations, own)
    ]
  ])
}

/** Takes over the attempt's fiber, whose refs are not put back. */
export const runBody = <A, E, B>(
  site: FiberRefs.FiberRefs,
  fibers: BodyFibers,
  body: () => Effect.Effect<A, E>,
  conclude: (exit: Exit.Exit<A, E>) => B
): Effect.Effect<B> =>
  Effect.withFiberRuntime((attempt) => {
    fibers.follow(attempt, undefined)
    const run = Effect.flatMap(
      Effect.updateFiberRefs(() => refsFor(attempt, site, fibers)),
      body
    )
    return Effect.map(Effect.exit(run), (exit) => {
      fibers.frame.close(undefined)
      return conclude(exit)
    })
  })
