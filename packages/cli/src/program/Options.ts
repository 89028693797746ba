/** Flags that every command takes, and the parsers of flags' values. */
import { type Command, InvalidArgumentError, Option } from "commander"
import { parseDuration } from "../terminal/Time.ts"

export interface GlobalOptions {
  readonly store?: string
  readonly module?: string
  readonly agent?: string
  readonly json?: boolean
}

/** An unset shell variable gives an empty word, which must not fall back to a default or match every run. */
export const word = (text: string): string => {
  if (text === "") throw new InvalidArgumentError("It is empty.")
  return text
}

export const wholeNumber =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    const range = max === Number.MAX_SAFE_INTEGER ? `from ${min}` : `from ${min} to ${max}`
    throw new InvalidArgumentError(`Give a whole number ${range}.`)
  }

export const duration = (text: string): number => {
  const ms = parseDuration(text)
  if (ms === undefined) throw new InvalidArgumentError("Give a number and a unit, such as 30s, 15m, 12h or 7d.")
  return ms
}

export const STATUSES = ["pending", "running", "paused", "completed", "failed", "cancelled", "terminated"] as const

export const withGlobalOptions = (command: Command): Command => {
  const options = [
    new Option(
      "--store <store>",
      "sqlite:FILE, fs:DIR, postgres://… or memory (env: RUNFOLD_STORE; default: sqlite:.runfold/runs.db)"
    ).argParser(word),
    new Option(
      "--module <file>",
      "an application's Effect workflows, plugins and services (env: RUNFOLD_MODULE)"
    ).argParser(word),
    new Option("--agent <command>", "shell command that answers a prompt on its stdin (env: RUNFOLD_AGENT)").argParser(
      word
    ),
    new Option("--json", "put only JSON on stdout")
  ]
  for (const option of options) command.addOption(option.helpGroup("Global options:"))
  return command
}
