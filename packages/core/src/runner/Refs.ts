/** Starts fibers on prepared refs. A step gets a fiber of its own, and Effect's usual way copies every ref several times. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as FiberRef from "effect/FiberRef"
import * as FiberRefs from "effect/FiberRefs"
import * as Runtime from "effect/Runtime"

export type RefValues = ReadonlyArray<readonly [FiberRef.FiberRef<any>, unknown]>

/** What any number of fibers can start with: `refs` as a fork would get them, but for `values`. */
export const forkedRefs = (refs: FiberRefs.FiberRefs, values: RefValues = []): FiberRefs.FiberRefs => {
  const fiberId = FiberId.unsafeMake()
  return withValues(FiberRefs.forkAs(refs, fiberId), fiberId, values)
}

const withValues = (refs: FiberRefs.FiberRefs, fiberId: FiberId.Runtime, values: RefValues): FiberRefs.FiberRefs => {
  if (values.length === 0) return refs
  const locals: FiberRefs.FiberRefs["locals"] = new Map()
  // Unlike the constructor's iteration, this makes no array for each entry.
  refs.locals.forEach((stack, ref) => locals.set(ref, stack))
  for (const [ref, value] of values) locals.set(ref, [[fiberId, value]])
  return FiberRefs.unsafeMake(locals)
}

/** `refs` are from `forkedRefs`, or those of a fiber that nothing has interrupted. The fiber runs at once, and has no parent. */
export const startFiber = <A, E>(
  refs: FiberRefs.FiberRefs,
  effect: Effect.Effect<A, E>,
  values: RefValues = []
): Fiber.RuntimeFiber<A, E> =>
  Runtime.runFork(Runtime.defaultRuntime, effect, { updateRefs: (_, fiberId) => withValues(refs, fiberId, values) })

/** Interrupts the fiber and waits for it. Effect would schedule a task even for one that has ended. */
export const stopFiber = (fiber: Fiber.RuntimeFiber<unknown, unknown> | undefined): Effect.Effect<unknown> =>
  fiber?.unsafePoll() === null ? Fiber.interrupt(fiber) : Effect.void
