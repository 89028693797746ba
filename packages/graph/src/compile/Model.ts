/** A compiled graph: includes are expanded, names resolved, and texts split into literal parts and references. */
import type { Json, Quota, RetryPolicy } from "@runfold/core"
import type { ProjectSettings } from "../format/Config.ts"
import type { Data } from "../format/Data.ts"
import type { Question } from "../format/Gate.ts"
import type { Kind, TriggerRule } from "../format/Shape.ts"
import type { Script } from "./Source.ts"

/** Stands for a node by identity, since ids repeat between loop bodies. */
export interface NodeKey {
  readonly id: string
  readonly kind: Exclude<Kind, "include">
  readonly hasSchema: boolean
  /** The properties of its `output_format`. */
  readonly fields: ReadonlyArray<string> | undefined
}

export const VARIABLES = [
  "ARGUMENTS",
  "USER_MESSAGE",
  "ARTIFACTS_DIR",
  "STATE_DIR",
  "WORKFLOW_ID",
  "BASE_BRANCH",
  "DOCS_DIR",
  "CONTEXT",
  "EXTERNAL_CONTEXT",
  "ISSUE_CONTEXT",
  "REJECTION_REASON",
  "LOOP_PREV_OUTPUT",
  "LOOP_USER_INPUT"
] as const
export type Variable = (typeof VARIABLES)[number]

export interface OutputExpr {
  /** `previous` reads the iteration before this one. */
  readonly kind: "output" | "previous"
  readonly node: NodeKey
  readonly field: string | undefined
}

export type Expr =
  | OutputExpr
  | { readonly kind: "literal"; readonly value: Data }
  /** An `optional` input that the run does not have is empty. */
  | { readonly kind: "input"; readonly name: string; readonly optional?: boolean }
  /** `inSource` is for the source of a script, where only harmless characters may go. */
  | { readonly kind: "variable"; readonly name: Variable; readonly inSource: boolean }
  | { readonly kind: "text"; readonly parts: ReadonlyArray<Expr> }
  | { readonly kind: "fields"; readonly fields: Bindings }
  | { readonly kind: "from"; readonly output: OutputExpr; readonly ifSkipped: Data | undefined }
  /** A value under `with`. If it is `null` it counts as not given, and `otherwise` takes its place. */
  | { readonly kind: "given"; readonly value: Expr; readonly otherwise: Expr }
  | { readonly kind: "error"; readonly message: string }

export type Bindings = ReadonlyMap<string, Expr>

export const literal = (value: Data): Expr => ({ kind: "literal", value })

/** The expression as it was written under `with`. */
export const asWritten = (expr: Expr): Expr => (expr.kind === "given" ? asWritten(expr.value) : expr)

export const leavesOf = (expr: Expr): ReadonlyArray<Expr> => {
  switch (expr.kind) {
    case "text":
      return expr.parts.flatMap(leavesOf)
    case "fields":
      return [...expr.fields.values()].flatMap(leavesOf)
    case "from":
      return [expr.output]
    case "given":
      return [expr.value, expr.otherwise].flatMap(leavesOf)
    default:
      return [expr]
  }
}

export interface Comparison {
  /** The left side as it was written. */
  readonly reference: string
  readonly left: Expr
  readonly operator: "==" | "!=" | "<" | "<=" | ">" | ">="
  readonly right: string
  readonly isQuoted: boolean
}

export interface Condition {
  readonly source: string
  /** It holds if all the comparisons of any one alternative do. */
  readonly alternatives: ReadonlyArray<ReadonlyArray<Comparison>>
}

/** A shell script in which each reference has become the expansion of a variable. */
export interface Shell {
  readonly source: string
  readonly slots: ReadonlyArray<{
    readonly variable: string
    /** As it was written. */
    readonly token: string
    readonly value: Expr
    readonly numeric: boolean
  }>
}

export interface Retry {
  readonly policy: RetryPolicy
  readonly onAll: boolean
}

export interface Process {
  readonly timeoutMs: number
  readonly retry: Retry | undefined
  /** The inputs of the include around the node. Each goes into the environment if it has a value. */
  readonly ambient: Bindings
}

/** Which conversation a prompt, or a loop's first, continues. */
export type Conversation =
  /** `chain` is that of the prompt before it, and `shared` the same even if other nodes run beside this one. */
  | { readonly kind: "chain" | "shared" }
  | { readonly kind: "fresh" }
  | { readonly kind: "resume"; readonly node: NodeKey }
  | { readonly kind: "invalid"; readonly message: string }

export interface Agent {
  readonly prompt: Expr
  readonly settings: Bindings
  /** Each key from the innermost place that has it, whatever the provider: what a run of the first rules gets. */
  readonly settingsAsWritten: Bindings
  readonly provider: string
  readonly conversation: Conversation
  readonly outputFormat: Json | undefined
  readonly idleMs: number
  readonly retry: Retry
  /** The caller's context goes after the prompt. */
  readonly appendsContext: boolean
  /** From `with`. Each must have a value, used or not. */
  readonly locals: Bindings
}

