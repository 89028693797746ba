/** The runner for YAML graphs. */
import { runnerLayer, type RunnerOf } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { resolve } from "node:path"
import { AgentExecutor } from "./AgentExecutor.ts"
import { compileDefinition } from "./compile/Stored.ts"
import { RUNNER } from "./format/Bundle.ts"
import { makeProcessGroups } from "./process/ProcessGroups.ts"
import { makeSigtermWatch } from "./process/Shutdown.ts"
import { makeProgram } from "./run/Program.ts"
import { purgeRunFolder } from "./run/RunFolder.ts"
import { removeWorktree } from "./worktree/Remove.ts"
import { makeRepositoryLock } from "./worktree/Worktree.ts"

/** The `runner` of a graph's definition. */
export const kind = RUNNER

export interface Options {
  /** Where the nodes of new runs work. Defaults to the process's working directory. */
  readonly cwd?: string | undefined
  /** Holds the transcripts, artifacts, worktrees and state of new runs. Defaults to `.runfold` in `cwd`. */
  readonly directory?: string | undefined
  /** How many nodes run a process or an agent at once, over all runs. Default 128. */
  readonly concurrency?: number | undefined
}

/** Provide it to the engine's layer. It uses the `AgentExecutor` that is provided to it, if there is one. */
export const layer = (options: Options = {}): Layer.Layer<RunnerOf<"graph">> =>
  runnerLayer(
    kind,
    Effect.gen(function* () {
      const { concurrency = 128 } = options
      if (!(concurrency >= 1)) return yield* Effect.dieMessage(`concurrency must be at least 1, not ${concurrency}`)
      const cwd = resolve(options.cwd ?? ".")
      const context = {
        cwd,
        directory: resolve(cwd, options.directory ?? ".runfold"),
        agent: Option.getOrUndefined(yield* Effect.serviceOption(AgentExecutor)),
        groups: yield* makeProcessGroups,
        sigterm: yield* makeSigtermWatch,
        slots: yield* Effect.makeSemaphore(concurrency),
        lockRepository: yield* makeRepositoryLock
      }
      return {
        prepare: (definition) =>
          Effect.map(compileDefinition(definition), (workflow) => makeProgram(workflow, context)),
        purge: (run) =>
          purgeRunFolder(context.directory, run, ({ worktreeNote }) =>
            removeWorktree(worktreeNote, context.lockRepository)
          )
      }
    })
  )
