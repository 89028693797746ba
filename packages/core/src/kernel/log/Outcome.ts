import type { Pin, RunFailure } from "./Event.ts"
import { serializeError } from "./SerializedError.ts"
import type { Json } from "./Value.ts"

/** How the workflow's code ended. Steps that are still open are abandoned. */
export type Outcome =
  | { readonly _tag: "Completed"; readonly output: Json }
  /** An expected error: open children are cancelled, and compensations run. */
  | ({ readonly _tag: "Failed" } & RunFailure)
  /** A bug or a breached limit: nothing is undone and children go on, so that the run can be resumed. */
  | ({ readonly _tag: "Defect" } & RunFailure)
  /** The run goes on in a new generation. */
  | { readonly _tag: "Continued"; readonly pin: Pin; readonly input: Json }
  /** The workflow cancels itself. */
  | { readonly _tag: "Cancelled"; readonly reason: string }

export const defect = (error: unknown): Extract<Outcome, { readonly _tag: "Defect" }> => ({
  _tag: "Defect",
  error: serializeError(error),
  blame: []
})
