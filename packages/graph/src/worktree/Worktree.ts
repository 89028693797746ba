/** A run's git worktree, and the note of it that the run's folder keeps for a later turn and for the purge. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as RcMap from "effect/RcMap"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { WorktreeError } from "./Git.ts"

export const BRANCH_PREFIX = "runfold/"

/** The output of the step `#worktree`. */
export const Worktree = Schema.Struct({
  path: Schema.String,
  branch: Schema.String,
  /** Empty if the branch started from a commit that was on none. */
  baseBranch: Schema.String,
  /** Where the branch started. */
  commit: Schema.String,
  /** Where nodes run: the same folder of the worktree as the one in which the run was started. */
  cwd: Schema.String,
  /** The root of the checkout in which the run was started. */
  repository: Schema.String
})
export type Worktree = typeof Worktree.Type

/** Without its `.git`, a folder inside the repository would lead git to the user's own checkout. */
export const hasGitLink = (path: string): boolean => existsSync(join(path, ".git"))

const Note = Schema.Struct({
  worktree: Schema.optional(Worktree),
  /** Its making began and did not end, so no node has run in it and it may be thrown away. */
  isPartial: Schema.optional(Schema.Boolean),
  /** The entries of `copyFiles`, and their digest when they were copied. */
  copied: Schema.optional(Schema.Struct({ entries: Schema.Array(Schema.String), digest: Schema.String })),
  /** Of a fork whose own worktree is yet to be made: the one that it is to be a copy of. */
  original: Schema.optional(Worktree)
})
export type Note = typeof Note.Type

const decodeNote = Schema.decodeSync(Schema.parseJson(Note))

/** One that is missing or damaged is empty, which lets nothing be deleted. */
export const readNote = (file: string): Note =>
  Either.getOrElse(
    Either.try(() => decodeNote(readFileSync(file, "utf8"))),
    () => ({})
  )

/** It is not interrupted, so that no copy or deletion goes on behind a later one. */
export const onDisk = <A>(act: () => A | Promise<A>): Effect.Effect<A, WorktreeError> =>
  Effect.uninterruptible(
    Effect.tryPromise({
      try: async () => act(),
      catch: (error) => new WorktreeError({ message: (error as Error).message })
    })
  )

/** Flushed, since an `isPartial` that came back after a power cut would throw work away. */
export const writeNote = (file: string, note: Note): Effect.Effect<void, WorktreeError> =>
  onDisk(() => writeFileSync(file, JSON.stringify(note), { mode: 0o600, flush: true }))

/** Runs one change of a repository at a time, since git fails on meeting a worktree that is half made. */
export type RepositoryLock = <A, E>(repository: string, change: Effect.Effect<A, E>) => Effect.Effect<A, E>

export const makeRepositoryLock: Effect.Effect<RepositoryLock, never, Scope.Scope> = Effect.map(
  RcMap.make({ lookup: (_repository: string) => Effect.makeSemaphore(1) }),
  (locks) => (repository, change) =>
    Effect.scoped(Effect.flatMap(RcMap.get(locks, repository), (lock) => lock.withPermits(1)(change)))
)
