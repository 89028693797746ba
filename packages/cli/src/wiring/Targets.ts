/** What a user means by a workflow: a file, or a name. */
import { Definitions, type Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import { type CommandError, usage } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"
import { reading } from "./Engine.ts"
import type { AppModule } from "./Module.ts"
import type { Settings } from "./Settings.ts"
import { loadSource, namesFile, projectWorkflows, type Source } from "./Sources.ts"

/** It has either a `definition` or an Effect `workflow`. Only a file has something to `deploy`. */
export interface Target extends Partial<Source> {
  readonly name: string
  readonly version: string
  readonly workflow?: Workflow.Any
}

const fileTarget = (file: string, app: AppModule) =>
  Effect.map(loadSource(file, app), (source) => ({
    ...source,
    name: source.definition.name,
    version: source.definition.version
  }))

const deployed = (name: string, version: string | undefined) =>
  Effect.flatMap(Definitions, (definitions) => definitions.getDefinition(name, version)).pipe(
    Effect.provide(reading),
    Effect.catchIf(
      ({ _tag }) => _tag === "WorkflowNotFound" || _tag === "NoStore",
      () => Effect.succeed(undefined)
    )
  )

/** A name means the module's workflow, else the deployed one, else the graph in the project folder. */
export const targetOf = (
  word: string,
  app: AppModule,
  version?: string
): Effect.Effect<Target, CommandError, Settings> =>
  Effect.gen(function* () {
    if (namesFile(word)) {
      return yield* version === undefined ? fileTarget(word, app) : usage("--version goes with a name, not with a file")
    }
    const { previous = [], workflows = [] } = app
    const candidates =
      version === undefined ? workflows : [...workflows, ...previous].filter((each) => each.version === version)
    const workflow = candidates.find(({ name }) => name === word)
    if (workflow) return { name: word, version: workflow.version, workflow }
    const definition = yield* deployed(word, version)
    if (definition) return { name: word, version: definition.version, definition }
    if (version !== undefined)
      return yield* usage(`There is no version ${Text.quote(version)} of workflow ${Text.quote(word)}`)
    const inProject = yield* projectWorkflows
    const files = inProject.filter(({ name }) => name === word).map(({ file }) => file)
    if (files.length > 1)
      return yield* usage(`Several files define ${Text.quote(word)}: ${files.map(Text.quote).join(", ")}`)
    if (files[0] !== undefined) return yield* fileTarget(files[0], app)
    const known = [...new Set([...workflows, ...inProject].map(({ name }) => Text.inline(name)))]
    const advice = known.length > 0 ? `These are here: ${known.join(", ")}` : "Give a file, deploy one, or add --module"
    return yield* usage(`There is no workflow ${Text.quote(word)}. ${advice}`)
  })
