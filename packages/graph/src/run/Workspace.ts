/** What the bodies of a turn's steps work with. Making one touches nothing, so a replay has no effect. */
import type { Journal } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { createHash, randomBytes } from "node:crypto"
import { appendFileSync, mkdirSync, statSync } from "node:fs"
import { dirname, join } from "node:path"
import type { AgentExecutor } from "../AgentExecutor.ts"
import { makeSupervisor, type Supervisor } from "../process/Supervisor.ts"
import type { Leftovers } from "../process/Leftovers.ts"
import type { RunInput } from "./Input.ts"
import { NodeError } from "./Scope.ts"
import { makeTranscript, type Transcript } from "./Transcript.ts"

/** What all the runs of one layer share. */
export interface Shared {
  readonly cwd: string
  readonly directory: string
  readonly agent: AgentExecutor["Type"] | undefined
  readonly leftovers: Leftovers
  readonly slots: Effect.Semaphore
}

export interface Workspace extends Pick<Shared, "agent"> {
  readonly journal: Journal
  readonly input: RunInput
  readonly artifacts: string
  readonly logs: string
  readonly scratch: string
  readonly transcript: Transcript
  readonly supervisor: Supervisor
  /** Runs a node's work once there is room for it, nothing is left of an earlier turn's, and its folders exist. */
  readonly admit: <A, E>(work: Effect.Effect<A, E>) => Effect.Effect<A, E | NodeError>
}

/** An id can be any text, and can be used again after a purge, so the folder's name has a part of its own. */
export const transcriptPath = (directory: string, runId: string, unique = randomBytes(4).toString("hex")): string =>
  join(directory, "runs", `${runId.replace(/[^\w-]/g, "_").slice(0, 40)}-${unique}`, "transcript.log")

export const fileSystem = <A>(what: string, act: () => A): Effect.Effect<A, NodeError> =>
  Effect.try({ try: act, catch: (error) => new NodeError({ message: `Cannot ${what}: ${(error as Error).message}` }) })

export const makeWorkspace = (
  shared: Shared,
  journal: Journal,
  input: RunInput
): Effect.Effect<Workspace, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { runId, nonce, transcriptPath: recorded } = journal.run.created
    // A child that a process without this runner created has none on record.
    const path =
      recorded ?? transcriptPath(shared.directory, runId, createHash("sha256").update(nonce).digest("hex").slice(0, 8))
    const scratch = dirname(path)
    const [artifacts, logs] = [join(scratch, "artifacts"), join(scratch, "logs")]
    const transcript = yield* makeTranscript(path)
    const supervisor = yield* makeSupervisor(journal, shared.leftovers)
    const prepare = Effect.all([
      supervisor.recover,
      fileSystem("use the run's working directory", () => statSync(`${input.cwd}/`)),
      fileSystem("make the run's folders", () => {
        for (const folder of [artifacts, logs, input.stateDirectory]) mkdirSync(folder, { recursive: true })
        // So that it can be followed before anything is written.
        appendFileSync(path, "")
      })
    ])
    const admit: Workspace["admit"] = (work) => shared.slots.withPermits(1)(Effect.zipRight(prepare, work))
    return { agent: shared.agent, journal, input, artifacts, logs, scratch, transcript, supervisor, admit }
  })
