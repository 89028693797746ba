/** What is wrong with a graph file, and where. */
import * as Data from "effect/Data"

export interface Problem {
  /** A warning does not keep the graph from running. */
  readonly severity: "error" | "warning"
  readonly file: string
  /** From 1. Absent when the problem is with the file as a whole. */
  readonly line?: number
  readonly column?: number
  readonly message: string
}

/** `file:line:column: severity: message`, which editors and terminals link to the place. */
export const formatProblem = ({ severity, file, line, column, message }: Problem): string =>
  `${[file, line, column].filter((part) => part !== undefined).join(":")}: ${severity}: ${message}`

/** Every problem of the file and of the files that it reaches, warnings included. */
export class InvalidGraph extends Data.TaggedError("InvalidGraph")<{ readonly problems: ReadonlyArray<Problem> }> {
  override get message(): string {
    return this.problems.map(formatProblem).join("\n")
  }
}
