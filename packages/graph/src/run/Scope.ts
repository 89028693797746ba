/** What a node can see while it runs, and how it ended. */
import type { SerializedError } from "@runfold/core"
import { TaggedError } from "effect/Data"
import type { Graph, NodeKey, Variable } from "../compile/Model.ts"
import { asText, type Data, type DataObject } from "../format/Data.ts"
import type { Secrets } from "../secrets/Secrets.ts"
import type { Rules } from "./Rules.ts"

/** An output that is a string is plain text; any other is a structured result. */
export type Settled =
  | { readonly status: "completed"; readonly output: Data }
  | { readonly status: "skipped" }
  /** `stepId` is the step that a resume runs again. */
  | { readonly status: "failed"; readonly stepId: string; readonly error: SerializedError }

export type Failed = Extract<Settled, { readonly status: "failed" }>
export type Results = ReadonlyMap<NodeKey, Settled>

/** The top of a run, or one iteration of a loop. */
export interface Scope {
  readonly rules: Rules
  /** Inputs, variables and outputs are as stored, with placeholders in place of secrets. */
  readonly secrets: Pick<Secrets, "reveal" | "revealAll">
  readonly inputs: DataObject
  readonly variables: Readonly<Partial<Record<Variable, string>>>
  readonly results: Results
  /** Of the iteration before. */
  readonly previous: Results | undefined
  readonly outer: Scope | undefined
}

export class NodeError extends TaggedError("NodeError")<{ readonly message: string }> {}

/** What a graph yields when no node is named for it. */
export const firstOutput = ({ sinks }: Graph, results: Results): Data =>
  sinks.flatMap((key) => {
    const result = results.get(key)
    return result?.status === "completed" && asText(result.output).trim() !== "" ? [result.output] : []
  })[0] ?? ""

const MAX_NAMED = 5

/** The failures among the nodes of a graph, as one, or nothing if there are none. */
export const failureOf = ({ nodes }: Graph, results: Results) => {
  const failures = [...nodes.keys()].flatMap((key) => {
    const result = results.get(key)
    return result?.status === "failed"
      ? [{ ...result, text: `Node ${JSON.stringify(key.id)} failed: ${result.error.message}` }]
      : []
  })
  return failures.length === 0 ? undefined : summarize(failures)
}

/** A child that somebody stopped is not retried, since a retry would start a new child. That takes an evict. */
export const isRetriable = ({ error }: Pick<Failed, "error">): boolean =>
  error.name !== "ChildStopped" || error.data?.["status"] === "failed"

export const summarize = (failures: ReadonlyArray<Failed & { readonly text: string }>) => {
  const more = failures.length > MAX_NAMED ? [`and ${failures.length - MAX_NAMED} more`] : []
  const message = [...failures.slice(0, MAX_NAMED).map(({ text }) => text), ...more].join("\n")
  const cause = failures[0]?.error.cause
  const error: SerializedError = { name: "NodeFailed", message, ...(cause && { cause }) }
  return { error, blame: failures.filter(isRetriable).map(({ stepId }) => stepId) }
}
