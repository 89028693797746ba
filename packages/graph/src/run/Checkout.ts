/** Where the nodes of a turn work: in the folder in which the run was started, or in a git worktree. */
import * as Effect from "effect/Effect"
import { basename, dirname, join, resolve } from "node:path"
import type { WorktreeSettings } from "../format/Config.ts"
import { commitOf, type Git, WorktreeError } from "../worktree/Git.ts"
import { isWhole, makeWorktree } from "../worktree/Make.ts"
import { startOf, startOfCopy } from "../worktree/Start.ts"
import { BRANCH_PREFIX, readNote, type RepositoryLock, type Worktree, writeNote } from "../worktree/Worktree.ts"
import type { RunInput } from "./Input.ts"
import type { RunFolder } from "./RunFolder.ts"

export class Checkout {
  /** The run's own once the step that makes it has completed, or its parent's. */
  current: RunInput["sharedWorktree"]

  constructor(
    private readonly input: RunInput,
    private readonly folder: RunFolder,
    private readonly settings: WorktreeSettings,
    private readonly git: Git,
    private readonly lock: RepositoryLock
  ) {
    this.current = input.sharedWorktree
  }

  get cwd(): string {
    return this.current?.worktree.cwd ?? this.input.cwd
  }

  get baseBranch(): string {
    return this.input.baseBranch || (this.current?.worktree.baseBranch ?? "")
  }

  /** The run's folder has a name that no other run has, a fork included. */
  get branch(): string {
    return BRANCH_PREFIX + basename(this.folder.path)
  }

  use(worktree: Worktree): void {
    this.current = { worktree, noteFile: this.folder.worktreeNote }
  }

  /** Has the run's own worktree begin as a copy of this one. */
  copyFrom(original: Worktree): Effect.Effect<void, WorktreeError> {
    return writeNote(this.folder.worktreeNote, { original })
  }

  private hasBranch({ repository, branch }: Worktree): Effect.Effect<boolean> {
    return Effect.map(commitOf(this.git, repository, `refs/heads/${branch}`), (commit) => commit !== undefined)
  }

  private plan(repository: string, original: Worktree | undefined): Effect.Effect<Worktree, WorktreeError> {
    return Effect.gen(this, function* () {
      const { git, input, folder, settings, branch } = this
      const start = yield* original
        ? startOfCopy(git, original)
        : startOf(git, repository, input.baseBranch, settings.remote)
      const home = settings.path ? join(repository, settings.path) : join(dirname(folder.path), "..", "worktrees")
      const path = join(home, basename(folder.path))
      const cwd = resolve(path, yield* git(input.cwd, "rev-parse", "--show-prefix"))
      return { path, branch, ...start, cwd, repository }
    })
  }

  /** Makes the run's own worktree, or finds the one that it has. Nothing if the run was started in no repository. */
  open(): Effect.Effect<Worktree | undefined, WorktreeError> {
    return Effect.gen(this, function* () {
      const { git, settings } = this
      const noteFile = this.folder.worktreeNote
      const { worktree: known, original } = readNote(noteFile)
      if (known && isWhole(known, noteFile)) return known
      const repository = yield* Effect.catchIf(
        git(this.input.cwd, "rev-parse", "--show-toplevel"),
        ({ message }) => message.includes("not a git repository (or any"),
        () => Effect.succeed(undefined)
      )
      if (repository === undefined) return undefined
      const make = Effect.gen(this, function* () {
        const worktree = known ?? (yield* this.plan(repository, original))
        if (isWhole(worktree, noteFile)) yield* writeNote(noteFile, { worktree })
        else yield* makeWorktree(git, worktree, { noteFile, settings, hasBranch: yield* this.hasBranch(worktree) })
        return worktree
      })
      return yield* this.lock(repository, make)
    })
  }

  /** Brings back, from its branch, a worktree that somebody has removed under an open run. */
  restore(): Effect.Effect<void, WorktreeError> {
    return Effect.suspend(() => {
      if (this.current === undefined) return Effect.void
      const { worktree, noteFile } = this.current
      const isMissing = () => !isWhole(worktree, noteFile)
      const make = Effect.gen(this, function* () {
        const { path, branch } = worktree
        if (!(yield* this.hasBranch(worktree))) {
          const advice = "Resume it on the host that has them, or restart it"
          return yield* new WorktreeError({ message: `${path} and its branch ${branch} are gone. ${advice}` })
        }
        yield* makeWorktree(this.git, worktree, { noteFile, settings: this.settings, hasBranch: true })
        yield* Effect.logWarning(`The worktree ${path} was gone, and has been made again from the commits of ${branch}`)
      })
      return isMissing() ? Effect.asVoid(this.lock(worktree.repository, Effect.when(make, isMissing))) : Effect.void
    })
  }
}
