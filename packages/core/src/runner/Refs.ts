import type * as FiberId from "effect/FiberId"
import type * as FiberRef from "effect/FiberRef"
import * as FiberRefs from "effect/FiberRefs"

/** Sets several refs for the top fiber of a step or a turn, with one copy rather than one each. */
export const withValues = (
  refs: FiberRefs.FiberRefs,
  fiberId: FiberId.Runtime,
  values: ReadonlyArray<readonly [FiberRef.FiberRef<any>, unknown]>
): FiberRefs.FiberRefs => {
  const locals = new Map(refs.locals)
  for (const [ref, value] of values) locals.set(ref, [[fiberId, value]])
  return FiberRefs.unsafeMake(locals)
}
