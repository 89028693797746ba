/** Tells an `until_bash` that says "not yet" from one that could not run, which more iterations would not mend. */
import * as Either from "effect/Either"
import { escape } from "effect/RegExp"
import { basename } from "node:path"
import { forEachChild, parse, type SyntaxNode } from "unbash"
import { type CommandResult, describeExit } from "../process/Command.ts"
import type { Rules } from "./Rules.ts"
import { NodeError } from "./Scope.ts"

/** A shell's codes for a program that is not executable, and for one that is not there. */
const CANNOT_RUN = new Set([126, 127])
const SOURCE = /^(?:source|\.)$/
const INTERPRETER = /^(?:(?:ba|da|z)?sh|python[\d.]*|node|bun|ruby|perl)$/

const missingFile = (path: string): string => {
  const name = escape(basename(path))
  const after = String.raw`['"]?: (?:\[Errno 2\] )?No such file`
  const before = String.raw`(?:Cannot find module '|Module not found "|No such file or directory -- )[^'"\n]*`
  return `${name}${after}|${before}${name}`
}

/** The script that a command hands to an interpreter, also after options, or through a program such as `timeout`. */
const scriptOf = (words: ReadonlyArray<string>): string | undefined => {
  const start = words.findIndex((word, index) => INTERPRETER.test(basename(word)) || (index === 0 && SOURCE.test(word)))
  return start < 0 ? undefined : words.slice(start + 1).find((word) => !word.startsWith("-"))
}

/** What a shell or an interpreter prints when a program or a script that this code names is missing. */
const complaintsAbout = (node: SyntaxNode): Array<string> => {
  const patterns: Array<string> = []
  if (node.type === "Command" && node.name) {
    const program = node.name.value
    patterns.push(program.includes("/") ? missingFile(program) : `: ${escape(program)}: command not found`)
    const script = scriptOf([program, ...node.args.flatMap((arg) => (arg.type === "Word" ? [arg.value] : []))])
    if (script !== undefined) patterns.push(missingFile(script))
  }
  forEachChild(node, (child) => void patterns.push(...complaintsAbout(child)))
  return patterns
}

/** The exit code alone does not tell: a pipe or a `$(…)` hides it, and interpreters exit with 1 or 2. */
const couldNotRun = (source: string, { exitCode, stderr }: CommandResult): boolean =>
  CANNOT_RUN.has(exitCode) ||
  (exitCode === 2 && /: -c: line \d+: (?:syntax error|unexpected EOF)/.test(stderr)) ||
  complaintsAbout(parse(source)).some((pattern) => new RegExp(pattern).test(stderr))

/** Whether the script ends the loop. */
export const endsLoop = (source: string, result: CommandResult, rules: Rules): Either.Either<boolean, NodeError> =>
  rules === 2 && couldNotRun(source, result)
    ? Either.left(new NodeError({ message: `until_bash could not run. It ${describeExit(result)}` }))
    : Either.right(result.exitCode === 0)
