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
import * as Runtime from "effect/Runtime"
import * as Supervisor from "effect/Supervisor"
import * as Tracer from "effect/Tracer"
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
    this.parents.set(fiber, Option.getOrUndefined(parent))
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

const refsFor = (attempt: AnyFiber, site: FiberRefs.FiberRefs, fibers: BodyFibers): FiberRefs.FiberRefs => {
  const { ordinary } = fibers.frame.calls
  const services = FiberRefs.getOrDefault(ordinary, DefaultServices.currentServices)
  const supervisor = FiberRefs.getOrDefault(ordinary, FiberRef.currentSupervisor)
  let refs = site
  const set = <A>(fiberRef: FiberRef.FiberRef<A>, update: (atSite: A) => NoInfer<A>) => {
    refs = FiberRefs.updateAs(refs, {
      fiberId: attempt.id(),
      fiberRef,
      value: update(FiberRefs.getOrDefault(site, fiberRef))
    })
  }
  set(currentFrame, () => fibers.frame)
  set(FiberRef.currentScheduler, () => FiberRefs.getOrDefault(ordinary, FiberRef.currentScheduler))
  set(FiberRef.currentSupervisor, () => (supervisor === Supervisor.none ? fibers : supervisor.zip(fibers)))
  set(DefaultServices.currentServices, (atSite) =>
    Context.merge(atSite, Context.pick(Clock.Clock, Random.Random)(services))
  )
  set(FiberRef.currentLogAnnotations, (atSite) =>
    HashMap.union(atSite, attempt.getFiberRef(FiberRef.currentLogAnnotations))
  )
  return refs
}

/** On a fiber of its own, so that an interruption can also release nested calls that ignore it. */
export const runBody = <A, E>(
  site: FiberRefs.FiberRefs,
  fibers: BodyFibers,
  body: Effect.Effect<A, E>
): Effect.Effect<Exit.Exit<A, E>> =>
  Effect.withFiberRuntime((attempt) =>
    Effect.async((resume) => {
      const atSite = FiberRefs.getOrDefault(site, FiberRef.currentContext)
      const runtime = Runtime.make({
        context: attempt.currentSpan ? Context.add(atSite, Tracer.ParentSpan, attempt.currentSpan) : atSite,
        fiberRefs: refsFor(attempt, site, fibers),
        runtimeFlags: Runtime.defaultRuntimeFlags
      })
      const fiber = Runtime.runFork(runtime, body)
      fiber.addObserver((exit) => {
        fibers.frame.close(undefined)
        resume(Effect.succeed(exit))
      })
      return Effect.suspend(() => {
        fibers.frame.close(fiber)
        return Effect.asVoid(fiber.await)
      })
    })
  )
