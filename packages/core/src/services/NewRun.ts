/** The first event of a run. */
import type * as Effect from "effect/Effect"
import { sealWhole } from "../authoring/StoredInput.ts"
import type { InvalidInput, ValueError } from "../kernel/Errors.ts"
import type { Draft } from "../kernel/log/Change.ts"
import { rootOf } from "../kernel/log/Derived.ts"
import { type Labels, RULES } from "../kernel/log/Event.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type * as Value from "../kernel/log/Value.ts"
import type { Program } from "../runtime/Runner.ts"
import { traceOfNewRun } from "../runtime/TraceContext.ts"
import type { Enclosing, NewChild } from "../kernel/turn/Protocol.ts"
import type { Env } from "../Env.ts"
import type { Code } from "./Catalog.ts"

export type Creation = Extract<Draft, { readonly _tag: "RunCreated" }>

export interface PlannedRun extends NewChild {
  /** Absent when this process lacks the code. */
  readonly program?: Program | undefined
  readonly labels?: Labels | undefined
}

export const encodeInput = (
  { program, secretInput }: Omit<Code, "pin">,
  input: unknown,
  values: Value.Codec
): Effect.Effect<Value.Json, InvalidInput | ValueError> =>
  program?.encodeInput?.(input, values) ?? values.encode(secretInput ? sealWhole(input) : input)

/** How far below its root a run is. */
export const depthOf = (state: RunState): number => state.created.parent?.depth ?? 0

export const creation = (
  env: Env,
  runId: string,
  { pin, input, program, labels }: PlannedRun,
  parent?: { readonly state: RunState; readonly stepId: string; readonly enclosing?: Enclosing }
): Creation => ({
  _tag: "RunCreated",
  at: env.now(),
  runId,
  ...pin,
  input,
  labels,
  // One UUID has only 122 random bits.
  seed: env.host.uuid() + env.host.uuid(),
  nonce: env.host.uuid(),
  parent: parent && {
    runId: parent.state.created.runId,
    stepId: parent.stepId,
    nonce: parent.state.created.nonce,
    rootRunId: rootOf(parent.state),
    depth: depthOf(parent.state) + 1,
    quotas: parent.enclosing
  },
  trace: traceOfNewRun(runId, pin.workflow),
  transcriptPath: program?.transcriptPath?.(runId),
  // A tree follows one set of rules, so its open runs end as they would have, and whoever reads a parent reads its child.
  rules: parent ? parent.state.created.rules : RULES,
  priority: parent?.state.created.priority
})
