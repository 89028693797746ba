/** What `RunControl.upgrade` takes and answers. */
import type { Divergence } from "../../kernel/log/Divergence.ts"
import type { RunCriteria } from "./Results.ts"

/** A version belongs to one workflow, so the filter names it. With no `status` it selects the open runs. */
export type UpgradeFilter = RunCriteria & { readonly workflow: string }

export interface UpgradeOptions {
  /** This process needs its code. */
  readonly version: string
  /** Passes over the runs that are on any other version. */
  readonly from?: string | undefined
  /** Checks every run, and changes none. */
  readonly dryRun?: boolean | undefined
  /** Called once for each selected run. */
  readonly onProgress?: ((progress: UpgradeProgress) => void) | undefined
}

export interface UpgradeRefusal {
  readonly runId: string
  readonly reason: "diverges" | "input" | "compensation" | "repeats" | "child" | "busy" | "ended" | "unreadable"
  /** What is in the way. */
  readonly message: string
  /** What to do about it. */
  readonly advice: string
  /** With the reason `diverges`. */
  readonly divergence?: Divergence
}

export interface UpgradeProgress {
  readonly runId: string
  readonly finished: number
  readonly total: number
  /** `current` is a run that was on the version already, and `passed` one that `from` leaves out. */
  readonly outcome: "upgraded" | "current" | "passed" | "refused"
  readonly refusal?: UpgradeRefusal
}

export interface UpgradeReport {
  /** The runs that are now on the version, or in a dry run would be. Oldest first. */
  readonly upgraded: ReadonlyArray<string>
  /** These stay as they were. */
  readonly refused: ReadonlyArray<UpgradeRefusal>
}
