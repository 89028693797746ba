/** What the host asks of a worker thread, and the answers. */
import type { Snapshot } from "quickjs-wasi"
import type { SyntaxProblem } from "../code/SyntaxCheck.ts"
import type { LimitName } from "../Limits.ts"

export interface ThreadData {
  readonly wasm: object
  /** The guest runtime, as a script that evaluates to its `boot`. */
  readonly runtime: string
  readonly stackBytes: number
}

/** A VM as bytes, which any thread can take up again. */
export interface VmImage {
  readonly snapshot: Snapshot
  /** The exported handle of the `GuestRuntime` in that memory. */
  readonly runtime: number
}

export interface Batch {
  readonly commands: ReadonlyArray<string>
  /** The workflow's compiled code, when the first command is `Start`. */
  readonly script?: string | undefined
  /** Stop at a command for a step that the code has not asked for, at a question of the code's, and once the answer has grown large. */
  readonly speculative?: boolean | undefined
}

export interface Budget {
  readonly cpuTimeMs: number
  readonly bridgeCalls: number
}

/** What the workflow's code did that ended its VM. */
export type GuestFault =
  | { readonly _tag: "Breach"; readonly limit: LimitName }
  /** The stack is the VM's, if there is one. */
  | { readonly _tag: "Crash"; readonly name: string; readonly message: string; readonly stack: string }

/** Why a VM can go no further. A lost thread is the host's fault, and never fails the run. */
export type Fault = GuestFault | { readonly _tag: "ThreadLost"; readonly message: string }

export interface BatchResult {
  /** The guest's messages after each command that ran. With a fault, the last list is incomplete. */
  readonly answers: ReadonlyArray<ReadonlyArray<string>>
  /** A speculative batch met a command that the code was not waiting for. That command has no answer. */
  readonly missed?: boolean
  readonly fault?: Fault | undefined
}

export interface ThreadOperations {
  readonly checkSyntax: (code: string) => SyntaxProblem | undefined
  readonly open: (memoryBytes: number, parked?: VmImage) => Promise<void>
  readonly run: (batch: Batch, budget: Budget) => BatchResult & { readonly left: Budget; readonly peakBytes: number }
  readonly park: () => VmImage
  readonly close: () => void
}

export type ThreadRequest = {
  [Name in keyof ThreadOperations]: [Name, ...Parameters<ThreadOperations[Name]>]
}[keyof ThreadOperations]
