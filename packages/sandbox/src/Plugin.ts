/** Plugins are all that workflow code can do outside its VM. */

export interface DurableHandlerInput {
  readonly instanceId: string
  readonly workflow: string
  /** The instance's turn, from 1. */
  readonly run: number
  /** Such as `gate/approve#0`: the enclosing steps, the operation, and the count of its earlier calls in that scope. */
  readonly stepId: string
  /** Every argument that the shim gave to `operation` after the name. It comes from untrusted code. */
  readonly payload: Array<unknown>
}

export interface DurableHandlerContext {
  /** Aborts when the answer is no longer wanted: on a timeout, a lost race, a cancel or a shutdown. */
  readonly signal: AbortSignal
}

/** What it returns or throws is recorded, except for `SuspendIsolate`. */
export type DurableHandler = (input: DurableHandlerInput, context: DurableHandlerContext) => unknown

export interface DurablePlugin {
  readonly id: string
  /** The source of the ES module that workflow code imports. It runs in the VM, on `durable-workflows:internal`. */
  readonly shim: string
  /** By operation name. They run in the host. */
  readonly handlers: Readonly<Record<string, DurableHandler>>
}

/** Thrown by a handler that has no answer yet. It is asked again each time the instance is continued. */
export class SuspendIsolate extends Error {
  override readonly name = "SuspendIsolate"

  /** `payload` is shown with the pending operation. */
  constructor(readonly payload?: unknown) {
    super("The operation has no answer yet")
  }
}
