/** The commands that give a run turns and follow it. */
import { Definitions, type ReadError, RunControl, RunQuery, type RunView, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import { type CommandError, usage } from "../Failure.ts"
import type { Positions } from "../follow/Display.ts"
import { followRun, positionsIn } from "../follow/FollowRun.ts"
import type { Command } from "../Main.ts"
import { type StartFlags, startOptionsOf } from "../program/FleetOptions.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { acting, engineLayer, loadGraph } from "../wiring/Engine.ts"
import { appModule } from "../wiring/Module.ts"
import { inputFor, preflight } from "../wiring/Sources.ts"
import { needLastingStore } from "../wiring/Store.ts"
import { targetOf } from "../wiring/Targets.ts"
import { findRunToChange } from "./Ids.ts"
import { readArgument } from "./Input.ts"

/** A child's end continues its parent, so a command reports on the highest run that is still open. */
const highestOpenRun = (run: RunView): Effect.Effect<RunView, ReadError, RunQuery> =>
  Effect.gen(function* () {
    if (run.parentRunId === undefined) return run
    const parent = yield* (yield* RunQuery).get(run.parentRunId).pipe(Effect.catchTag("RunNotFound", () => Effect.void))
    return parent?.pending.some(({ childRunId }) => childRunId === run.runId) && !parent.endedAt
      ? yield* highestOpenRun(parent)
      : run
  })

/** Whether the run or a descendant waits for an external operation, which it checks anew in every turn. */
const pollsEachTurn = (run: RunView): Effect.Effect<boolean, ReadError, RunQuery> =>
  Effect.exists(run.pending, ({ childRunId, kind }) =>
    childRunId === undefined
      ? Effect.succeed(kind === "external")
      : Effect.flatMap(RunQuery, (query) => query.get(childRunId)).pipe(
          Effect.flatMap(pollsEachTurn),
          Effect.catchTag("RunNotFound", () => Effect.succeed(false))
        )
  )

export const followAfter = (run: RunView, start: Effect.Effect<unknown, CommandError>, since?: Positions) =>
  Effect.gen(function* () {
    const { runId: topRunId } = yield* highestOpenRun(run)
    const before = since ?? (yield* positionsIn(topRunId))
    return yield* followRun({ runId: run.runId, position: run.position, topRunId, start, before })
  })

/** Takes a turn only where one can change something, so a run at a gate, or with another owner, is left untouched. */
const resumeAndFollow = (run: RunView) =>
  Effect.gen(function* () {
    // A graph that waits at a gate reconsiders its failed nodes.
    const hasFailedNode = run.runner === "graph" && run.steps.some(({ status }) => status === "failed")
    const needsTurn =
      run.status === "failed" ||
      run.held ||
      run.blocked !== undefined ||
      (run.status === "paused" && (hasFailedNode || (yield* pollsEachTurn(run))))
    return yield* followAfter(run, (yield* WorkflowEngine).resume(run.runId, { ifDue: !needsTurn }))
  })

const getRun = (id: string) => Effect.flatMap(RunQuery, (query) => Effect.flatMap(findRunToChange(id), query.get))

export const resume = (id: string): Command => Effect.provide(Effect.flatMap(getRun(id), resumeAndFollow), acting)

export const restart = (id: string): Command =>
  Effect.gen(function* () {
    const run = yield* getRun(id)
    // It forgets every result, so it must first be able to produce them again.
    yield* (yield* Definitions).getDefinition(run.workflow, run.version).pipe(
      Effect.matchEffect({
        onSuccess: preflight,
        onFailure: (error) => (error._tag === "WorkflowNotFound" ? Effect.void : Effect.fail(error))
      })
    )
    return yield* followAfter(run, (yield* RunControl).restart(run.runId))
  }).pipe(Effect.provide(acting))

export const evict = (id: string, stepId: string, { dryRun = false }: { readonly dryRun?: boolean }): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const control = yield* RunControl
    const run = yield* getRun(id)
    const { runId } = run
    const { stepIds } = yield* control.previewEvict(runId, stepId)
    const share = `${stepIds.length} of the ${Text.count(run.steps.length, "step")} of run ${Text.inline(runId)}`
    if (dryRun) {
      return yield* printer.result({ runId, stepIds }, () => [
        `This would forget ${share}, and run them again:`,
        ...stepIds.map((each) => `  ${Text.inline(each)}`)
      ])
    }
    printer.note(`Evicting forgets ${share}.`)
    return yield* followAfter(run, control.evict(runId, stepId))
  }).pipe(Effect.provide(acting))

