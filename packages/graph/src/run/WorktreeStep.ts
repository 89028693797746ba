/** The step that makes a run's worktree before any node starts, and records where it is. */
import type { StepInfo } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type Data, fromStored } from "../format/Data.ts"
import { readNote, Worktree } from "../worktree/Worktree.ts"
import { rulesOf } from "./Rules.ts"
import { type Failed, NodeError } from "./Scope.ts"
import { runStep, Skipped, type Steps } from "./Steps.ts"
import type { Task } from "./Tasks.ts"
import type { Workspace } from "./Workspace.ts"

const IDENTITY = runStep("worktree")

const decode = ({ secrets }: Workspace, output: Data): Worktree =>
  Schema.decodeUnknownSync(Worktree)(secrets.reveal(output))

const notInRepository = (cwd: string): string => `${cwd} is not in a git repository`

const open = (workspace: Workspace, step: StepInfo) =>
  Effect.gen(function* () {
    const { checkout, input, transcript } = workspace
    const refuse = (why: string) => {
      const advice = "To work in the folder itself, start a run with --no-worktree"
      return new NodeError({ message: `Cannot make the run's worktree. ${why}\n${advice}` })
    }
    const worktree = yield* Effect.mapError(checkout.open(), ({ message }) => refuse(message))
    if (worktree === undefined) {
      const why = notInRepository(input.cwd)
      return input.worktree === true ? yield* refuse(why) : new Skipped(`${why}, so the nodes work there`)
    }
    transcript.write(step, `${worktree.path} on branch ${worktree.branch}\n`)
    return worktree
  })

/** Yields the step's failure, if it failed. Whether there is such a step is in the run's input, and so never changes. */
export function* enterWorktree(steps: Steps): Task<Failed | undefined> {
  const { workspace, state } = steps
  if (!workspace.input.worktree || rulesOf(state) === 1) return undefined
  const settled = yield* steps.work(IDENTITY, (step) => workspace.whenReady(open(workspace, step)))
  if (settled.status === "completed") workspace.checkout.use(decode(workspace, settled.output))
  return settled.status === "failed" ? settled : undefined
}

/** A fork has copied the step of its original, whose files it must leave alone. So it makes the step again. */
export const leaveOriginalWorktree = (workspace: Workspace) =>
  Effect.gen(function* () {
    const { journal, checkout } = workspace
    const result = journal.run.steps.get(IDENTITY.stepId)?.result
    if (journal.dry || result?._tag !== "Completed" || result.skipped !== undefined) return
    const original = decode(workspace, fromStored(result.output))
    if (original.branch === checkout.branch) return
    yield* Effect.orDie(workspace.whenReady(checkout.copyFrom(original)))
    yield* journal.forget([IDENTITY.stepId])
  })

/** A sub-run's fork has no parent, and must leave that one's files alone too. Its log has no step to make again. */
export const leaveSharedWorktree = ({ journal, checkout, folder, input, whenReady }: Workspace) =>
  Effect.gen(function* () {
    if (journal.dry || input.sharedWorktree === undefined || journal.run.created.parent !== undefined) return
    const { worktree: own, original } = readNote(folder.worktreeNote)
    if (own && !original) return checkout.use(own)
    checkout.current = undefined
    if (!own) yield* whenReady(checkout.copyFrom(input.sharedWorktree.worktree))
    checkout.use((yield* whenReady(checkout.open())) ?? (yield* Effect.dieMessage(notInRepository(input.cwd))))
  }).pipe(Effect.orDie)
