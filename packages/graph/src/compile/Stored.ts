/** Compiles a stored definition. It reads nothing but the definition. */
import { type Definition, InvalidDefinition } from "@runfold/core"
import * as Either from "effect/Either"
import { readBundle } from "../format/Bundle.ts"
import { quote } from "../format/Suggest.ts"
import { compile } from "./Compile.ts"
import type { Workflow } from "./Model.ts"
import type { Source } from "./Source.ts"

const lookup = <A>(what: string, entries: ReadonlyArray<readonly [string, A]>) => {
  const values = new Map(entries)
  return (name: string) =>
    Either.fromNullable(
      values.get(name),
      () => `There was not exactly one ${what} ${quote(name)} when the file was loaded`
    )
}

export interface StoredWorkflow extends Workflow {
  /** It, or a sub-workflow at any depth, asks an agent. */
  readonly needsAgent: boolean
  /** Whether the sub-workflow of this version, or one below it, can wait for a person. With no version: whether any can. One that it does not name may. */
  readonly isGated: (version: string | undefined) => boolean
}

export const compileDefinition = (definition: Definition): Either.Either<StoredWorkflow, InvalidDefinition> =>
  Either.flatMap(readBundle(definition), ({ files, requires, gatedChildren, gatedVersions, project = {} }) => {
    const errors: Array<string> = []
    const sources: Array<Source> = files.map(({ data, commands, scripts, includes, workflows }) => {
      const indexOf = lookup("workflow", includes)
      return {
        data,
        project,
        isStored: true,
        // The first release stored a `quota` as an unknown key, whatever it held.
        report: (severity, path, message) =>
          void (severity === "error" && !path.includes("quota") && errors.push(message)),
        command: lookup("command", commands),
        script: lookup("script", scripts),
        workflow: lookup("workflow", workflows),
        include: (name) =>
          Either.flatMap(indexOf(name), (index) => Either.fromNullable(sources[index], () => "An include is missing"))
      }
    })
    const workflow = sources[0] && compile(sources[0])
    // A child keeps its version when its parent is upgraded to a file that names another.
    const named = new Set(files.flatMap(({ workflows }) => workflows.map(([, version]) => version)))
    const isGated = (version: string | undefined) =>
      version === undefined ? gatedChildren : !named.has(version) || (gatedVersions?.includes(version) ?? gatedChildren)
    if (workflow && errors.length === 0)
      return Either.right({ ...workflow, isGated, needsAgent: requires.includes("agent") })
    const message = `The stored graph of workflow ${quote(definition.name)} is invalid: ${errors.join("; ") || "it is empty"}`
    return Either.left(new InvalidDefinition({ workflow: definition.name, message }))
  })
