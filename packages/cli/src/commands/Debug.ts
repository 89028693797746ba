/** The commands that check code and stores against recorded history. */
import { Replay, type ReplayOptions, RunControl } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { explain, usage } from "../Failure.ts"
import type { Command } from "../Main.ts"
import { ExitCode } from "../program/ExitCode.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { differenceLines, problemLine, reportLines } from "../views/Findings.ts"
import { acting, engineLayer, reading } from "../wiring/Engine.ts"
import { appModule } from "../wiring/Module.ts"
import { Settings } from "../wiring/Settings.ts"
import { targetOf } from "../wiring/Targets.ts"
import { findRun, findRunToChange } from "./Ids.ts"

const exitCodeOf = (findings: number): number => (findings === 0 ? ExitCode.done : ExitCode.failed)

const replayOne = (id: string, options: ReplayOptions) =>
  Effect.gen(function* () {
    const report = yield* (yield* Replay).replay(yield* findRun(id), options)
    yield* (yield* Output).result(report, (paint) => reportLines(report, paint))
    return exitCodeOf(report.divergence ? 1 : 0)
  })

/** A run that cannot be checked fails the command too: as a gate before a deploy, it must not pass on what it skipped. */
const replayAll = (options: ReplayOptions & { readonly workflow: string | undefined }) =>
  Effect.gen(function* () {
    const printer = yield* Output
    const { paint } = printer.progress
    const runs: Array<object> = []
    let [diverged, unchecked] = [0, 0]
    yield* Stream.runForEach((yield* Replay).replayAll(options), ({ error, index, report, runId, total }) => {
      const why = error && explain(error)
      runs.push(report ?? { runId, error: why })
      diverged += report?.divergence ? 1 : 0
      unchecked += report ? 0 : 1
      const [first, ...rest] = report
        ? reportLines(report, paint)
        : [`${paint("yellow", "?")} Run ${Text.inline(runId)} cannot be checked. ${Text.inline(why ?? "")}`]
      return printer.progress.lines([`${paint("dim", `[${index}/${total}]`)} ${first}`, ...rest])
    })
    const workflow = options.workflow ?? options.against?.name
    const subject = `${Text.count(runs.length, "open run")}${workflow === undefined ? "" : ` of ${Text.quote(workflow)}`}`
    yield* printer.result({ diverged, unchecked, runs }, () => [
      `${subject}: ${diverged} diverged, ${unchecked} could not be checked.`
    ])
    return exitCodeOf(diverged + unchecked)
  })

export const replay = (
  id: string | undefined,
  {
    against: candidate,
    all = false,
    workflow
  }: { readonly all?: boolean; readonly against?: string; readonly workflow?: string }
): Command =>
  Effect.gen(function* () {
    if (all === (id !== undefined)) return yield* usage("Give either a run's id or --all")
    if (workflow !== undefined && !all) return yield* usage("--workflow goes with --all")
    const app = yield* appModule
    const target = candidate === undefined ? undefined : yield* targetOf(candidate, app)
    const against = target?.definition ?? target?.workflow
    return yield* Effect.gen(function* () {
      return id === undefined ? yield* replayAll({ against, workflow }) : yield* replayOne(id, { against })
    }).pipe(Effect.provide(engineLayer(app, false)))
  })

export const diff = (first: string, second: string): Command =>
  Effect.gen(function* () {
    const [a, b] = yield* Effect.all([findRun(first), findRun(second)])
    const differences = yield* (yield* Replay).diff(a, b)
    yield* (yield* Output).result({ a, b, differences }, (paint) => differenceLines(a, b, differences, paint))
    return exitCodeOf(differences.length)
  }).pipe(Effect.provide(reading))

export const fork = (
  id: string,
  options: { readonly at: number; readonly id?: string; readonly version?: string; readonly takeOver?: boolean }
): Command =>
  Effect.gen(function* () {
    const { at, takeOver = false, version } = options
    const fromRunId = yield* findRunToChange(id)
    const { runId } = yield* (yield* RunControl).fork(fromRunId, { at, version, takeOver, runId: options.id })
    const { command } = yield* Settings
    yield* (yield* Output).result({ runId, fromRunId, at, takeOver }, () => [
      `Run ${Text.inline(runId)} is a copy of ${Text.inline(fromRunId)} up to event ${at}.`,
      ...(takeOver ? ["Once it is resumed, cancelling or failing it also undoes the steps that it copied."] : []),
      `Continue it with: ${command("resume", [runId])}`
    ])
  }).pipe(Effect.provide(acting))

export const verify = ({ rebuild }: { readonly rebuild?: boolean }): Command =>
  Effect.gen(function* () {
    const { checked, problems } = yield* (yield* Replay).verify({ rebuild })
    const left = problems.filter(({ rebuilt }) => !rebuilt)
    const { command } = yield* Settings
    yield* (yield* Output).result({ checked, problems }, (paint) => [
      ...problems.map((problem) => problemLine(problem, paint)),
      `Checked ${Text.count(checked, "log")}: ${Text.count(left.length, "problem")}${rebuild ? " left" : ""}.`,
      ...(left.some(({ kind }) => kind === "index")
        ? [`Rebuild the index with: ${command("verify", [], ["--rebuild"])}`]
        : [])
    ])
    return exitCodeOf(left.length)
  }).pipe(Effect.provide(reading))
