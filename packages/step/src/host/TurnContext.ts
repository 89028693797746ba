/**
 * This folder carries the calls of `step` to a turn's journal. A runner gives it a `TurnContext`: the way to the
 * workflow's code, and all that depends on where that code runs.
 */
import type { AttemptResult, ChildRequest, Journal, Quota, SerializedError, SignalRequest } from "@runfold/core"
import type * as Either from "effect/Either"
import type { CallSite, MessageOf } from "../code/Messages.ts"
import type { Command } from "../code/Protocol.ts"
import type { OperationFingerprints } from "./OperationFingerprints.ts"
import type { GivenQuota } from "./StepOptions.ts"

/** Keeps signal waits in the journal. */
export interface Waits {
  /** `since` is when the attempt that called it began. */
  readonly open: (request: SignalRequest, since: number) => void
  /** The code has the wait's result, or its scope is over. */
  readonly close: (stepId: string) => void
  /** How many open waits have lost a race, and so have no step in the journal. */
  readonly abandoned: number
}

export interface TurnContext {
  readonly journal: Journal
  readonly fingerprints: OperationFingerprints
  readonly now: () => number
  /** A number that no scope of this turn has had. */
  readonly newScopeId: () => number
  /** Gives the workflow's code a command, or queues it. */
  readonly send: (command: Command) => void
  /** Whether the body in this scope is known to wait for steps, and for nothing else. */
  readonly onlyWaits: (scope: number) => boolean
  /** An error of the host's as the log is to keep it, placed at the author's call. */
  readonly placeError: (error: unknown, site: CallSite) => SerializedError
  /** An error that the code has thrown, as the log is to keep it. */
  readonly thrownError: (thrown: SerializedError) => SerializedError
  /** The runner's own objection to a call. `openBytes` is the size of the open requests with this one. */
  readonly refuse?: (stepId: string, openBytes: number) => Error | undefined
  /** What answers an operation. Its promise never rejects. */
  readonly handlerOf?: (message: MessageOf<"Request">) => ((signal: AbortSignal) => Promise<AttemptResult>) | undefined
  /** Decides the limits of a quota that the code names. */
  readonly quotaOf: (given: GivenQuota) => Either.Either<Quota.Options, Error>
  /** What a signal's definition adds to a wait. */
  readonly signalOf?: (definition: object) => Pick<SignalRequest, "reject" | "secret">
  /** The code in a workflow's definition, if it is more than a declaration. */
  readonly programOf?: (definition: object) => ChildRequest["program"]
}
