/** The change that pins an open run to other code. */
import { type Change, concat } from "../log/Change.ts"
import { dueAt } from "../log/Derived.ts"
import type { Pin } from "../log/Event.ts"
import { currentRoute } from "../log/Index.ts"
import type { RunState } from "../log/RunState.ts"
import { release } from "./Ownership.ts"

export const isPinnedTo = ({ created }: RunState, { version, runner, hash }: Pin): boolean =>
  created.version === version && created.runner === runner && created.hash === hash

/**
 * For a run with no live owner. One whose lease has run out may only be stalled, so the change ends its turn: it would
 * otherwise go on with the old code. `wake` is the id of a wake-up, for code that has something to do before any wait ends.
 */
export const upgrade = (state: RunState, pin: Pin, wake: string | undefined, now: number): Change => {
  const upgraded: RunState = { ...state, created: { ...state.created, ...pin }, format: 2 }
  const events: Change["events"] = isPinnedTo(state, pin) ? [] : [{ _tag: "RunUpgraded", ...pin, at: now }]
  if (state.status === "running") return concat(release(upgraded, now), { events })
  const route = currentRoute(upgraded)
  if (state.held) return { events, patch: { route } }
  if (wake !== undefined && state.status === "paused") {
    return { events: [...events, { _tag: "ResumeRequested", id: wake, at: now }], patch: { route, wakeAt: now } }
  }
  // A worker of the old version may have claimed the run just now, or put it off.
  const wakeAt = dueAt(state)
  return { events, patch: wakeAt === undefined ? { route } : { route, wakeAt } }
}
