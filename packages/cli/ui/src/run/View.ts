import type { Run } from "../../../src/inspector/Protocol.ts"
import { adjust } from "../lib/route.ts"
import type { DialogSpec } from "../parts/Dialog.tsx"

/** What the parts of a run's page share. */
export interface View {
  readonly run: Run
  /** The chosen event's position; none while the page follows the latest. */
  readonly at: number | undefined
  /** The chosen step, and the descendant that it is in if it is not the run's own. */
  readonly step: string | undefined
  readonly inRun: string | undefined
  readonly route: URLSearchParams
  readonly openDialog: (spec: DialogSpec) => void
}

export const selectStep = (step: string | undefined, inRun?: string): void => adjust({ step, in: inRun })

/** Reaching the latest event follows the run again. */
export const moveTo = (run: Run, position: number): void =>
  adjust({ at: position >= run.latest ? undefined : Math.max(1, position) })

export const positionOf = ({ at, run }: View): number => Math.min(at ?? Infinity, run.latest)

/** Actions apply to the run as it is now, so they are offered only beside its present state. */
export const isPresent = ({ run }: View): boolean => run.event.position === run.latest

export const isOpen = ({ status }: Run): boolean => status === "pending" || status === "running" || status === "paused"

/** A run that a live process is executing needs no resume. */
export const canResume = (run: Run): boolean =>
  run.status === "running"
    ? run.ownerTrouble !== undefined
    : isOpen(run) || (run.status === "failed" && !run.compensated)
