/** Removes the worktree of a purged run and its branch, each only if nothing would be lost with it. */
import * as Effect from "effect/Effect"
import { existsSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { digestOfEntries } from "./Files.ts"
import { commitOf, plainGit as git, WorktreeError } from "./Git.ts"
import { discardPartial, unregister } from "./Make.ts"
import {
  BRANCH_PREFIX,
  hasGitLink,
  type Note,
  onDisk,
  readNote,
  type RepositoryLock,
  type Worktree
} from "./Worktree.ts"

/** The branches of other runs do not count, since they may be purged at the same time. */
const hasOwnCommits = (folder: string, ref: string) =>
  Effect.map(
    git(
      folder,
      "rev-list",
      "-1",
      ref,
      "--not",
      `--exclude=${BRANCH_PREFIX}*`,
      "--branches",
      "--remotes",
      "--tags",
      "--"
    ),
    (commit) => commit !== ""
  )

/** `git status` shows no change to a file that is marked `assume-unchanged` or `skip-worktree`. */
const hasHiddenFiles = (path: string) =>
  Effect.map(git(path, "ls-files", "-v", "-z"), (listed) =>
    listed.split("\0").some((line) => /^[a-zS] /.test(line) && existsSync(join(path, line.slice(2))))
  )

const unsavedWork = ({ path }: Worktree, { copied }: Note) =>
  Effect.gen(function* () {
    if (!hasGitLink(path)) return "it is no longer a git worktree"
    const changes = yield* git(path, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
    if (changes !== "") return "it has changes that are not committed"
    if (yield* hasHiddenFiles(path)) return "it has files whose changes git was told to overlook"
    const others = yield* git(path, "worktree", "list", "--porcelain")
    if (others.includes(`worktree ${realpathSync(path)}/`)) return "it holds another worktree"
    // Git names a folder, and not its files, only where another repository begins.
    const clones = yield* git(path, "ls-files", "--others", "--ignored", "--exclude-standard", "--", "*/")
    if (clones !== "") return "it holds another repository"
    const isDetached = (yield* git(path, "branch", "--show-current")) === ""
    if (isDetached && (yield* hasOwnCommits(path, "HEAD"))) return "it has commits that are on no branch"
    const isChanged = copied && copied.digest !== (yield* onDisk(() => digestOfEntries(path, copied.entries)))
    return isChanged ? "files under worktree.copyFiles have changed in it" : undefined
  })

const remove = (worktree: Worktree, note: Note) =>
  Effect.gen(function* () {
    const { repository, path, branch } = worktree
    if (note.isPartial) yield* discardPartial(worktree)
    if (existsSync(path)) {
      const why = yield* unsavedWork(worktree, note)
      if (why !== undefined) return yield* new WorktreeError({ message: why })
      yield* git(repository, "worktree", "remove", "--", path)
    } else yield* unregister(git, worktree)
    const ref = `refs/heads/${branch}`
    if ((yield* commitOf(git, repository, ref)) === undefined) return
    if (yield* hasOwnCommits(repository, ref)) {
      return yield* Effect.logWarning(`The branch ${branch} is kept: it has commits that are neither merged nor pushed`)
    }
    // Git refuses if the user has checked it out.
    yield* Effect.ignore(git(repository, "branch", "-D", "--", branch))
  })

/** What stays is named in a warning, and is the user's from then on. */
export const removeWorktree = (noteFile: string, lock: RepositoryLock): Effect.Effect<void> =>
  Effect.suspend(() => {
    const note = readNote(noteFile)
    const { worktree } = note
    if (worktree === undefined) return Effect.void
    return Effect.catchAll(lock(worktree.repository, remove(worktree, note)), ({ message }) =>
      Effect.logWarning(`The worktree ${worktree.path} is kept: ${message}`)
    )
  })
