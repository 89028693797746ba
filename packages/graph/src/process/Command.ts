/** A program to run under a node's supervision. */
import * as Data from "effect/Data"
import { withLastLines } from "./LastLines.ts"

export interface Command {
  readonly program: string
  readonly args: ReadonlyArray<string>
  readonly stdin?: string | undefined
  /** Added to the node's environment. */
  readonly env?: Readonly<Record<string, string>> | undefined
  /** Each text is in a private file while the program runs, and the variable of this name holds the file's path. */
  readonly files?: Readonly<Record<string, string>> | undefined
}

export interface CommandResult {
  /** 128 plus the signal's number if a signal ended it, as in a shell. */
  readonly exitCode: number
  readonly stdout: string
  /** Only its end. The whole is in the transcript. */
  readonly stderr: string
  /** The end of stdout and then that of stderr, with secrets masked and any cut marked. */
  readonly lastLines: string
}

/** The program could not be started, or wrote more than a value may hold. */
export class ProcessError extends Data.TaggedError("ProcessError")<{ readonly message: string }> {}

export const describeExit = ({ exitCode, lastLines }: CommandResult): string =>
  withLastLines(`exited with code ${exitCode}`, lastLines)
