/** From a YAML file to definitions that the engine can run, and what can be told of those. */
import { type Definition, Deployments, type InvalidDefinition, type Json, StepId } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as JSONSchema from "effect/JSONSchema"
import { accessSync, constants } from "node:fs"
import { delimiter, join, resolve } from "node:path"
import { type Graph, isAncestor, type Node } from "./compile/Model.ts"
import { compileDefinition } from "./compile/Stored.ts"
import { readBundle, type Requirement } from "./format/Bundle.ts"
import type { InvalidGraph } from "./format/Problem.ts"
import { KINDS, Workflow } from "./format/Shape.ts"
import { type Loaded, load as loadFile } from "./load/Load.ts"
import { Project } from "./load/Project.ts"
import { isPosix, NEEDS_POSIX } from "./process/Platform.ts"

export type { Loaded, Requirement }

export interface LoadOptions {
  /** Resolves a relative path, and is searched for a project folder if there is none above the file. */
  readonly cwd?: string | undefined
}

/** Reads a file with its includes, commands, scripts and sub-workflows. It fails with all their problems at once. */
export const load = (file: string, { cwd = "." }: LoadOptions = {}): Effect.Effect<Loaded, InvalidGraph> =>
  Effect.suspend(() => loadFile(resolve(cwd, file), new Project(resolve(cwd))))

/** The workflows of the project folder at or above `cwd`. */
export const discover = ({ cwd = "." }: LoadOptions = {}): Effect.Effect<
  ReadonlyArray<{ readonly name: string; readonly file: string }>
> => Effect.sync(() => new Project(resolve(cwd)).workflows(resolve(cwd)))

/** Deploys the sub-workflows, which leaves their active versions as they are, and then the workflow. */
export const deploy = (
  { definition, subWorkflows }: Loaded,
  options?: { readonly activate?: boolean }
): Effect.Effect<void, Effect.Effect.Error<ReturnType<Deployments["Type"]["deploy"]>>, Deployments> =>
  Effect.gen(function* () {
    const deployments = yield* Deployments
    for (const child of subWorkflows) yield* deployments.deploy(child, { activate: false })
    yield* deployments.deploy(definition, options)
  })

export class MissingRequirements extends Data.TaggedError("MissingRequirements")<{
  readonly missing: ReadonlyArray<Requirement>
  readonly message: string
}> {}

const NEEDS: Readonly<Record<Requirement, string>> = {
  agent: "an agent for its prompts, and none is set",
  bash: "bash, which is not on PATH",
  bun: "bun (https://bun.sh) for its scripts, which is not on PATH",
  uv: "uv (https://docs.astral.sh/uv) for its scripts, which is not on PATH"
}

const isOnPath = (program: string): boolean =>
  (process.env["PATH"] ?? "")
    .split(delimiter)
    .some((folder) => Either.isRight(Either.try(() => accessSync(join(folder, program), constants.X_OK))))

/** Checks, for the graph and its sub-workflows, that their programs are on `PATH` and that there is an `agent` if they need one. */
export const preflight = (
  definition: Definition,
  { agent }: { readonly agent: boolean }
): Effect.Effect<void, MissingRequirements | InvalidDefinition> =>
  Effect.flatMap(readBundle(definition), ({ requires }) => {
    if (!isPosix()) return new MissingRequirements({ missing: ["bash"], message: NEEDS_POSIX })
    const missing = requires.filter((each) => (each === "agent" ? !agent : !isOnPath(each)))
    const message = `Workflow ${JSON.stringify(definition.name)} needs ${missing.map((each) => NEEDS[each]).join("; and ")}`
    return missing.length === 0 ? Effect.void : new MissingRequirements({ missing, message })
  })

export interface Outline {
  /** In file order, with includes expanded. */
  readonly nodes: ReadonlyArray<OutlineNode>
  /** A `reference` edge is a wait for a node whose output is read and that is no ancestor. */
  readonly edges: ReadonlyArray<{
    readonly from: string
    readonly to: string
    readonly kind: "dependency" | "reference"
  }>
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

const outlineNode = ({ key: { id, kind }, description, when, action }: Node): OutlineNode => ({
  id,
  stepId: StepId.make(undefined, id),
  kind,
  ...(description !== undefined && { description }),
  ...(when && { when: when.source }),
  ...(action.kind === "workflow" && { workflow: action.name, fanOut: action.fanOut !== undefined }),
  ...(action.kind === "group" && { body: outlineGraph(action.body) })
})

const outlineGraph = ({ nodes }: Graph): Outline => ({
  nodes: [...nodes.values()].map(outlineNode),
  edges: [...nodes.values()].flatMap((node) => {
    const direct = new Set(node.dependsOn)
    return [...node.waitsFor]
      .filter((key) => direct.has(key) || !isAncestor(nodes, key, node))
      .map((key) => ({ from: key.id, to: node.key.id, kind: direct.has(key) ? "dependency" : "reference" }) as const)
  })
})

/** The nodes and edges of a definition, for drawing. */
export const outline = (definition: Definition): Either.Either<Outline, InvalidDefinition> =>
  Either.map(compileDefinition(definition), ({ graph }) => outlineGraph(graph))

/** The JSON Schema of the file format, for editors. The package also has it as `schema.json`. */
export const jsonSchema = (): Json => {
  const text = JSON.stringify(JSONSchema.make(Workflow), (key, value: unknown) =>
    // Effect gives every `unknown` the same `$id`, which a validator refuses to see twice, and titles such as "int".
    key === "$id" || key === "title" ? undefined : value
  )
  const { $defs, ...workflow } = JSON.parse(text) as { readonly $defs: { readonly Node: object } }
  return {
    title: "Runfold graph workflow",
    ...workflow,
    patternProperties: { "^x-": {} },
    $defs: { Node: { ...$defs.Node, oneOf: KINDS.map((kind) => ({ required: [kind] })) } }
  }
}
