/** Runs a step's body: with the services of the place that called it, and the ordinary clock, random and scheduler. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Supervisor from "effect/Supervisor"
import type { FiberSetup } from "../runtime/Journal.ts"
import { forkedRefs, refValue } from "../runtime/Refs.ts"
import { type Calls, currentFrame, type Frame } from "./Frame.ts"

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
  private started = false
  /** The body's own fiber, until it ends. Kept through the commit, all that it holds would outlive the young heap. */
  private root: AnyFiber | undefined
  /** The others, each with its parent. */
  private forks: Map<AnyFiber, AnyFiber | undefined> | undefined

  constructor(readonly frame: Frame) {
    super()
  }

  override onStart<A, E, R>(
    _: Context.Context<R>,
    __: Effect.Effect<A, E, R>,
    parent: Option.Option<AnyFiber>,
    fiber: AnyFiber
  ): void {
    if (this.started) (this.forks ??= new Map()).set(fiber, Option.getOrUndefined(parent))
    else this.root = fiber
    this.started = true
  }

  override onEnd(_: unknown, fiber: AnyFiber): void {
    if (fiber === this.root) this.root = undefined
    else this.forks?.delete(fiber)
    this.onSuspend()
  }

  override onSuspend(): void {
    if (this.frame.isWaiting) this.frame.calls.journal.wake()
  }

  get isHeld(): boolean {
    if (!this.frame.isWaiting) return false
    const parents = new Map(this.forks)
    if (this.root) parents.set(this.root, undefined)
    const live = new Set([...parents.keys()].map((fiber) => fiber.id().id))
    const joinsOwn = (fiber: AnyFiber) => awaitedBy(fiber).length > 0 && awaitedBy(fiber).every((id) => live.has(id))
    // A concurrent `Effect.all` joins one unscoped fiber, which in turn waits for the ones forked beside it.
    const gathers = (fiber: AnyFiber, parent: AnyFiber | undefined) =>
      parent !== undefined &&
      internals(fiber)._asyncBlockingOn !== null &&
      !internals(parent)._children?.has(fiber) &&
      awaitedBy(parent).join() === String(fiber.id().id) &&
      [...parents].some(([other, its]) => its === parent && other !== fiber)
    return [...parents].every(
      ([fiber, parent]) =>
        !internals(fiber)._running && (this.frame.holds(fiber) || joinsOwn(fiber) || gathers(fiber, parent))
    )
  }
}

/** `getFiberRefs` gives a new copy each time, but the entry of a ref that has not changed keeps its identity. */
const sameRefs = (a: FiberRefs.FiberRefs, b: FiberRefs.FiberRefs): boolean => {
  let same = a.locals.size === b.locals.size
  a.locals.forEach((entry, ref) => (same &&= b.locals.get(ref) === entry))
  return same
}

const refsFor = (site: FiberRefs.FiberRefs, calls: Calls): FiberRefs.FiberRefs => {
  if (calls.latest && sameRefs(calls.latest.site, site)) return calls.latest.refs
  const { ordinary } = calls
  const services = Context.pick(Clock.Clock, Random.Random)(refValue(ordinary, DefaultServices.currentServices))
  const refs = forkedRefs(site, [
    [FiberRef.currentScheduler, refValue(ordinary, FiberRef.currentScheduler)],
    [DefaultServices.currentServices, Context.merge(refValue(site, DefaultServices.currentServices), services)]
  ])
  calls.latest = { site, refs }
  return refs
}

export const setupFor = (site: FiberRefs.FiberRefs, fibers: BodyFibers): ReturnType<FiberSetup> => {
  const { calls } = fibers.frame
  const supervisor = refValue(calls.ordinary, FiberRef.currentSupervisor)
  return {
    refs: refsFor(site, calls),
    values: [
      [currentFrame, fibers.frame],
      [FiberRef.currentSupervisor, supervisor === Supervisor.none ? fibers : supervisor.zip(fibers)]
    ]
  }
}
