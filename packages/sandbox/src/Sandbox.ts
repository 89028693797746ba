/** A pool of VMs with its plugins and limits: it prepares definitions for the engine, and checks them for a deploy. */
import { type Definition, InvalidDefinition, type Runner, type RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import { showProblems } from "./code/Build.ts"
import { compile } from "./code/Compile.ts"
import { limitsOf } from "./Definition.ts"
import { Pool } from "./isolate/Pool.ts"
import { threadCode } from "./isolate/ThreadCode.ts"
import type { CheckedOptions } from "./Options.ts"
import { executeTurn } from "./turn/SandboxTurn.ts"
import { findLoadProblem } from "./turn/TrialLoad.ts"
import type { LoadedWorkflow, LogEntry } from "./turn/LoadedWorkflow.ts"

export interface Sandbox extends Runner {
  readonly validate: (definition: Definition) => Effect.Effect<void, InvalidDefinition | RunnerUnavailable>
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

const invalid = ({ name }: Definition, message: string) => new InvalidDefinition({ workflow: name, message })

export const makeSandbox = (options: CheckedOptions): Effect.Effect<Sandbox, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { mounts, maxIsolates, onLog: listener } = options
    const fork = Runtime.runFork(yield* Effect.runtime())
    let pool: Pool | undefined
    const getPool = Effect.map(threadCode, (code) => (pool ??= new Pool(maxIsolates, code)))
    yield* Effect.addFinalizer(() => Effect.promise(async () => pool?.close()))

    const onLog = (entry: LogEntry) => void (listener ? Either.try(() => listener(entry)) : fork(logToEffect(entry)))
    // A listener may drop the console, and a warning has to be seen all the same.
    const onWarning = (entry: LogEntry) => {
      if (listener) onLog(entry)
      fork(logToEffect(entry))
    }

    const load = (definition: Definition): Effect.Effect<LoadedWorkflow, InvalidDefinition | RunnerUnavailable> =>
      Effect.gen(function* () {
        const own = yield* Either.mapLeft(limitsOf(definition), (message) => invalid(definition, message))
        const compiled = yield* Effect.catchTag(compile(definition.code, mounts), "BuildFailed", ({ problems }) =>
          invalid(definition, showProblems(problems))
        )
        return {
          compiled,
          limits: { ...options.limits, ...own },
          handlers: mounts.handlers,
          quotaOf: options.quotaOf,
          onLog,
          onWarning
        }
      })

    return {
      prepare: (definition) =>
        Effect.map(load(definition), (workflow) => ({
          execute: (journal) => Effect.flatMap(getPool, (threads) => executeTurn(threads, workflow, journal))
        })),
      validate: (definition) =>
        Effect.gen(function* () {
          const workflow = yield* load(definition)
          const problem = yield* findLoadProblem(yield* getPool, workflow)
          if (problem !== undefined) return yield* invalid(definition, problem)
        })
    }
  })
