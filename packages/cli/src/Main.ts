/** Runs one command as the process: its services, its log, its one error message and its exit code. */
import { InvalidInput, UnsupportedFormat } from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as HashMap from "effect/HashMap"
import * as Inspectable from "effect/Inspectable"
import * as Logger from "effect/Logger"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { type CommandError, exitCodeOfError, explain, messageOf } from "./Failure.ts"
import { ExitCode } from "./program/ExitCode.ts"
import type { GlobalOptions } from "./program/Options.ts"
import { Signals, SignalWatch } from "./Signals.ts"
import { Output, Printer } from "./terminal/Output.ts"
import * as Text from "./terminal/Text.ts"
import { Settings, settingsOf } from "./wiring/Settings.ts"

/** Yields the exit code, or nothing for 0. */
export type Command = Effect.Effect<number | void, CommandError, Output | Settings | Signals | Scope.Scope>

const loggerFor = (printer: Printer) =>
  Logger.make(({ annotations, cause, logLevel, message }) => {
    const parts = [message].flat().map((part) => Inspectable.toStringUnknown(part, 0))
    const why = Cause.isEmpty(cause) ? "" : `: ${messageOf(Cause.squash(cause))}`
    const context = HashMap.toEntries(annotations)
      .map(([key, value]) => `${key}=${Inspectable.toStringUnknown(value, 0)}`)
      .sort()
    const { paint } = printer.err
    const text = Text.indent(Text.block(parts.join(" ") + why)).trimStart()
    const level = paint("dim", `${logLevel.label.toLowerCase()}:`)
    printer.note(`${level} ${text} ${paint("dim", Text.inline(context.join(" ")))}`.trimEnd())
  })

const report = (printer: Printer, cause: Cause.Cause<CommandError>): number => {
  if (Cause.isInterruptedOnly(cause)) return ExitCode.failed
  // A layer dies of a malformed option in the user's module, and decoding throws on a value of a newer Runfold.
  const error = Option.getOrElse(Cause.failureOption(cause), () =>
    [...Cause.defects(cause)].find((defect) => defect instanceof InvalidInput || defect instanceof UnsupportedFormat)
  )
  printer.error(Text.block(error ? explain(error) : Cause.pretty(cause)))
  return error ? exitCodeOfError(error) : ExitCode.failed
}

export const main = async (command: Command, options: GlobalOptions): Promise<never> => {
  const printer = new Printer(options.json === true)
  const signals = new SignalWatch()
  // An application's module may print, and stdout is to hold only JSON. The console follows this at its first use.
  if (printer.json) Object.defineProperty(process, "stdout", { value: process.stderr })
  const services = Context.make(Output, printer).pipe(
    Context.add(Signals, signals),
    Context.add(Settings, settingsOf(options, process.env))
  )
  const exit = await Effect.scoped(command).pipe(
    Effect.raceFirst(signals.interruption),
    Effect.provide(Logger.replace(Logger.defaultLogger, loggerFor(printer))),
    Effect.provide(services),
    Effect.runPromiseExit
  )
  const code = Exit.isSuccess(exit) ? (exit.value ?? ExitCode.done) : report(printer, exit.cause)
  await Effect.runPromise(Effect.all([printer.out.lines([]), printer.err.lines([])]))
  // An application's module may have left a timer or a socket open.
  return process.exit(signals.exitCode ?? code)
}