export interface Repetition {
  readonly maxIterations: number
  /** No iteration continues the conversation of the one before. */
  readonly isFresh: boolean
  readonly until: string | undefined
  readonly untilField: string | undefined
  readonly untilBash: Shell | undefined
  readonly gate: { readonly message: Expr; readonly signalCompletes: boolean } | undefined
}

export interface FanOut {
  readonly items: Expr
  readonly as: string | undefined
  readonly maxParallel: number
  readonly allMustComplete: boolean
}

export type Action =
  | ({ readonly kind: "bash"; readonly shell: Shell } & Process)
  | ({
      readonly kind: "script"
      readonly runtime: Script["runtime"]
      readonly source: Expr
      readonly deps: ReadonlyArray<string>
      readonly locals: Bindings
    } & Process)
  | { readonly kind: "agent"; readonly agent: Agent }
  | { readonly kind: "cancel"; readonly reason: Expr }
  /** What is known at load time to fail when it is reached. */
  | { readonly kind: "fail"; readonly message: string }
  | {
      readonly kind: "approval"
      readonly message: Expr
      readonly captures: boolean
      readonly decisions: Question["decisions"] | undefined
      readonly onReject: { readonly agent: Agent; readonly maxRejections: number } | undefined
    }
  | ({ readonly kind: "loop"; readonly agent: Agent } & Repetition)
  | ({ readonly kind: "group"; readonly body: Graph } & Repetition)
  | {
      readonly kind: "workflow"
      readonly name: string
      readonly version: string
      readonly input: Expr
      readonly inputs: Bindings
      readonly fanOut: FanOut | undefined
      /** Each child gets a worktree of its own. */
      readonly isIsolated: boolean
    }

export type ActionOf<K extends Action["kind"]> = Extract<Action, { readonly kind: K }>

/** The agent that answers a prompt, a command or a loop. */
export const agentIn = (action: Action | undefined): Agent | undefined =>
  action && "agent" in action ? action.agent : undefined

/** An include's conditions, which each of its nodes checks. They pass if any rule does and `when` holds. */
export interface Guard {
  readonly id: string
  readonly dependsOn: ReadonlyArray<NodeKey>
  readonly rules: ReadonlyArray<TriggerRule>
  readonly when: Condition | undefined
}

export interface NodeQuota {
  readonly limits: Quota.Quota
  readonly key: Expr | undefined
}

export interface Node {
  readonly key: NodeKey
  readonly description: string | undefined
  readonly dependsOn: ReadonlyArray<NodeKey>
  /** Its dependencies, and the siblings whose outputs it reads. */
  readonly waitsFor: ReadonlySet<NodeKey>
  readonly rule: TriggerRule
  readonly when: Condition | undefined
  readonly guards: ReadonlyArray<Guard>
  readonly quotas: ReadonlyArray<NodeQuota>
  readonly alwaysRun: boolean
  readonly savesOutput: boolean
  readonly action: Action
}

/** Which nodes follow each other one by one. */
export interface Chains {
  /** Of each node that has one, the dependency that is further from the graph's start than all its others. */
  readonly before: ReadonlyMap<NodeKey, NodeKey>
  /** The nodes that several follow side by side. */
  readonly branchPoints: ReadonlySet<NodeKey>
  /** If the graph begins, or ends, with one node. */
  readonly first: NodeKey | undefined
  readonly last: NodeKey | undefined
}

export interface Graph {
  /** In file order. */
  readonly nodes: ReadonlyMap<NodeKey, Node>
  readonly sinks: ReadonlyArray<NodeKey>
  readonly chains: Chains
}

export type InputSpecs = ReadonlyMap<string, { readonly required: boolean; readonly default: Data | undefined }>

export interface Workflow {
  readonly name: string
  readonly graph: Graph
  /** Absent when any input passes. */
  readonly inputs: InputSpecs | undefined
  readonly returns: NodeKey | undefined
  readonly outcomeField: string | undefined
  readonly needsEvidence: boolean
  readonly project: ProjectSettings
  /** Its `worktree.enabled`. */
  readonly wantsWorktree: boolean | undefined
}

/** Whether the node, or one in its body, can wait for a person. Sub-runs are not looked into. */
export const hasGate = ({ action }: Node): boolean =>
  action.kind === "approval" ||
  ("gate" in action && action.gate !== undefined) ||
  (action.kind === "group" && [...action.body.nodes.values()].some(hasGate))

export const isAncestor = (nodes: Graph["nodes"], ancestor: NodeKey, of: Pick<Node, "dependsOn">): boolean => {
  const reached = new Set(of.dependsOn)
  for (const key of reached) {
    if (reached.has(ancestor)) return true
    for (const dependency of nodes.get(key)?.dependsOn ?? []) reached.add(dependency)
  }
  return false
}
