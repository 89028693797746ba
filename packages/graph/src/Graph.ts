/** From a YAML file to definitions that the engine can run, and what can be told of those. */
import type { Definition, Deployments, InvalidDefinition, Json } from "@runfold/core"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import type { InvalidGraph, Problem } from "./format/Problem.ts"

export interface Loaded {
  /** Its version is a hash of the file and of all that the file reaches. */
  readonly definition: Definition
  /** The workflows that its sub-runs start, at any depth. They must be deployed too. */
  readonly subWorkflows: ReadonlyArray<Definition>
  readonly warnings: ReadonlyArray<Problem>
}

export interface LoadOptions {
  /** Resolves a relative path, and is searched for a project folder if there is none above the file. */
  readonly cwd?: string | undefined
}

/** Reads a file with its includes, commands, scripts and sub-workflows. It fails with all their problems at once. */
export declare const load: (file: string, options?: LoadOptions) => Effect.Effect<Loaded, InvalidGraph>

/** The workflows of the project folder at or above `cwd`. */
export declare const discover: (
  options?: LoadOptions
) => Effect.Effect<ReadonlyArray<{ readonly name: string; readonly file: string }>>

/** Deploys the sub-workflows, which leaves their active versions as they are, and then the workflow. */
export declare const deploy: (
  loaded: Loaded,
  options?: { readonly activate?: boolean }
) => Effect.Effect<void, Effect.Effect.Error<ReturnType<Deployments["Type"]["deploy"]>>, Deployments>

export type Requirement = "agent" | "bash" | "bun" | "uv"

export class MissingRequirements extends Data.TaggedError("MissingRequirements")<{
  readonly missing: ReadonlyArray<Requirement>
  readonly message: string
}> {}

/** Checks that the programs that the graph and its sub-workflows need are on `PATH`, and that there is an agent if they need one. */
export declare const preflight: (
  definition: Definition,
  options: { readonly agent: boolean }
) => Effect.Effect<void, MissingRequirements | InvalidDefinition>

export interface Outline {
  /** In file order, with includes expanded. */
  readonly nodes: ReadonlyArray<OutlineNode>
  /** A `reference` edge is a wait for a node whose output is read and that is no ancestor. */
  readonly edges: ReadonlyArray<{ readonly from: string; readonly to: string; readonly kind: "dependency" | "reference" }>
}

export interface OutlineNode {
  readonly id: string
  /** The id of its step. In a `body` it is relative: the step is `GROUP/ITERATION/stepId`. */
  readonly stepId: string
  readonly kind: "bash" | "script" | "prompt" | "command" | "cancel" | "approval" | "loop" | "loop_group" | "workflow"
  readonly description?: string
  readonly when?: string
  /** Of a `workflow` node: what it starts, and whether once for each item. */
  readonly workflow?: string
  readonly fanOut?: boolean
  /** Of a `loop_group`. */
  readonly body?: Outline
}

/** The nodes and edges of a definition, for drawing. */
export declare const outline: (definition: Definition) => Either.Either<Outline, InvalidDefinition>

/** The JSON Schema of the file format, for editors. The package also has it as `schema.json`. */
export declare const jsonSchema: () => Json
