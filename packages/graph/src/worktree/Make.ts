/** Makes a worktree so that a crash at any point leaves either a whole one, or one that is known to be partial. */
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync } from "node:fs"
import { rm } from "node:fs/promises"
import { dirname, join } from "node:path"
import type { WorktreeSettings } from "../format/Config.ts"
import { makeIgnoredFolder } from "../run/RunFolder.ts"
import { copyEntries, copyWorktree, digestOfEntries } from "./Files.ts"
import { type Git, orNothing, WorktreeError } from "./Git.ts"
import { hasGitLink, onDisk, readNote, type Worktree, writeNote } from "./Worktree.ts"

export const isWhole = ({ path }: Worktree, noteFile: string): boolean =>
  hasGitLink(path) && readNote(noteFile).isPartial !== true

/** Has git forget a worktree whose folder is gone. It may never have known it. */
export const unregister = (git: Git, { repository, path }: Worktree): Effect.Effect<void> =>
  Effect.ignore(git(repository, "worktree", "remove", "--force", "--force", "--", path))

export const discardPartial = ({ path }: Worktree): Effect.Effect<void, WorktreeError> =>
  onDisk(() => rm(path, { recursive: true, force: true }))

const copyUncommitted = (git: Git, from: string, to: string) =>
  Effect.gen(function* () {
    const deleted = yield* git(from, "diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", "HEAD", "--")
    yield* onDisk(() => copyWorktree(from, to, deleted.split("\0").filter(Boolean)))
    // An index with unresolved conflicts has no tree.
    const staged = yield* orNothing(git(from, "write-tree"))
    if (staged !== undefined) yield* git(to, "read-tree", "--reset", staged)
  })

const fill = (git: Git, { repository, path, cwd }: Worktree, settings: WorktreeSettings, original?: Worktree) =>
  Effect.gen(function* () {
    if (settings.initSubmodules !== false && existsSync(join(path, ".gitmodules"))) {
      yield* git(path, "submodule", "update", "--init", "--recursive")
    }
    if (original && hasGitLink(original.path)) yield* copyUncommitted(git, original.path, path)
    const entries = settings.copyFiles ?? []
    yield* onDisk(() => copyEntries(repository, path, entries))
    yield* onDisk(() => mkdirSync(cwd, { recursive: true }))
    return { entries, digest: yield* onDisk(() => digestOfEntries(path, entries)) }
  })

/** Call it under the repository's lock, for a worktree that is not whole. A branch that exists keeps its commits. */
export const makeWorktree = (
  git: Git,
  worktree: Worktree,
  { noteFile, settings, hasBranch }: { noteFile: string; settings: WorktreeSettings; hasBranch: boolean }
): Effect.Effect<void, WorktreeError> =>
  Effect.gen(function* () {
    const { repository, path, branch, commit } = worktree
    const { isPartial, original } = readNote(noteFile)
    if (isPartial) yield* discardPartial(worktree)
    if (existsSync(path)) {
      return yield* new WorktreeError({ message: `${path} is no longer a git worktree. Move it away, and resume` })
    }
    if (hasBranch) yield* unregister(git, worktree)
    yield* writeNote(noteFile, { worktree, isPartial: true, original })
    yield* onDisk(() => makeIgnoredFolder(dirname(path)))
    // A branch that starts from a commit has no upstream, so a bare `git push` cannot reach the base branch.
    const target = hasBranch ? ["--", path, branch] : ["-b", branch, "--", path, commit]
    const copied = yield* git(repository, "worktree", "add", "--quiet", ...target).pipe(
      Effect.zipRight(fill(git, worktree, settings, original)),
      // Otherwise somebody might mend or make it by hand, and lose that work to the next try.
      Effect.tapError(() =>
        Effect.ignore(Effect.zipRight(discardPartial(worktree), writeNote(noteFile, { worktree, original })))
      )
    )
    yield* writeNote(noteFile, { worktree, copied })
  })
