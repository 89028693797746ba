/** The runner for YAML graphs. */
import type { RunnerOf } from "@runfold/core"
import type * as Layer from "effect/Layer"

/** The `runner` of a graph's definition. */
export const kind = "graph"

export interface Options {
  /** Where the nodes of new runs work. Defaults to the process's working directory. */
  readonly cwd?: string | undefined
  /** Holds the transcripts, artifacts and state of new runs. Defaults to `.runfold` in `cwd`. */
  readonly directory?: string | undefined
  /** How many nodes run a process or an agent at once, over all runs. Default 128. */
  readonly concurrency?: number | undefined
}

/** Provide it to the engine's layer. It uses the `AgentExecutor` that is provided to it, if there is one. */
export declare const layer: (options?: Options) => Layer.Layer<RunnerOf<"graph">>
