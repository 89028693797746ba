/** What the host asks of a worker thread, and the answers. */
import type { Snapshot } from "quickjs-wasi"
import type { Finding } from "../code/Screen.ts"
import type { LimitName } from "../Limits.ts"

export interface ThreadData {
  readonly wasm: object
  /** The guest runtime, as a script that evaluates to its `boot`. */
  readonly runtime: string
  readonly stackBytes: number
}

/** A VM as bytes, which any thread can take up again. */
export interface Image {
  readonly snapshot: Snapshot
  /** The runtime's `Dispatch`, as a token of that memory. */
  readonly dispatch: number
}

export interface Batch {
  readonly commands: ReadonlyArray<string>
  /** Goes with the first command. */
  readonly script?: string | undefined
  /** Stop at a command for a step that the code has not asked for, and once the answer has grown large. */
  readonly speculative?: boolean | undefined
}

export interface Budget {
  readonly cpuTimeMs: number
  readonly bridgeCalls: number
}

/** Why a VM can go no further. */
export type Fault =
  | { readonly _tag: "Breach"; readonly limit: LimitName }
  /** The stack is the VM's, if there is one. */
  | { readonly _tag: "Crash"; readonly name: string; readonly message: string; readonly stack: string }

export interface Slices {
  /** What the guest said after each command that ran. With a fault, the last is incomplete. */
  readonly slices: ReadonlyArray<ReadonlyArray<string>>
  /** A speculative batch met a command that the code was not waiting for. It has no slice. */
  readonly missed?: boolean
  readonly fault?: Fault | undefined
}

export interface Operations {
  readonly screen: (code: string) => Finding | undefined
  readonly open: (memoryBytes: number, parked?: Image) => Promise<void>
  readonly run: (batch: Batch, budget: Budget) => Slices & { readonly left: Budget; readonly peakBytes: number }
  readonly park: () => Image
  readonly close: () => void
}

export type Ask = { [Name in keyof Operations]: [Name, ...Parameters<Operations[Name]>] }[keyof Operations]
