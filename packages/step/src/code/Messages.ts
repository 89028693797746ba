/** What workflow code tells the host. `Protocol.ts` has the commands that these answer. */
import type { Json, SerializedError } from "@runfold/core"

export type StepKind = "step" | "operation" | "sleep" | "signal" | "child" | "spawn"

/** Where a step was called. In this process it is an `Error`, whose stack is put in words only when it is read. */
export interface CallSite {
  readonly stack?: string | undefined
}

export type Message =
  | {
      readonly _tag: "Request"
      readonly scope: number
      readonly kind: StepKind
      readonly stepId: string
      /** The branch of `step.race` that called it. */
      readonly branch?: string | undefined
      readonly name: string
      /** An operation's number. */
      readonly index?: number | undefined
      readonly options: unknown
      readonly value: Json
      readonly site: CallSite
      /** A step in this scope has failed before. */
      readonly afterFailure: boolean
      /** The signal or workflow, if the code gave its definition and not only its name. It cannot leave a VM. */
      readonly definition?: object | undefined
      /** With a definition: the value as the code gave it. */
      readonly given?: unknown
    }
  | {
      readonly _tag: "Call"
      readonly scope: number
      readonly kind: "patched" | "publish" | "label" | "emit" | "continueAsNew"
      /** What an `Answer` names it by. */
      readonly id: number
      /** Of the patch, state or feed, or the version to continue on. */
      readonly name?: unknown
      readonly value: Json
      readonly site: CallSite
    }
  /** A signal wait has been awaited, or has lost every race that it was in. */
  | { readonly _tag: "Demand"; readonly scope: number; readonly stepId: string; readonly isWanted: boolean }
  /** A body has followed a promise of the code around it, for the first time. */
  | { readonly _tag: "Shared"; readonly scope: number }
  | {
      readonly _tag: "Returned"
      readonly scope: number
      readonly value: Json
      /** The steps that it leaves unfinished, other than a race's losers. */
      readonly unawaited: ReadonlyArray<string>
    }
  | {
      readonly _tag: "Threw"
      readonly scope: number
      readonly error: SerializedError
      /** The failed steps that led to it. */
      readonly causes: ReadonlyArray<string>
      /** `final` forgoes retries. With `unstorable` the body returned, and the error says what is wrong with its result. */
      readonly verdict: "retry" | "final" | "unstorable"
    }

export type MessageOf<Tag extends Message["_tag"]> = Extract<Message, { readonly _tag: Tag }>
