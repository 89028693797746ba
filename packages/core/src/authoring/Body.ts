/** Runs a step's body: with the services of the place that called it, and the ordinary clock, random and scheduler. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import * as FiberRefs from "effect/FiberRefs"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Supervisor from "effect/Supervisor"
import type { FiberSetup } from "../runner/Journal.ts"
import { forkedRefs } from "../runner/Refs.ts"
import { type Calls, currentFrame, type Frame } from "./Frame.ts"

const { getOrDefault } = FiberRefs

type AnyFiber = Fiber.RuntimeFiber<any, any>

/** Effect offers these only through messages to the fiber, and the journal asks synchronously. */
interface FiberInternals {
  /** Also while a message, such as an interruption, waits for it. */
  readonly _running: boolean
  readonly _asyncBlockingOn: FiberId.FiberId | null
  readonly _children: ReadonlySet<AnyFiber> | null
  readonly _fiberRefs: FiberRefs.FiberRefs
}

const internals = (fiber: AnyFiber) => fiber as unknown as FiberInternals

/** `getFiberRefs` gives a new copy each time, which nothing could be cached by. */
export const refsOf = (fiber: AnyFiber): FiberRefs.FiberRefs => internals(fiber)._fiberRefs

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

const refsFor = (site: FiberRefs.FiberRefs, calls: Calls): FiberRefs.FiberRefs => {
  if (calls.latest?.site === site) return calls.latest.refs
  const { ordinary } = calls
  const services = Context.pick(Clock.Clock, Random.Random)(getOrDefault(ordinary, DefaultServices.currentServices))
  const refs = forkedRefs(site, [
    [FiberRef.currentScheduler, getOrDefault(ordinary, FiberRef.currentScheduler)],
    [DefaultServices.currentServices, Context.merge(getOrDefault(site, DefaultServices.currentServices), services)]
  ])
  calls.latest = { site, refs }
  return refs
}

export const setupFor = (site: FiberRefs.FiberRefs, fibers: BodyFibers): ReturnType<FiberSetup> => {
  const { calls } = fibers.frame
  const supervisor = getOrDefault(calls.ordinary, FiberRef.currentSupervisor)
  return {
    refs: refsFor(site, calls),
    values: [
      [currentFrame, fibers.frame],
      [FiberRef.currentSupervisor, supervisor === Supervisor.none ? fibers : supervisor.zip(fibers)]
    ]
  }
}

/** On a fiber that was started with `setupFor`. */
export const runBody = <A, E, B>(
  body: () => Effect.Effect<A, E>,
  conclude: (exit: Exit.Exit<A, E>, frame: Frame) => B
): Effect.Effect<B> =>
  Effect.withFiberRuntime((fiber) => {
    const frame = fiber.getFiberRef(currentFrame) as Frame
    const end = (exit: Exit.Exit<A, E>) => {
      frame.close(undefined)
      return Exit.succeed(conclude(exit, frame))
    }
    return Effect.matchCauseEffect(Effect.suspend(body), {
      onSuccess: (value) => end(Exit.succeed(value)),
      onFailure: (cause) => end(Exit.failCause(cause))
    })
  })
