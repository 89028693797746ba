/** The first place where code does not follow a run's history. */
export interface Divergence {
  /** `added` is a new step where the log holds another: it was put before recorded steps, or is one of them renamed. */
  readonly cause: "added" | "removed" | "kind" | "value" | "outcome"
  readonly position: number
  readonly stepId?: string
  /** What the log holds. */
  readonly recorded: string
  /** What the code did. */
  readonly attempted: string
  readonly advice: string
}

export const describeDivergence = (runId: string, { position, recorded, attempted, advice }: Divergence): string =>
  `Run ${JSON.stringify(runId)} diverges at position ${position}: the log holds ${recorded}, but the code ${attempted}. ${advice}`
