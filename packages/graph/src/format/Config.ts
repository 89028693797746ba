/** The keys of a project's `config.yaml` that have an effect. */
import * as Schema from "effect/Schema"
import { Any, expected, Flag, Mapping, optional, required, Words } from "./Shape.ts"

const isInsideRepository = (path: string): boolean => {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".")
  return !/^[/~]|\0/.test(path) && parts.length > 0 && parts.every((part) => !/^\.(\.|git)$/i.test(part))
}

const RepositoryPath = Words.pipe(Schema.filter(isInsideRepository)).annotations(
  expected(`a path inside the repository, relative to its root, with no ".." or ".git"`)
)

const Preset = Schema.Struct(
  { provider: optional(Words, "Defaults to the node's"), model: required(Words, "What the name stands for") },
  { key: Schema.String, value: Any }
)

const WorktreeSettings = Schema.Struct({
  baseBranch: optional(Words, "$BASE_BRANCH, from which a worktree's branch starts"),
  remote: optional(Words, "The remote that has the base branch"),
  path: optional(RepositoryPath, "The folder that holds the worktrees"),
  copyFiles: optional(Schema.Array(RepositoryPath), "Ignored files and folders to copy into a new worktree"),
  initSubmodules: optional(Flag, "Check out submodules in a new worktree. Default true")
})
export type WorktreeSettings = typeof WorktreeSettings.Type

const tier = optional(Preset, "What this model name stands for")

export const Config = Schema.Struct({
  assistant: optional(Words, "The default provider"),
  assistants: optional(Schema.Record({ key: Schema.String, value: Mapping }), "Each provider's default settings"),
  aliases: optional(Schema.Record({ key: Schema.String, value: Preset }), "Model names that begin with @"),
  tiers: optional(Schema.Struct({ small: tier, medium: tier, large: tier }), "Model names by size"),
  docs: optional(Schema.Struct({ path: optional(Words, "$DOCS_DIR") }), "Where the documentation is"),
  worktree: optional(WorktreeSettings, "How a run's worktree is made")
})

/** What a definition keeps of the project around its file. */
export const ProjectSettings = Schema.Struct({
  ...Config.fields,
  isArchon: optional(Flag, "The project folder is .archon, whose graphs expect a worktree for their agents")
})
export type ProjectSettings = typeof ProjectSettings.Type
