/**
 * A run's side of its quotas, as its log tells it. Once the log has a permit, the run sees to its return: its owner does,
 * or the next owner, or whoever tidies up after its end. None of that needs the run's code.
 */
import type { Accumulator } from "../log/Accumulator.ts"
import type { EventOf } from "../log/Event.ts"
import type { RunState } from "../log/RunState.ts"
import type { QueuePlace } from "./Ledger.ts"
import { isRate, type QuotaLimit } from "./Limit.ts"

export interface Permit {
  readonly ticket: string
  readonly quota: QuotaLimit
  /** Absent when it is for the run itself. */
  readonly forStep: string | undefined
  /** Otherwise the run has withdrawn the request, or its owner was lost before recording it. */
  readonly isWanted: boolean
  readonly isGranted: boolean
  /** Where it was queued, if it was. */
  readonly place?: QueuePlace | undefined
  /** An earlier turn may have used or returned it, so it can only be returned. */
  readonly isVoid: boolean
}

/** The run's code may not go on before it has its quotas. A run that is stopping needs none. */
export const awaitsAdmission = ({ created, isAdmitted, cancel, compensation }: RunState): boolean =>
  created.quotas !== undefined && !isAdmitted && !cancel && !compensation

export const waitsForPermit = ({ permits }: RunState): boolean =>
  [...permits.values()].some(({ isWanted, isGranted }) => isWanted && !isGranted)

/** The attempts that have steps open inside them. Those go on whoever owns the run, and so does the attempt. */
export const enclosingAttempts = ({ steps, openSteps }: RunState): Set<string> => {
  const found = new Set<string>()
  for (const stepId of openSteps) {
    const parent = steps.get(steps.get(stepId)?.ref.parent ?? "")
    if (parent?.status === "running" || parent?.wait?.kind === "nested") found.add(parent.ref.stepId)
  }
  return found
}

export const evolvePermit = (
  { permits }: Accumulator,
  event: EventOf<"PermitRequested" | "PermitGranted" | "PermitWithdrawn" | "PermitReturned">
): void => {
  const { ticket } = event
  const known = permits.get(ticket)
  switch (event._tag) {
    case "PermitRequested": {
      // The grant may have reached the log first.
      const { quota, forStep, place } = event
      const isGranted = place === undefined || known !== undefined
      return void permits.set(ticket, { ticket, quota, forStep, place, isWanted: true, isGranted, isVoid: false })
    }
    case "PermitGranted": {
      const { quota, forStep, direct = false } = event
      const stray = { ticket, quota, forStep, isWanted: false, isVoid: direct }
      return void permits.set(ticket, { ...(known ?? stray), isGranted: true })
    }
    case "PermitWithdrawn":
      return void (known?.isGranted ? permits.set(ticket, { ...known, isWanted: false }) : permits.delete(ticket))
    case "PermitReturned":
      return void permits.delete(ticket)
  }
}

/**
 * For a turn that has ended with no pause. Tickets that still wait keep their place, unless the run is blocked and could
 * not use them. Only a turn that was `released` has recorded whether it had used the rates of the run itself.
 */
export const voidAttemptPermits = (state: Accumulator, how: "released" | "lost" | "blocked"): void => {
  if (state.permits.size === 0) return
  const enclosing = enclosingAttempts(state)
  for (const permit of state.permits.values()) {
    const { ticket, quota, forStep, isWanted, isGranted } = permit
    const isForRun = forStep === undefined
    const isKept = isRate(quota)
      ? isForRun && how === "released" && !state.isAdmitted
      : isForRun || enclosing.has(forStep)
    const waitsOn = !isGranted && how !== "blocked"
    if (!waitsOn && !(isWanted && isKept)) state.permits.set(ticket, { ...permit, isVoid: true })
  }
}

/** For a new epoch: what the run held went back at its end, and it has to be admitted again. */
export const voidAllPermits = (state: Accumulator): void => {
  for (const permit of state.permits.values()) state.permits.set(permit.ticket, { ...permit, isVoid: true })
  state.isAdmitted = false
}

/** For a fork or an import: the tickets so far are the original's. */
export const disownPermits = (state: Accumulator): void => {
  state.permits.clear()
  state.isAdmitted = false
}

type Carried = EventOf<"RunContinued">["permits"]

/** What a run keeps from one generation to the next. */
export const permitsToCarry = ({ permits, created }: RunState): Carried =>
  created.quotas &&
  [...permits.values()].flatMap(({ ticket, quota, forStep, isWanted, isVoid }) =>
    forStep === undefined && isWanted && !isVoid && !isRate(quota) ? { ticket, quota } : []
  )

export const carriedPermits = (carried: Carried): Pick<Accumulator, "permits" | "isAdmitted"> => {
  const held = { forStep: undefined, isWanted: true, isGranted: true, isVoid: false }
  return {
    permits: new Map(carried?.map((permit) => [permit.ticket, { ...permit, ...held }])),
    isAdmitted: carried !== undefined
  }
}
