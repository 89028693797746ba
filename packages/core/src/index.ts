export * from "./Errors.ts"
export { checkName, defaultLimits, type Limits } from "./Limits.ts"

export { dueAt, endingError, idempotencyKey } from "./log/Derived.ts"
export type { EventOf, Owner, Pin, RunEvent, RunFailure, StepFailure, StepKind, StepRef, Wait } from "./log/Event.ts"
export type { EndedStatus, RunState, RunStatus, StepResult, StepState, StepStatus } from "./log/RunState.ts"
export { type SerializedError, serializeError } from "./log/SerializedError.ts"
export * as StepId from "./log/StepId.ts"
export * as Value from "./log/Value.ts"
export type { Json } from "./log/Value.ts"

export * from "./store/EventStore.ts"
export * as Headers from "./store/Headers.ts"
export { withHints } from "./store/Hints.ts"
export { observeStore } from "./store/Observed.ts"
export { fromPromiseStore, type PromiseStore } from "./store/PromiseStore.ts"

export * from "./definitions/Definitions.ts"
export * from "./runner/Journal.ts"
export {
  lazyRunnerLayer,
  type Outcome,
  type Program,
  type Runner,
  runnerLayer,
  type RunnerOf
} from "./runner/Runner.ts"

export * from "./ports/Results.ts"
export * from "./ports/RunControl.ts"
export * from "./ports/RunQuery.ts"
export * from "./ports/WorkflowEngine.ts"

export * as Signal from "./authoring/Signal.ts"
export * as Step from "./authoring/Step.ts"
export * from "./authoring/StepErrors.ts"
export * as Workflow from "./authoring/Workflow.ts"

export { turnOf } from "./engine/Engine.ts"
export * as InProcessWorkflowEngine from "./engine/InProcessWorkflowEngine.ts"
export { RunQueue, type RunQueueService } from "./worker/RunQueue.ts"
export * as Worker from "./worker/Worker.ts"

export * from "./replay/Replay.ts"
export { describeDivergence, type Divergence } from "./runner/Playback.ts"
export { fold, type Folding, folding } from "./log/Fold.ts"
export { storedDefinitions } from "./definitions/StoredDefinitions.ts"
export { Host, type HostService } from "./Host.ts"
