/** The decisions that change who owns a run or whether it is open, as pure functions from its state to an append. */
import * as Either from "effect/Either"
import { RunRefused, StepNotFound } from "../Errors.ts"
import type { HeaderPatch } from "../log/Stream.ts"
import { earliestDue, isBeingPurged, openSteps } from "../log/Derived.ts"
import type { EventBody, Owner, StepFailure } from "../log/Event.ts"
import { endedStatus } from "../log/Fold.ts"
import { codelessRoute, currentRoute, headerOf, leavesWork, routeOf } from "../log/Index.ts"
import type { Ending, RunState } from "../log/RunState.ts"
import * as StepId from "../log/StepId.ts"

/** An event with its time. The log gives it a position and a turn. */
export type Draft = EventBody & { readonly at: number }

export type EndingBody = Extract<EventBody, { readonly _tag: Ending["_tag"] }>

/** Events and the header patch that goes with them, to be appended as one. */
export interface Change {
  readonly events: ReadonlyArray<Draft>
  readonly patch?: HeaderPatch | undefined
}

export const concat = (first: Change, second: Change): Change => ({
  events: [...first.events, ...second.events],
  patch: Object.assign({}, first.patch, second.patch)
})

const UNOWNED = { leaseUntil: null, owner: null } as const

/** The process that ends a run also cleans up after it. Workers wait this long before they offer to. */
const CLEAN_UP_GRACE_MS = 1000

/** A running run stays due, so that it is claimed as soon as its lease expires. */
export const startTurn = (id: string, owner: Owner, takeover: boolean, now: number, leaseMs: number): Change => ({
  events: [{ _tag: "TurnStarted", id, at: now, owner, takeover }],
  patch: { status: "running", held: false, dueAt: now, leaseUntil: now + leaseMs, owner: JSON.stringify(owner) }
})

export const release = (state: RunState, now: number): Change => ({
  events: [{ _tag: "TurnReleased", at: now }],
  patch: { status: "pending", route: currentRoute(state), dueAt: now, ...UNOWNED }
})

/** `last` are events to go before the pause, which may open or close waits. */
export const pause = (state: RunState, last: ReadonlyArray<Draft>, now: number): Change => {
  const waits = new Map(openSteps(state).map((step) => [step.ref.stepId, step.wait]))
  for (const event of last) {
    if (event._tag === "StepWaiting") waits.set(event.stepId, event.wait)
    else if ("stepId" in event) waits.delete(event.stepId)
  }
  return {
    events: [...last, { _tag: "RunPaused", at: now }],
    patch: { status: "paused", route: currentRoute(state), dueAt: earliestDue(waits.values()) ?? null, ...UNOWNED }
  }
}

export const end = (
  header: { readonly parent: unknown; readonly route: string },
  ending: EndingBody,
  now: number
): Change => {
  const status = endedStatus(ending)
  const dueAt = leavesWork(header.parent !== null, status) ? now + CLEAN_UP_GRACE_MS : null
  return {
    events: [{ ...ending, at: now }],
    patch: { status, open: false, held: false, route: codelessRoute(header.route), dueAt, ...UNOWNED }
  }
}

/** The delay before the attempt after `attempt`, or `undefined` if the step has failed for good. */
export const retryDelay = (
  policy:
    | {
        attempts: number
        delayMs: number
        factor: number
        maxDelayMs?: number | undefined
        retryTimeouts?: boolean | undefined
      }
    | undefined,
  attempt: number,
  failure: StepFailure & { readonly final?: boolean },
  atMostOnce: boolean
): number | undefined => {
  if (policy === undefined || attempt >= policy.attempts || failure.final) return undefined
  if (atMostOnce && failure.reason !== "error") return undefined
  if (failure.reason === "timeout" && policy.retryTimeouts === false) return undefined
  return Math.min(policy.delayMs && policy.delayMs * policy.factor ** (attempt - 1), policy.maxDelayMs ?? Infinity)
}

/** The last time that a `Date` holds. */
const END_OF_TIME = 8.64e15

/** A whole number that every store can index, however long the wait. */
export const deadline = (now: number, ms: number): number => Math.min(Math.ceil(now + ms), END_OF_TIME)

/** The steps themselves and those inside them. */
export const withNested = (state: RunState, stepIds: ReadonlyArray<string>): Array<string> => {
  const chosen = new Set(stepIds)
  const isChosen = (stepId: string): boolean =>
    chosen.has(stepId) || (stepId.includes("/") && isChosen(stepId.slice(0, stepId.lastIndexOf("/"))))
  return [...state.steps.keys()].filter(isChosen)
}

export type Reopening = { readonly cause: "resume" | "restart" } | { readonly cause: "evict"; readonly stepId: string }

export const canRetry = (state: RunState): boolean => state.ending?._tag === "RunFailed" && !state.compensation

/** A failed run can be continued, so it can be terminated too: in an epoch of its own, since each ends once. */
export const terminateFailed = (state: RunState, id: string, reason: string | undefined, now: number): Change =>
  concat(
    { events: [{ _tag: "RunReopened", at: now, cause: "terminate", retry: [], forget: [] }] },
    end(headerOf({ ...state, format: 2 }), { _tag: "RunTerminated", id, reason }, now)
  )

const evicted = (state: RunState, stepId: string): Either.Either<Array<string>, StepNotFound> => {
  const target = state.steps.get(stepId)
  if (target === undefined) return Either.left(new StepNotFound({ runId: state.created.runId, stepId }))
  const goes = ([id, step]: readonly [string, { readonly lastPosition: number }]) =>
    step.lastPosition >= target.lastPosition || StepId.isInside(id, stepId) || StepId.isInside(stepId, id)
  return Either.right([...state.steps].filter(goes).map(([id]) => id))
}

export const reopen = (
  state: RunState,
  reopening: Reopening,
  now: number
): Either.Either<Change, RunRefused | StepNotFound> => {
  const { runId } = state.created
  const { cause } = reopening
  const refuse = (reason: RunRefused["reason"], why: string) =>
    Either.left(new RunRefused({ runId, reason, message: `Cannot ${cause} run ${JSON.stringify(runId)}: ${why}` }))
  if (isBeingPurged(state)) return refuse("purging", "it is being purged")
  if (state.status === "terminated") return refuse("terminated", "it was terminated")
  if (!state.ending && (state.cancel || state.compensation))
    return refuse("cancelling", "it is stopping; let it end first")
  if (state.compensation && cause !== "restart")
    return refuse("compensated", "its steps were compensated; restart it instead")
  const forgotten =
    reopening.cause === "evict"
      ? evicted(state, reopening.stepId)
      : Either.right(cause === "restart" ? [...state.steps.keys()] : [])
  const retry = cause === "resume" && state.ending?._tag === "RunFailed" ? state.ending.blame : []
  return Either.map(forgotten, (forget) => ({
    events: [{ _tag: "RunReopened", at: now, cause, retry, forget }],
    patch: { status: "pending", open: true, held: false, route: routeOf(state), dueAt: now, ...UNOWNED }
  }))
}
