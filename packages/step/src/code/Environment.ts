/** What `step` needs of the place where the workflow's code runs: a VM, or the application's own process. */
import type { Json, SerializedError } from "@runfold/core"
import type { Demand } from "./Demand.ts"
import type { CallSite, Message } from "./Messages.ts"
import type { PendingStep } from "./PendingSteps.ts"
import type { AttemptInfo } from "./Protocol.ts"
import type { StepScope } from "./StepScope.ts"
import type { Task } from "./Task.ts"

export interface Codec {
  /** Throws for a value that cannot be stored. */
  readonly encode: (value: unknown) => Json
  readonly decode: (json: Json) => unknown
}

export type DefinitionKind = "workflow" | "signal" | "state" | "feed"

export interface Environment extends Codec {
  readonly send: (message: Message) => void
  /** The task of the code that is running. It is kept across `await`. */
  readonly currentTask: () => Task
  readonly within: <A>(task: Task, f: () => A) => A
  /** Calls a scope's function, which may throw or return at once. */
  readonly promiseOf: (body: () => unknown) => Promise<unknown>
  /** `Promise.race`, for the branches of `step.race`. */
  readonly race: <A>(promises: ReadonlyArray<Promise<A>>) => Promise<A>
  /** From now on, whatever awaits or races this promise is to follow `demand`. Only a VM can see all that does. */
  readonly trackDemand?: ((promise: Promise<unknown>, demand: Demand) => void) | undefined
  /** Hears of each call's promise. `step` is missing if nothing was requested. */
  readonly onCall?: (promise: Promise<unknown>, step: PendingStep | undefined) => void
  /** The same for a call that is no step. */
  readonly onDirectCall?: (promise: Promise<unknown>, scope: StepScope) => void
  /** A scope has ended. `ScopeRunner.reportEndings` says how, once the code has come to rest. */
  readonly onScopeEnd?: () => void
  /** What a body's context has besides `info`. */
  readonly contextOf?: (info: AttemptInfo, scope: StepScope) => object
  /** How a definition's schemas check values. A workflow's codec encodes its input and decodes its output. */
  readonly codecOf?: (kind: DefinitionKind, definition: object) => Codec
  /** For the workflow's own output, in place of `encode`. */
  readonly encodeOutput?: Codec["encode"]
  readonly encodeError: (thrown: unknown) => SerializedError
  /** `site` has the stack for an error that was recorded without one. */
  readonly decodeError: (error: SerializedError, site: CallSite) => Error
}
