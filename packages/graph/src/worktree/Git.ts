/** Runs git, and asks it about remotes. No shell is involved, and a name from a file never stands where an option could. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { execFile } from "node:child_process"
import { quote } from "../format/Suggest.ts"
import type { StepCommand, Supervisor } from "../process/Supervisor.ts"

export class WorktreeError extends Data.TaggedError("WorktreeError")<{ readonly message: string }> {}

/** Runs git in a folder, and yields what it printed, less the final newline. */
export type Git = (folder: string, ...args: ReadonlyArray<string>) => Effect.Effect<string, WorktreeError>

/** Git sets these for its hooks. A run that a hook started would inherit them, and change the hook's checkout. */
export const NO_OUTER_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_PREFIX: undefined
}

/** Its messages are read, and nobody is there to type a password. */
const GIT_ENVIRONMENT = { ...NO_OUTER_REPOSITORY, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0" }

const gitResult = (stdout: string, failure: string | undefined): Effect.Effect<string, WorktreeError> =>
  failure === undefined
    ? Effect.succeed(stdout.replace(/\n$/, ""))
    : new WorktreeError({ message: `git: ${failure.trim()}` })

/** Runs git as a node's process is run, so that none goes on beside the turn that follows a crash. */
export const supervisedGit =
  (supervisor: Supervisor, { cwd, maskStream }: Pick<StepCommand, "cwd" | "maskStream">): Git =>
  (folder, ...args) =>
    supervisor
      .run({
        program: "git",
        args: ["-C", folder, ...args],
        stepId: "#git",
        cwd,
        temporaryFolder: cwd,
        env: GIT_ENVIRONMENT,
        maxBytes: Infinity,
        maskStream,
        report: () => {}
      })
      .pipe(
        Effect.mapError(({ message }) => new WorktreeError({ message })),
        Effect.flatMap(({ exitCode, stdout, stderr }) =>
          gitResult(stdout, exitCode === 0 ? undefined : stderr || `exited with code ${exitCode}`)
        )
      )

/** For use outside a turn, where there is no supervisor. */
export const plainGit: Git = (folder, ...args) =>
  Effect.async((resume, signal) => {
    const options = { signal, env: { ...process.env, ...GIT_ENVIRONMENT }, maxBuffer: Infinity }
    execFile("git", ["-C", folder, ...args], options, (error, stdout, stderr) =>
      resume(gitResult(stdout, error ? stderr || error.message : undefined))
    )
  })

export const orNothing = <A>(effect: Effect.Effect<A, WorktreeError>): Effect.Effect<A | undefined> =>
  Effect.orElseSucceed(effect, () => undefined)

/** `ref` is `HEAD` or a full name, such as `refs/heads/main`. */
export const commitOf = (git: Git, folder: string, ref: string): Effect.Effect<string | undefined> =>
  orNothing(git(folder, "rev-parse", "--verify", "--quiet", `${ref}^{commit}`))

/** The one that is asked for, or else `origin`, or else the only one. Nothing if the repository has none. */
export const remoteOf = (
  git: Git,
  folder: string,
  wanted: string | undefined
): Effect.Effect<string | undefined, WorktreeError> =>
  Effect.flatMap(git(folder, "remote"), (listed) => {
    const names = listed.split("\n").filter(Boolean)
    if (names.includes(wanted ?? "origin")) return Effect.succeed(wanted ?? "origin")
    if (wanted === undefined && names.length <= 1) return Effect.succeed(names[0])
    const known = names.length === 0 ? "It has none" : `It has ${names.map(quote).join(", ")}`
    const advice = "Set worktree.remote in config.yaml"
    return new WorktreeError({
      message: `The repository has no remote ${quote(wanted ?? "origin")}. ${known}. ${advice}`
    })
  })

/** Asks only the local repository, which remembers the remote's default branch from when it was cloned. */
export const knownDefaultBranch = (git: Git, folder: string, remote: string): Effect.Effect<string | undefined> => {
  const prefix = `refs/remotes/${remote}/`
  return orNothing(Effect.map(git(folder, "symbolic-ref", `${prefix}HEAD`), (ref) => ref.slice(prefix.length)))
}
