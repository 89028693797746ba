/** Workflow files, and what differs between their kinds. */
import { type Definition, Deployments } from "@runfold/core"
import type { Problem } from "@runfold/graph"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { existsSync } from "node:fs"
import { extname } from "node:path"
import { type CommandError, usage } from "../Failure.ts"
import { checkJson, parseJson } from "../JsonInput.ts"
import * as Text from "../terminal/Text.ts"
import { loadGraph, loadSandbox } from "./Engine.ts"
import type { AppModule } from "./Module.ts"
import { Settings } from "./Settings.ts"

export interface Source {
  readonly definition: Definition
  readonly warnings: ReadonlyArray<string>
  /** Stores it, with all that it needs. */
  readonly deploy: (options: { readonly activate: boolean }) => Effect.Effect<void, CommandError, Deployments>
}

export interface Naming {
  readonly name?: string | undefined
  readonly version?: string | undefined
}

const isGraphFile = (file: string): boolean => /^\.ya?ml$/i.test(extname(file))
const isCodeFile = (file: string): boolean => /^\.m?[jt]s$/i.test(extname(file))

/** Whether `run` is to take the word for a file. A name may hold a slash, so that alone does not decide. */
export const namesFile = (word: string): boolean => isGraphFile(word) || isCodeFile(word) || /^\.{0,2}\//.test(word)

const graphSource = (file: string, naming: Naming) =>
  Effect.gen(function* () {
    const { formatProblem, Graph } = yield* loadGraph
    const describe = (problem: Problem) => Text.inline(formatProblem(problem))
    const loaded = yield* Effect.mapError(Graph.load(file), ({ problems }) =>
      badFile(file, problems.map(describe).join("\n"))
    )
    const { name = loaded.definition.name, version = loaded.definition.version } = naming
    const definition = { ...loaded.definition, name, version }
    const deploy: Source["deploy"] = (options) => Graph.deploy({ ...loaded, definition }, options)
    return { definition, warnings: loaded.warnings.map(describe), deploy }
  })

const codeSource = (file: string, { alias, plugins }: AppModule, naming: Naming) =>
  Effect.gen(function* () {
    const { SandboxRunner } = yield* loadSandbox
    const definition = yield* SandboxRunner.fromFile(file, { alias, plugins, ...naming })
    yield* SandboxRunner.validate(definition, { alias, plugins })
    const deploy: Source["deploy"] = (options) => Effect.flatMap(Deployments, (to) => to.deploy(definition, options))
    return { definition, warnings: [], deploy }
  }).pipe(Effect.mapError(({ message }) => badFile(file, message)))

const badFile = (file: string, problems: string) => usage(`${Text.quote(file)} is not a valid workflow:\n${problems}`)

export const loadSource = (file: string, app: AppModule, naming: Naming = {}): Effect.Effect<Source, CommandError> =>
  Effect.suspend((): Effect.Effect<Source, CommandError> => {
    if (!existsSync(file)) return usage(`There is no file ${Text.quote(file)}`)
    if (isGraphFile(file)) return graphSource(file, naming)
    if (isCodeFile(file)) return codeSource(file, app, naming)
    return usage(
      `Cannot tell what kind of workflow ${Text.quote(file)} is. Name it .yaml, .yml, .js, .mjs, .ts or .mts`
    )
  })

/** The graphs in the project folder. */
export const projectWorkflows = Effect.flatMap(loadGraph, ({ Graph }) => Graph.discover())

/** Fails if this process lacks something that the workflow needs. */
export const preflight = (definition: Definition): Effect.Effect<void, CommandError, Settings> =>
  Effect.gen(function* () {
    if (definition.runner !== "graph") return
    const { AgentExecutor, Graph } = yield* loadGraph
    const agent = (yield* Settings).agent !== undefined || Option.isSome(yield* Effect.serviceOption(AgentExecutor))
    yield* Effect.catchTag(Graph.preflight(definition, { agent }), "MissingRequirements", ({ message, missing }) =>
      usage(missing.includes("agent") ? `${message}. Give one with --agent or RUNFOLD_AGENT` : message)
    )
  })

export interface Given {
  readonly text: string | undefined
  /** JSON text. */
  readonly input: string | undefined
  readonly baseBranch?: string | undefined
  readonly context?: string | undefined
  /** `false` under `--no-worktree`. */
  readonly worktree?: boolean | undefined
}

/** What `submit` takes. `definition` is absent for an Effect workflow. */
export const inputFor = (definition: Definition | undefined, { baseBranch, context, input, text, worktree }: Given) =>
  Effect.gen(function* () {
    if (definition?.runner === "graph") {
      const inputs = input === undefined ? undefined : yield* checkJson("--input", input)
      return {
        arguments: text,
        inputs,
        context,
        baseBranch,
        cwd: process.cwd(),
        ...(worktree === false && { worktree })
      }
    }
    if (baseBranch !== undefined || context !== undefined || worktree === false)
      return yield* usage("--base-branch, --context and --no-worktree are for YAML graphs only")
    if (text !== undefined && input !== undefined)
      return yield* usage("Give this workflow its input as TEXT or with --input, not both")
    return input === undefined ? text : yield* parseJson("--input", input)
  })
