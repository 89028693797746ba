/**
 * The `code` of a graph's definition, which is a stored format: the data of the file and of its includes, with the
 * commands and scripts that they name and the project's settings. It holds no path of theirs, so the same files give the same version on any machine.
 */
import { type Definition, InvalidDefinition } from "@runfold/core"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { ProjectSettings } from "./Config.ts"
import { parseJson } from "./Data.ts"

export const RUNNER = "graph"
export const FORMAT = 1

const named = <A>(value: Schema.Schema<A>) => Schema.Array(Schema.Tuple(Schema.String, value))

export const Requirement = Schema.Literal("agent", "bash", "bun", "uv")
export type Requirement = typeof Requirement.Type

const StoredFile = Schema.Struct({
  data: Schema.Unknown,
  commands: named(Schema.String),
  scripts: named(Schema.Struct({ runtime: Schema.Literal("bun", "uv"), text: Schema.String })),
  /** Indexes into `files`. */
  includes: named(Schema.Number),
  /** The versions of sub-workflows. */
  workflows: named(Schema.String)
})
export type StoredFile = typeof StoredFile.Type

const Bundle = Schema.Struct({
  format: Schema.Literal(FORMAT),
  /** Of the sub-workflows too. */
  requires: Schema.Array(Requirement),
  /** A sub-workflow, at any depth, can wait for a person. */
  gatedChildren: Schema.Boolean,
  /** The versions of those among its own sub-workflows that can. Without this list, any of them may. */
  gatedVersions: Schema.optional(Schema.Array(Schema.String)),
  /** Absent if the project has none. */
  project: Schema.optional(ProjectSettings),
  /** The workflow's own is first. */
  files: Schema.Array(StoredFile)
})
export type Bundle = typeof Bundle.Type

const decode = Schema.decodeUnknownEither(Bundle)
const decodeFormat = Schema.decodeUnknownEither(Schema.parseJson(Schema.Struct({ format: Schema.Number })))

export const readBundle = ({ name, code }: Definition): Either.Either<Bundle, InvalidDefinition> =>
  Either.mapLeft(decode(parseJson(code)), () => {
    const format = Either.getOrUndefined(decodeFormat(code))?.format ?? FORMAT
    const why =
      format > FORMAT
        ? `is stored in graph format ${format}, and this release reads format ${FORMAT}. Upgrade Runfold`
        : "is not a stored graph. Make its definition with Graph.load"
    return new InvalidDefinition({ workflow: name, message: `Workflow ${JSON.stringify(name)} ${why}` })
  })
