/**
 * Operations are numbered in the order of their calls, and a retry can change that order: a call from a `catch` is not
 * made once the step succeeds, and the next call would take its number and its recorded result. So an operation that is
 * called after a failure in its scope records a fingerprint of its arguments, and a call with others skips that number.
 */
import type { Json, RunState } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { fingerprint } from "../code/Protocol.ts"

const recordedIn = (meta: Json | undefined): string | undefined =>
  Predicate.hasProperty(meta, "args") && typeof meta.args === "string" ? meta.args : undefined

export class OperationFingerprints {
  /** The operations that have a fingerprint, by the step whose body called them. */
  private readonly stepIds = new Map<string | undefined, Set<string>>()

  constructor(private readonly run: RunState) {
    for (const { ref } of run.steps.values()) if (recordedIn(ref.meta)) this.add(ref.parent, ref.stepId)
  }

  private add(parent: string | undefined, stepId: string): void {
    this.stepIds.set(parent, (this.stepIds.get(parent) ?? new Set()).add(stepId))
  }

  /** The `meta` for an operation that is called after a failure. */
  mark(parent: string | undefined, stepId: string, args: Json): Json {
    this.add(parent, stepId)
    return { args: fingerprint(args) }
  }

  /**
   * The fingerprints that calls in one scope have to match. At the top of the workflow, replay must reach every recorded
   * step, so none may be skipped there unless it followed a result that was since retried (`RunState.loose`).
   */
  of(parent: string | undefined): Array<[stepId: string, fingerprint: string]> {
    const { steps, loose } = this.run
    return [...(this.stepIds.get(parent) ?? [])].flatMap((stepId) => {
      const step = steps.get(stepId)
      const recorded = recordedIn(step?.ref.meta)
      if (step === undefined || recorded === undefined) return []
      const inDoubt =
        parent !== undefined || (loose && loose.from < step.firstPosition && step.firstPosition < loose.to)
      return inDoubt ? [[stepId, recorded]] : []
    })
  }
}
