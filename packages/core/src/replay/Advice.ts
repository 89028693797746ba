/** What to do about code that does not follow a run's history. */
import type { Divergence } from "../kernel/log/Divergence.ts"

const OR_KEEP = "Or leave this run on its version, and keep that version for it."

const IN_CODE: Partial<Record<Divergence["cause"], string>> = {
  added:
    'Take the new step only if `patched("a name")` is true, which it is not for a run that is already past that point. If the step was renamed, restore its name.',
  removed:
    'Keep the step for runs that have recorded it: skip it only if `patched("a name")` is true. If it was moved, restore its place.',
  kind: 'Give the changed step a new name, and choose between the two with `patched("a name")`.',
  value: "Make the step's schema accept the recorded result too, with an optional field or a union."
}

/** A graph has no patches. */
const IN_A_GRAPH: typeof IN_CODE = {
  added: "Let no node that the run has reached depend on a new one. If the node was renamed, restore its id.",
  removed: "Keep every node that the run has reached, under its id.",
  kind: "Keep the kind of every node that the run has reached."
}

export const withAdvice = (divergence: Divergence, runner: string): Divergence => {
  const advice = (runner === "graph" ? IN_A_GRAPH : IN_CODE)[divergence.cause]
  return advice === undefined ? divergence : { ...divergence, advice: `${advice} ${OR_KEEP}` }
}
