/** A compiled workflow as the engine's `Program`. */
import { type Outcome, type Program, serializeError, StepId } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { statSync } from "node:fs"
import { join } from "node:path"
import { matchInputs } from "../compile/Inputs.ts"
import type { Workflow } from "../compile/Model.ts"
import type { StoredWorkflow } from "../compile/Stored.ts"
import { toStored } from "../format/Data.ts"
import { removeEarlierTemporaryFiles } from "./Environment.ts"
import { evaluate } from "./Evaluate.ts"
import { basisOf, fingerprint } from "./Fingerprint.ts"
import { comparableInput, decodeInput, encodeInput } from "./Input.ts"
import { resumptionOf } from "./Resumption.ts"
import { rulesOf } from "./Rules.ts"
import { newTranscriptPath } from "./RunFolder.ts"
import { Scheduler } from "./Scheduler.ts"
import { failureOf, firstOutput, type Scope } from "./Scope.ts"
import { runStep, Steps } from "./Steps.ts"
import type { Task } from "./Tasks.ts"
import { makeWorkspace, type RunnerContext, tryFileSystem, type Workspace } from "./Workspace.ts"
import { enterWorktree, leaveOriginalWorktree, leaveSharedWorktree } from "./WorktreeStep.ts"

const topScope = (
  { input, checkout, folder, journal, secrets }: Workspace,
  { project }: Workflow
): Omit<Scope, "results"> => ({
  rules: rulesOf(journal.run),
  secrets,
  inputs: input.inputs,
  previous: undefined,
  outer: undefined,
  variables: {
    ARGUMENTS: input.arguments,
    USER_MESSAGE: input.arguments,
    CONTEXT: input.context,
    EXTERNAL_CONTEXT: input.context,
    ISSUE_CONTEXT: input.context,
    ARTIFACTS_DIR: folder.artifacts,
    STATE_DIR: input.stateDirectory,
    WORKFLOW_ID: journal.run.created.runId,
    BASE_BRANCH: checkout.baseBranch,
    DOCS_DIR: project.docs?.path ?? "docs/"
  }
})

/** A resume reconsiders skipped nodes. This forgets them in one commit, where the scheduler would need one for each. */
function* forgetSkipped({ state, tasks, workspace }: Steps, { graph }: Workflow): Task<void> {
  if (state.epoch === 1 || workspace.journal.dry) return
  const stepIds = [...graph.nodes.keys()]
    .map(({ id }) => StepId.make(undefined, id))
    .filter((stepId) => {
      const step = state.steps.get(stepId)
      return step?.status === "skipped" && step.epoch < state.epoch
    })
  yield* tasks.forget(stepIds)
}

function* recordOutcome(steps: Steps, { returns: node, outcomeField: field }: Workflow, scope: Scope): Task<void> {
  if (node === undefined || field === undefined) return
  const verdict = Either.getOrUndefined(evaluate({ kind: "output", node, field }, scope))
  const basis = typeof verdict === "boolean" ? fingerprint(verdict) : undefined
  const identity = { ...runStep("outcome"), meta: { basis: basis ?? null } }
  const recorded = steps.state.steps.get(identity.stepId)
  if (recorded && basisOf(recorded) !== basis) yield* steps.tasks.forget([identity.stepId])
  if (basis !== undefined) yield* steps.record(identity, Either.right(verdict ? "succeeded" : "failed"))
}

function* main(steps: Steps, workflow: StoredWorkflow): Task<Outcome> {
  const { workspace } = steps
  const { graph, returns } = workflow
  const scheduler = new Scheduler(steps, workflow)
  const unmade = yield* enterWorktree(steps)
  if (unmade) return { _tag: "Failed", error: unmade.error, blame: [unmade.stepId] }
  const around = topScope(workspace, workflow)
  yield* forgetSkipped(steps, workflow)
  const results = yield* scheduler.graph(graph, around)
  yield* recordOutcome(steps, workflow, { ...around, results })
  const failed = failureOf(graph, results)
  if (failed) return { _tag: "Failed", ...failed }
  if (![...results.values()].some(({ status }) => status === "completed")) {
    return { _tag: "Failed", error: { name: "NothingCompleted", message: "Every node was skipped" }, blame: [] }
  }
  if (workflow.needsEvidence) {
    const path = join(workspace.folder.artifacts, "evidence.json")
    const look = tryFileSystem("find the evidence that evidence_policy requires", () => statSync(path))
    const evidence = yield* steps.work(runStep("evidence"), () => Effect.as(look, path))
    if (evidence.status === "failed") return { _tag: "Failed", error: evidence.error, blame: [evidence.stepId] }
  }
  const returned = returns && results.get(returns)
  const output = returned ? ("output" in returned ? returned.output : "") : firstOutput(graph, results)
  return Either.match(toStored(output, workspace.journal.values), {
    onLeft: (error): Outcome => ({ _tag: "Defect", error: serializeError(error), blame: [] }),
    onRight: (stored): Outcome => ({ _tag: "Completed", output: stored })
  })
}

export const makeProgram = (workflow: StoredWorkflow, runner: RunnerContext): Program => ({
  encodeInput: encodeInput(workflow, runner),
  comparableInput,
  transcriptPath: (runId) => newTranscriptPath(runner.directory, runId),
  execute: (journal) =>
    Effect.gen(function* () {
      const stored = decodeInput(journal.run.created.input, rulesOf(journal.run))
      // The run may have begun on a version that had fewer inputs.
      const { defaults, missing } = matchInputs(workflow.name, workflow.inputs, Object.keys(stored.inputs))
      if (journal.dry && missing.length > 0) {
        return { _tag: "Defect", error: { name: "InvalidInput", message: missing.join(". ") }, blame: [] } as const
      }
      const input = { ...stored, inputs: { ...Object.fromEntries(defaults), ...stored.inputs } }
      const workspace = yield* makeWorkspace(runner, journal, input, workflow.project.worktree ?? {})
      const steps = new Steps(workspace, resumptionOf(journal.run, workflow))
      yield* removeEarlierTemporaryFiles(workspace)
      yield* leaveOriginalWorktree(workspace)
      yield* leaveSharedWorktree(workspace)
      yield* journal.retry(steps.resumption.retried)
      return yield* steps.tasks.run(main(steps, workflow))
    })
})
