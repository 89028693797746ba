/** What the nodes of one turn work with: folders, transcript and processes. Making it touches nothing, as a replay requires. */
import type { Journal } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { statSync } from "node:fs"
import type { AgentExecutor } from "../AgentExecutor.ts"
import type { WorktreeSettings } from "../format/Config.ts"
import { isPosix, NEEDS_POSIX } from "../process/Platform.ts"
import type { ProcessGroups } from "../process/ProcessGroups.ts"
import type { SigtermWatch } from "../process/Shutdown.ts"
import { makeSupervisor, type Supervisor } from "../process/Supervisor.ts"
import { makeSecrets, type Secrets } from "../secrets/Secrets.ts"
import { supervisedGit } from "../worktree/Git.ts"
import type { RepositoryLock } from "../worktree/Worktree.ts"
import { Checkout } from "./Checkout.ts"
import type { RunInput } from "./Input.ts"
import { makeIgnoredFolder, makeRunFolder, type RunFolder, runFolderOf } from "./RunFolder.ts"
import { NodeError } from "./Scope.ts"
import { makeTranscript, type Transcript } from "./Transcript.ts"

/** What all the runs of one `GraphRunner.layer` share. */
export interface RunnerContext {
  readonly cwd: string
  readonly directory: string
  readonly agent: AgentExecutor["Type"] | undefined
  readonly groups: ProcessGroups
  readonly sigterm: SigtermWatch
  /** A permit for each node that may run a process or an agent at once. */
  readonly slots: Effect.Semaphore
  readonly lockRepository: RepositoryLock
}

export interface Workspace extends Pick<RunnerContext, "agent"> {
  readonly journal: Journal
  readonly input: RunInput
  readonly folder: RunFolder
  readonly checkout: Checkout
  readonly secrets: Secrets
  readonly transcript: Transcript
  readonly supervisor: Supervisor
  /** Runs a node's work once it has a slot, no process of an earlier turn's work is left, and the run's folders exist. */
  readonly whenReady: <A, E>(work: Effect.Effect<A, E>) => Effect.Effect<A, E | NodeError>
}

/** A failure reads "Cannot `what`: …". */
export const tryFileSystem = <A>(what: string, act: () => A): Effect.Effect<A, NodeError> =>
  Effect.try({ try: act, catch: (error) => new NodeError({ message: `Cannot ${what}: ${(error as Error).message}` }) })

const checkFolder = (path: string) => tryFileSystem("use the run's working directory", () => statSync(`${path}/`))

export const makeWorkspace = (
  runner: RunnerContext,
  journal: Journal,
  input: RunInput,
  worktreeSettings: WorktreeSettings
): Effect.Effect<Workspace, never, Scope.Scope> =>
  Effect.gen(function* () {
    const folder = runFolderOf(runner.directory, journal.run)
    // A fork keeps the seed, and so can restore the secrets in the outputs that it copied.
    const secrets = makeSecrets(input.secretSalt ?? journal.run.created.seed, journal.dry)
    const transcript = yield* makeTranscript(folder.transcript, journal.run.turn)
    const supervisor = yield* makeSupervisor(journal, runner.groups, runner.sigterm)
    const git = supervisedGit(supervisor, { cwd: folder.path, maskStream: secrets.maskStream })
    const checkout = new Checkout(input, folder, worktreeSettings, git, runner.lockRepository)
    const prepare = Effect.gen(function* () {
      if (!isPosix()) yield* new NodeError({ message: NEEDS_POSIX })
      yield* supervisor.endEarlierTurns
      yield* checkFolder(checkout.current?.worktree.repository ?? input.cwd)
      yield* tryFileSystem("make the run's folders", () => {
        makeRunFolder(folder)
        makeIgnoredFolder(input.stateDirectory)
      })
      if (checkout.current === undefined) return
      yield* Effect.mapError(
        checkout.restore(),
        ({ message }) => new NodeError({ message: `Cannot use the run's worktree. ${message}` })
      )
      yield* checkFolder(checkout.cwd)
    })
    const whenReady: Workspace["whenReady"] = (work) => runner.slots.withPermits(1)(Effect.zipRight(prepare, work))
    return { agent: runner.agent, journal, input, folder, checkout, secrets, transcript, supervisor, whenReady }
  })