const answer =
  (verb: string) =>
  (id: string, text: string | undefined, options: { readonly node?: string; readonly decision?: string }): Command =>
    Effect.gen(function* () {
      const runId = yield* findRunToChange(id)
      const { Gates } = yield* loadGraph
      // A sub-run's gate can be named by that run's id, so a name that both have means the run's own.
      const own = (yield* Gates.list(runId)).filter((each) => each.runId === runId && each.nodeId === options.node)
      const gate = own[0] && own.length === 1 ? own[0] : yield* Gates.find(runId, options.node)
      const before = yield* positionsIn((yield* highestOpenRun(yield* getRun(gate.runId))).runId)
      yield* Gates.answer(gate, { decision: options.decision ?? verb, text })
      const top = yield* highestOpenRun(yield* getRun(gate.runId))
      // Another process may have acted on the answer already. If the run then failed, it must not be retried here.
      return yield* followAfter(top, (yield* WorkflowEngine).resume(top.runId, { ifDue: !top.held }), before)
    }).pipe(Effect.provide(acting))

export const approve = answer("approve")
export const reject = answer("reject")

interface RunOptions extends StartFlags {
  readonly startAt?: number
  readonly input?: string
  readonly id?: string
  readonly ifExists?: "join"
  readonly version?: string
  readonly detach?: boolean
  readonly baseBranch?: string
  readonly context?: string
  readonly worktree?: boolean
}

export const run = (workflow: string, text: string | undefined, options: RunOptions): Command =>
  Effect.gen(function* () {
    const { detach = false, id: runId = randomUUID(), ifExists, startAt } = options
    const printer = yield* Output
    if (ifExists && options.id === undefined) return yield* usage("--if-exists goes with --id")
    if (detach) yield* needLastingStore("--detach")
    const given = yield* readArgument(options.input)
    const app = yield* appModule
    const { definition, deploy, name, version, warnings = [] } = yield* targetOf(workflow, app, options.version)
    const input = yield* inputFor(definition, { ...options, text, input: given })
    for (const warning of warnings) printer.note(warning)

    return yield* Effect.gen(function* () {
      const engine = yield* WorkflowEngine
      const known = yield* Effect.catchTag((yield* RunQuery).get(runId), "RunNotFound", () => Effect.void)
      if (known && !detach) {
        // This starts nothing. It refuses another workflow or another input.
        yield* engine.submit(name, input, { runId, version, ifExists, detach: true })
        return yield* followAfter(known, engine.resume(runId, { ifDue: true }), new Map())
      }
      if (definition && !detach) yield* preflight(definition)
      // The run pins this version. Which one a name starts is for `deploy` and `activate` to say.
      if (deploy && !known) yield* deploy({ activate: false })
      const start = engine.submit(name, input, {
        ...startOptionsOf(options),
        startAt,
        runId,
        version,
        ifExists,
        detach
      })
      if (!detach) return yield* followRun({ runId, position: 0, topRunId: runId, start })
      yield* start
      const queued = yield* getRun(runId)
      const { status } = queued
      return yield* printer.result({ runId, workflow: name, version: queued.version, status }, () => [
        Text.inline(runId)
      ])
    }).pipe(Effect.provide(engineLayer(app, true)))
  })
