/** Finds the commit from which a new worktree's branch starts. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { quote } from "../format/Suggest.ts"
import { commitOf, type Git, knownDefaultBranch, orNothing, remoteOf, WorktreeError } from "./Git.ts"
import { hasGitLink, type Worktree } from "./Worktree.ts"

export type Start = Pick<Worktree, "baseBranch" | "commit">

const NETWORK_TIMEOUT_MS = 120_000

const overNetwork = Effect.timeoutFail({
  duration: NETWORK_TIMEOUT_MS,
  onTimeout: () => new WorktreeError({ message: `git: no answer within ${NETWORK_TIMEOUT_MS} ms` })
})

/** A repository that was pushed and not cloned has no note of it. */
const defaultBranchOf = (git: Git, repository: string, remote: string) =>
  Effect.gen(function* () {
    const known = yield* knownDefaultBranch(git, repository, remote)
    if (known !== undefined) return known
    const listed = yield* orNothing(overNetwork(git(repository, "ls-remote", "--symref", "--", remote, "HEAD")))
    return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listed ?? "")?.[1]
  })

const fromCheckout = (git: Git, repository: string) =>
  Effect.gen(function* () {
    const commit = yield* commitOf(git, repository, "HEAD")
    if (commit === undefined) return yield* new WorktreeError({ message: "The repository has no commit yet" })
    return { commit, baseBranch: yield* git(repository, "branch", "--show-current") }
  })

const fromBranch = (git: Git, repository: string, baseBranch: string, remote: string | undefined) =>
  Effect.gen(function* () {
    const [local, named] = [`refs/heads/${baseBranch}`, `The base branch ${quote(baseBranch)}`]
    // This also refuses what git would read as a pattern, a second ref or an ancestor.
    if (!(yield* Effect.isSuccess(git(repository, "check-ref-format", local)))) {
      return yield* new WorktreeError({ message: `${named} is not a name that git allows` })
    }
    if (remote === undefined) {
      const commit = yield* commitOf(git, repository, local)
      return commit ? { commit, baseBranch } : yield* new WorktreeError({ message: `${named} does not exist` })
    }
    const tracking = `refs/remotes/${remote}/${baseBranch}`
    const fetch = git(
      repository,
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-auto-gc",
      "--",
      remote,
      `+${local}:${tracking}`
    )
    const failure = Either.match(yield* Effect.either(overNetwork(fetch)), {
      onLeft: ({ message }) => `${named} cannot be fetched from ${quote(remote)} (${message.split("\n")[0]})`,
      onRight: () => undefined
    })
    for (const ref of [tracking, local]) {
      const commit = yield* commitOf(git, repository, ref)
      if (commit === undefined) continue
      if (failure) yield* Effect.logWarning(`${failure}, so the worktree starts from ${ref} as it is here`)
      return { commit, baseBranch }
    }
    return yield* new WorktreeError({ message: `${failure ?? named}, and does not exist here` })
  })

/** `baseBranch` is empty if the run has none. */
export const startOf = (
  git: Git,
  repository: string,
  baseBranch: string,
  wantedRemote: string | undefined
): Effect.Effect<Start, WorktreeError> =>
  Effect.gen(function* () {
    const remote = yield* remoteOf(git, repository, wantedRemote)
    const branch = baseBranch || (remote && (yield* defaultBranchOf(git, repository, remote)))
    return yield* branch ? fromBranch(git, repository, branch, remote) : fromCheckout(git, repository)
  })

/** A fork goes on from where its original is now. */
export const startOfCopy = (
  git: Git,
  { repository, path, branch, baseBranch, commit }: Worktree
): Effect.Effect<Start> =>
  Effect.gen(function* () {
    const inWorktree = hasGitLink(path) ? yield* commitOf(git, path, "HEAD") : undefined
    const latest = inWorktree ?? (yield* commitOf(git, repository, `refs/heads/${branch}`))
    if (latest === undefined) {
      yield* Effect.logWarning(
        `The original's worktree ${path} and its branch are gone, so the fork starts from ${commit}, and lacks what the copied steps wrote. To write that again, restart it`
      )
    }
    return { baseBranch, commit: latest ?? commit }
  })
