/** `resume`, `cancel` and `terminate`: of the run with an id, or of all the runs that the filters of `list` select. */
import { type BulkAction, type BulkRefusal, type BulkResult, RunControl, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import { createInterface } from "node:readline"
import { exitCodeOfStatus, usage } from "../Failure.ts"
import type { Command } from "../Main.ts"
import { ExitCode } from "../program/ExitCode.ts"
import { type BulkFlags, criteriaOf, selectsRuns } from "../program/FleetOptions.ts"
import { type Channel, Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { reading } from "../wiring/Engine.ts"
import { Settings } from "../wiring/Settings.ts"
import * as Control from "./Control.ts"
import { findRunToChange } from "./Ids.ts"
import * as Runs from "./Runs.ts"

const VERBS = {
  resume: { asked: "Resume", past: "Resumed" },
  cancel: { asked: "Cancel", past: "Cancelled" },
  terminate: { asked: "Terminate", past: "Terminated" }
} as const

const MAX_LISTED = 20

/** A run that has ended needs nothing, so it is no failure of the command. */
const isPassedOver = ({ reason }: BulkRefusal): boolean => reason === "ended" || reason === "changed"

const someOf = (lines: ReadonlyArray<string>): Array<string> =>
  [
    ...lines.slice(0, MAX_LISTED),
    ...(lines.length > MAX_LISTED ? [`… and ${lines.length - MAX_LISTED} more`] : [])
  ].map((line) => `  ${line}`)

const refusalLines = ({ refused }: BulkResult): Array<string> => {
  const others = refused.filter((refusal) => !isPassedOver(refusal))
  const passedOver = refused.length - others.length
  return [
    ...(passedOver > 0 ? [`Passed over, as ended or changed: ${Text.count(passedOver, "run")}.`] : []),
    ...(others.length > 0 ? [`Refused: ${Text.count(others.length, "run")}.`] : []),
    ...someOf(others.map(({ runId, message }) => `${Text.inline(runId)}: ${Text.excerpt(message)}`))
  ]
}

/** Anything but a yes is a no, also the end of input. */
const confirm = (question: string, output: NodeJS.WriteStream) =>
  Effect.async<boolean>((resume) => {
    const reader = createInterface({ input: process.stdin, output, terminal: false })
    let isYes = false
    output.write(`${question} [y/N] `)
    reader.once("line", (line) => ((isYes = /^y(es)?$/i.test(line.trim())), reader.close()))
    reader.once("close", () => resume(Effect.succeed(isYes)))
    return Effect.sync(() => reader.close())
  })

/** A terminal gets one line that is written over, and a log a line for each tenth. */
export const progressOn = (channel: Channel, title: string) => {
  let shown = 0
  return ({ finished, total }: { readonly finished: number; readonly total: number }) => {
    const step = Math.floor((finished / total) * (channel.isLive ? 100 : 10))
    if (step === shown || total <= MAX_LISTED) return
    shown = step
    const text = `${title} ${finished} of ${total}`
    if (channel.isLive) channel.stream.write(`\r\x1b[K${finished < total ? text : ""}`)
    else channel.write(text)
  }
}

const inBulk = (action: BulkAction, flags: BulkFlags): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const { bulk } = yield* RunControl
    const { asked, past } = VERBS[action]
    const filter = criteriaOf(flags)
    const plan = yield* bulk(filter, action, {
      dryRun: true,
      ...(printer.err.isLive && { onProgress: progressOn(printer.err, "Checked") })
    })
    const matched = plan.done.length + plan.refused.length
    const matches = `${Text.count(matched, "run")} ${matched === 1 ? "matches" : "match"}`
    const runs = Text.count(plan.done.length, "run")
    if (flags.dryRun) {
      return yield* printer.result(plan, () => [
        `${matches}. It would ${action} ${runs}.`,
        ...someOf(plan.done.map(Text.inline)),
        ...refusalLines(plan)
      ])
    }
    printer.note(`${matches}.`)
    if (!flags.yes && plan.done.length > 0) {
      if (!process.stdin.isTTY || !printer.err.stream.isTTY) return yield* usage(`To ${action} ${runs}, add --yes`)
      if (!(yield* confirm(`${asked} ${runs}?`, printer.err.stream))) {
        printer.note("Nothing was changed.")
        return ExitCode.failed
      }
    }
    // A run that has come to match since the count was not agreed to.
    const options = { only: plan.done, reason: flags.reason, onProgress: progressOn(printer.err, past) }
    const acted = plan.done.length > 0 ? yield* bulk(filter, action, options) : plan
    const result = { done: acted.done, refused: acted === plan ? plan.refused : [...plan.refused, ...acted.refused] }
    const next = {
      resume: " Workers take them from here.",
      cancel: " Workers undo their steps, if any.",
      terminate: ""
    }
    yield* printer.result(result, () => [
      `${past} ${Text.count(result.done.length, "run")}.${result.done.length > 0 ? next[action] : ""}`,
      ...refusalLines(result)
    ])
    return result.refused.every(isPassedOver) ? ExitCode.done : ExitCode.failed
  }).pipe(Effect.provide(reading))

const oneOrMany = (
  action: BulkAction,
  id: string | undefined,
  flags: BulkFlags,
  one: (id: string) => Command
): Command => {
  if (id === undefined) {
    return selectsRuns(flags)
      ? inBulk(action, flags)
      : usage("Give a run's id, or filters such as --status and --label")
  }
  if (!selectsRuns(flags) && !flags.children && !flags.dryRun) return one(id)
  return usage(
    `Give either a run's id or filters, not both${action === "resume" ? "" : ". With filters, a reason goes in --reason"}`
  )
}

const handOver = (id: string): Command =>
  Effect.gen(function* () {
    const runId = yield* findRunToChange(id)
    const answer = yield* (yield* WorkflowEngine).resume(runId, { detach: true })
    const ended = answer.success ? ("paused" in answer ? undefined : "completed") : answer.status
    const { command } = yield* Settings
    const run = `Run ${Text.inline(runId)}`
    yield* (yield* Output).result({ runId, resumed: ended === undefined }, () => [
      ended
        ? `${run} has ended for good: it is ${ended}.`
        : `${run} is with the workers. Follow it with: ${command("watch", [runId])}`
    ])
    return exitCodeOfStatus(ended ?? "completed")
  }).pipe(Effect.provide(reading))

export const resume = (id: string | undefined, flags: BulkFlags & { readonly detach?: boolean }): Command =>
  oneOrMany("resume", id, flags, flags.detach ? handOver : Runs.resume)

const stop =
  (action: BulkAction, one: (id: string, reason: string | undefined) => Command) =>
  (id: string | undefined, reason: string | undefined, flags: BulkFlags): Command =>
    oneOrMany(action, id, flags, (runId) => one(runId, reason ?? flags.reason))

export const cancel = stop("cancel", Control.cancel)
export const terminate = stop("terminate", Control.terminate)
