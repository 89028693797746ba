export {
  DefinitionChanged,
  InvalidDefinition,
  InvalidInput,
  LimitExceeded,
  RunEnded,
  RunIdConflict,
  RunnerUnavailable,
  RunNotFound,
  RunRefused,
  RunStopped,
  SecretKeyMissing,
  StepNotFound,
  UnstorableValue,
  type ValueError,
  WorkflowNotFound
} from "./Errors.ts"
export type { SecretKey } from "./SecretKeys.ts"
export { Host, type HostService } from "./Host.ts"
export { defaultLimits, type Limits } from "./Limits.ts"

export type { EventOf, Owner, Pin, RunEvent, RunFailure, StepFailure, StepKind, StepRef, Wait } from "./log/Event.ts"
export { fold } from "./log/Fold.ts"
export type { EndedStatus, RunState, RunStatus, StepResult, StepState, StepStatus } from "./log/RunState.ts"
export { type SerializedError, serializeError } from "./log/SerializedError.ts"
export * as StepId from "./log/StepId.ts"
export * as Value from "./log/Value.ts"
export type { Codec as ValueCodec, Json } from "./log/Value.ts"

export * from "./store/EventStore.ts"
export * as Headers from "./store/Headers.ts"
export { withHints } from "./store/Hints.ts"
export { fromPromiseStore, type PromiseStore } from "./store/PromiseStore.ts"

export * from "./definitions/Definitions.ts"
export * from "./runner/Journal.ts"
export { type Outcome, type Program, type PurgedRun, type Runner, runnerLayer, type RunnerOf } from "./runner/Runner.ts"

export * from "./ports/Results.ts"
export * from "./ports/RunControl.ts"
export * from "./ports/RunQuery.ts"
export * from "./ports/WorkflowEngine.ts"

export * as Signal from "./authoring/Signal.ts"
export * as Step from "./authoring/Step.ts"
export * from "./authoring/StepErrors.ts"
export * as Workflow from "./authoring/Workflow.ts"

export * as InProcessWorkflowEngine from "./engine/InProcessWorkflowEngine.ts"
export { RunQueue } from "./worker/RunQueue.ts"
export * as Worker from "./worker/Worker.ts"

export * from "./replay/Replay.ts"
export { describeDivergence, type Divergence } from "./runner/Playback.ts"
