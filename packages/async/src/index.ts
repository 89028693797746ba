export type {
  BulkAction,
  BulkOptions,
  BulkResult,
  FeedItem,
  PendingOperation,
  PromiseStore,
  RunCriteria,
  RunEvent,
  RunFilter,
  RunPage,
  RunStatus,
  RunSummary,
  RunView,
  ScheduleView,
  SerializedError,
  StepView,
  TreeEvent
} from "@runfold/core"
export type {
  Channel,
  ChildOptions,
  Duration,
  RaceWinner,
  RetryOptions,
  SignalOptions,
  SpawnOptions,
  StartOptions,
  TimedSignal
} from "@runfold/step"
export type { RunAnswer } from "./client/Answers.ts"
export { createRunfold } from "./client/CreateRunfold.ts"
export type * from "./client/Options.ts"
export type * from "./client/Runfold.ts"
export * from "./Define.ts"
export { isSecret, reveal, type Secret, secret } from "./Secret.ts"
export type { StandardSchema } from "./StandardSchema.ts"
export type * from "./Types.ts"
