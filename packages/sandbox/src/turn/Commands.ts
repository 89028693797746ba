/** What to tell a VM, as functions of the run's log. */
import { type RunState, type StepResult, type StepState, type Value } from "@runfold/core"
import { idempotencyKey } from "@runfold/core/internal"
import * as Predicate from "effect/Predicate"
import { createHash } from "node:crypto"
import type { Command } from "../guest/Protocol.ts"

import type { Detours } from "./Detours.ts"

export type CommandOf<Tag extends Command["_tag"]> = Extract<Command, { readonly _tag: Tag }>

const seedOf = (...parts: ReadonlyArray<string | number>): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32)

export const start = (
  { created, firstTurn }: RunState,
  detours: Detours,
  { maxValueBytes, maxValueDepth }: Value.ValueLimits
): Command => ({
  _tag: "Start",
  // A restart has another first turn, and so other numbers. A fork has the same.
  origin: {
    now: firstTurn?.at ?? created.at,
    seed: seedOf(created.seed, firstTurn?.position ?? 0),
    detours: detours.of(undefined)
  },
  limits: { maxValueBytes, maxValueDepth },
  instance: { instanceId: created.runId, workflow: created.workflow, version: created.version },
  input: created.input
})

/** `since` is when the attempt was first entered, so a body that is entered again sees the same time and numbers. */
export const enter = (
  run: RunState,
  detours: Detours,
  stepId: string,
  scope: number,
  since: number
): CommandOf<"Enter"> => {
  const attempt = (run.steps.get(stepId)?.failedAttempts ?? 0) + 1
  return {
    _tag: "Enter",
    scope,
    origin: {
      now: since,
      seed: seedOf(run.created.seed, stepId, run.generations.get(stepId) ?? 0, attempt, since),
      detours: detours.of(stepId)
    },
    info: { instanceId: run.created.runId, stepId, attempt, idempotencyKey: idempotencyKey(run, stepId) }
  }
}

export const settle = (run: RunState, stepId: string, result: StepResult, at: number): Command => {
  if (result._tag === "Completed") {
    return { _tag: "Resolve", stepId, at, value: result.output, signalled: result.signalPosition !== undefined }
  }
  // Other errors were made by the engine or by another kind of workflow, and their stacks name the host's files.
  const isOwn = result.reason === "error" && run.steps.get(stepId)?.ref.kind === "step"
  const { stack: _stack, ...unplaced } = result.error
  return { _tag: "Reject", stepId, at, error: isOwn ? result.error : unplaced }
}

/** When the attempt of a `step.do` began, if an earlier turn left it unfinished. */
export const unfinishedSince = (step: StepState | undefined): number | undefined => {
  if (step === undefined || step.result || step.status === "pending" || step.wait?.kind === "retry") return undefined
  const { meta } = step.ref
  return Predicate.hasProperty(meta, "since") && typeof meta.since === "number" ? meta.since : undefined
}

/**
 * The results that replay is expected to deliver, and the unfinished bodies that it is to enter again, as they first
 * happened. Entering a body at its old place keeps the order of its own results and those that it awaits from outside.
 */
export const timeline = (run: RunState, withBodies: boolean): Array<StepState> => {
  const entered = new Set<string>()
  const steps = [...run.steps.values()].filter((step) => {
    const { stepId, parent } = step.ref
    if (parent !== undefined && !entered.has(parent)) return false
    if (withBodies && unfinishedSince(step) !== undefined) entered.add(stepId)
    return step.result !== undefined || entered.has(stepId)
  })
  const place = (step: StepState) => (step.result ? step.lastPosition : step.firstPosition)
  return steps.sort((a, b) => place(a) - place(b))
}
