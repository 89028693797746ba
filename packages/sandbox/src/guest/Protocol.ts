/**
 * What the host and the runtime inside a VM say to each other, as JSON text. This folder is bundled to run in the VM,
 * so it imports only types from outside.
 */
import type { Json, SerializedError, Value } from "@runfold/core"

/** The global that holds the runtime until the script's first module takes it. */
export const HANDOVER = "__runfold"

/** The name of the workflow's script in the VM's stacks. */
export const SCRIPT = "<script>"

/** The scope of code that is in no step's body. */
export const ROOT_SCOPE = 0

/** Tells an operation's arguments from others, in the VM and out of it. It is recorded, so it must never change. */
export const fingerprint = (args: Json): string => {
  const text = JSON.stringify(args)
  // 32-bit FNV-1a, over UTF-16 code units.
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  return `${text.length}-${(hash >>> 0).toString(16)}`
}

/** What a scope begins with. */
export interface Origin {
  readonly now: number
  /** At least 32 hex digits. */
  readonly seed: string
  /** Recorded operations that only a call with the same arguments may take. See `turn/Detours.ts`. */
  readonly detours?: ReadonlyArray<readonly [stepId: string, fingerprint: string]>
}

export interface InstanceInfo {
  readonly instanceId: string
  readonly workflow: string
  readonly version: string
}

export interface AttemptInfo {
  readonly instanceId: string
  readonly stepId: string
  readonly attempt: number
  readonly idempotencyKey: string
}

export type Command =
  /** Evaluates the modules and, given an instance, calls `run`. */
  | {
      readonly _tag: "Start"
      readonly origin: Origin
      readonly limits: Value.ValueLimits
      readonly instance?: InstanceInfo
      readonly input?: Json
    }
  /** Runs one attempt of a step's body, in a new scope with this number. */
  | { readonly _tag: "Enter"; readonly scope: number; readonly origin: Origin; readonly info: AttemptInfo }
  /** The attempt was stopped. Whatever its code goes on to ask for never answers. */
  | { readonly _tag: "Leave"; readonly scope: number }
  | {
      readonly _tag: "Resolve"
      readonly stepId: string
      readonly at: number
      readonly value: Json
      readonly signalled: boolean
    }
  | { readonly _tag: "Reject"; readonly stepId: string; readonly at: number; readonly error: SerializedError }
