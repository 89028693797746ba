/** What a host can set for its sandbox. */
import { InvalidInput } from "@runfold/core"
import * as Either from "effect/Either"
import { checkLimits, defaultSandboxLimits, type SandboxLimits } from "./Limits.ts"
import { type ModuleOptions, mount, type Mounts } from "./Mounts.ts"
import { type DeclaredQuota, declareQuotas, type QuotaLookup } from "./Quotas.ts"
import type { LogEntry } from "./turn/LoadedWorkflow.ts"

export interface SandboxOptions extends ModuleOptions {
  readonly sandbox?:
    | {
        /** How many VMs may be live at once. Default 16. Further turns queue. */
        readonly maxIsolates?: number | undefined
      }
    | undefined
  /** These override the defaults, and a definition's own override these. */
  readonly limits?: Partial<SandboxLimits> | undefined
  /** The quotas that workflow code may name. By default there are none. */
  readonly quotas?: ReadonlyArray<DeclaredQuota> | undefined
  /** Gets the workflow's console, except for what replay repeats, and the sandbox's warnings. By default they go to Effect's logger. */
  readonly onLog?: ((entry: LogEntry) => void) | undefined
}

export interface CheckedOptions {
  readonly mounts: Mounts
  readonly maxIsolates: number
  readonly limits: SandboxLimits
  readonly quotaOf: QuotaLookup
  readonly onLog: SandboxOptions["onLog"]
}

/** A turn keeps its VM while its handlers work, so this is about memory, some 12 MB each, and not about cores. */
const MAX_ISOLATES = 16

export const checkOptions = (options: SandboxOptions): Either.Either<CheckedOptions, InvalidInput> =>
  Either.gen(function* () {
    const { maxIsolates = MAX_ISOLATES } = options.sandbox ?? {}
    if (!Number.isInteger(maxIsolates) || maxIsolates < 1)
      yield* Either.left("sandbox.maxIsolates must be a whole number from 1")
    const limits = { ...defaultSandboxLimits, ...(yield* checkLimits(options.limits)) }
    return {
      mounts: yield* mount(options),
      maxIsolates,
      limits,
      quotaOf: yield* declareQuotas(options.quotas),
      onLog: options.onLog
    }
  }).pipe(Either.mapLeft((message) => new InvalidInput({ message })))
