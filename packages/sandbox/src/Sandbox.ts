/** A pool of VMs with its plugins and limits: it prepares definitions for the engine, and checks them for a deploy. */
import {
  defaultLimits,
  type Definition,
  InvalidDefinition,
  InvalidInput,
  type Program,
  type Runner,
  type SerializedError
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Runtime from "effect/Runtime"
import * as Scope from "effect/Scope"
import { showPlace } from "./code/Build.ts"
import { compile, type Compiled } from "./code/Compile.ts"
import { limitsOf } from "./Definition.ts"
import type { Command } from "./guest/Protocol.ts"
import { Pool } from "./isolate/Pool.ts"
import { threadCode } from "./isolate/Thread.ts"
import { checkLimits, defaultSandboxLimits, type SandboxLimits } from "./Limits.ts"
import { type ModuleOptions, mount, type Mounts } from "./Plugin.ts"
import { faultError, loadError } from "./turn/Failures.ts"
import type { LogEntry } from "./turn/Guest.ts"
import { parseSaid } from "./turn/Said.ts"
import { execute, openIsolate } from "./turn/Session.ts"

export interface SandboxOptions extends ModuleOptions {
  readonly sandbox?:
    | {
        /** How many VMs may be live at once. Default 16. Further turns queue. */
        readonly maxIsolates?: number | undefined
      }
    | undefined
  /** These override the defaults, and a definition's own override these. */
  readonly limits?: Partial<SandboxLimits> | undefined
  /** Gets the workflow's console, except for what replay repeats. By default it goes to Effect's logger. */
  readonly onLog?: ((entry: LogEntry) => void) | undefined
}

export interface Settings {
  readonly mounts: Mounts
  readonly maxIsolates: number
  readonly limits: SandboxLimits
  readonly onLog: SandboxOptions["onLog"]
}

/** A turn keeps its VM while its handlers work, so this is about memory, some 12 MB each, and not about cores. */
const MAX_ISOLATES = 16

export const checkOptions = (options: SandboxOptions): Either.Either<Settings, InvalidInput> =>
  Either.gen(function* () {
    const { maxIsolates = MAX_ISOLATES } = options.sandbox ?? {}
    if (!Number.isInteger(maxIsolates) || maxIsolates < 1)
      yield* Either.left("sandbox.maxIsolates must be a whole number from 1")
    const limits = { ...defaultSandboxLimits, ...(yield* checkLimits(options.limits)) }
    return { mounts: yield* mount(options), maxIsolates, limits, onLog: options.onLog }
  }).pipe(Either.mapLeft((message) => new InvalidInput({ message })))

export interface Sandbox extends Runner {
  readonly validate: (definition: Definition) => Effect.Effect<void, InvalidDefinition>
}

const LOGGERS = {
  debug: Effect.logDebug,
  log: Effect.logInfo,
  info: Effect.logInfo,
  warn: Effect.logWarning,
  error: Effect.logError
}

const logToEffect = ({ instanceId: runId, stepId, level, message }: LogEntry) =>
  Effect.annotateLogs(LOGGERS[level](message), { runId, ...(stepId !== undefined && { stepId }) })

const LOAD: Command = { _tag: "Start", origin: { now: 0, seed: "1".repeat(32) }, limits: defaultLimits }

const showLoadError = ({ name, message, stack = "" }: SerializedError, { exportPlace }: Compiled): string => {
  const place = /^ {4}at (?:[^(]* \()?([^()]*:\d+:\d+)\)?$/m.exec(stack)?.[1] ?? showPlace(exportPlace())
  return `${place}: ${name}: ${message}`
}

export const makeSandbox = (settings: Settings): Effect.Effect<Sandbox, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { mounts, maxIsolates } = settings
    const scope = yield* Effect.scope
    const fork = Runtime.runFork(yield* Effect.runtime())
    const getPool = yield* Effect.acquireRelease(
      Effect.map(threadCode, (code) => new Pool(maxIsolates, code)),
      (pool) => Effect.promise(() => pool.close())
    ).pipe(Scope.extend(scope), Effect.cached, Effect.map(Effect.uninterruptible))

    const listener = settings.onLog ?? ((entry) => fork(logToEffect(entry)))
    const onLog = (entry: LogEntry) => void Either.try(() => listener(entry))

    const load = (definition: Definition) =>
      Effect.gen(function* () {
        const limits = { ...settings.limits, ...(yield* limitsOf(definition)) }
        return { compiled: yield* compile(definition.code, mounts), limits, handlers: mounts.handlers, onLog }
      })

    const refuse = (definition: Definition) =>
      Effect.mapError((message: string) => new InvalidDefinition({ workflow: definition.name, message }))

    return {
      prepare: (definition) =>
        load(definition).pipe(
          Effect.map(
            (workflow) =>
              ({
                execute: (journal) => Effect.flatMap(getPool, (pool) => execute(pool, workflow, journal))
              }) satisfies Program
          ),
          refuse(definition)
        ),
      validate: (definition) =>
        Effect.gen(function* () {
          const { compiled, limits } = yield* load(definition)
          const isolate = yield* openIsolate(yield* getPool, limits, 0)
          const { slices, fault } = yield* Effect.promise(() =>
            isolate.run({ commands: [JSON.stringify(LOAD)], script: compiled.script })
          )
          const failed = slices
            .flat()
            .map(parseSaid)
            .find((said) => said?._tag === "LoadFailed")
          const error = fault ? faultError(fault, compiled, limits) : failed && loadError(failed, compiled, limits)
          if (error) yield* Effect.fail(showLoadError(error, compiled))
        }).pipe(Effect.scoped, refuse(definition))
    }
  })
