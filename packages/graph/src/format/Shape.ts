/** The keys of a graph file. These schemas check a file, and the published JSON Schema is made from them. */
import type { Json } from "@runfold/core"
import type * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { didYouMean, quote } from "./Suggest.ts"

export const expected = (what: string, advise: (actual: unknown) => string = () => "") => ({
  message: ({ actual }: ParseResult.ParseIssue) => ({
    message: `must be ${what}, not ${quote(actual)}${advise(actual)}`,
    override: true
  })
})

const ifUnquoted = (actual: unknown) => (typeof actual === "string" ? "" : ". If that is text, put it in quotes")

const ifQuoted = (actual: unknown) =>
  typeof actual === "string" && /^(\d+|true|false)$/.test(actual) ? ". Take away the quotes" : ""

const Text = Schema.String.annotations(expected("text", ifUnquoted))
export const Words = Schema.String.pipe(Schema.pattern(/\S/)).annotations(
  expected("text that is not blank", ifUnquoted)
)
export const Flag = Schema.Boolean.annotations(expected("true or false", ifQuoted))
export const Any = Schema.Unknown as Schema.Schema<Json>
export const Mapping = Schema.Record({ key: Schema.String, value: Any })

const whole = (min: number, max: number) =>
  Schema.Number.pipe(Schema.int(), Schema.between(min, max)).annotations(
    expected(`a whole number from ${min} to ${max}`, ifQuoted)
  )

const oneOf = <const Names extends readonly [string, ...Array<string>]>(...names: Names) =>
  Schema.Literal(...names).annotations(
    expected(`one of ${names.join(", ")}`, (actual) => didYouMean(String(actual), names))
  )

export const required = <A>(schema: Schema.Schema<A>, description: string) =>
  Schema.propertySignature(schema).annotations({ description })

export const optional = <A>(schema: Schema.Schema<A>, description: string) =>
  Schema.optionalWith(schema, { exact: true }).annotations({ description })

/** The longest that a timer can wait. */
const Millis = whole(1, 2 ** 31 - 1)

const passed = <const Key extends string>(...keys: ReadonlyArray<Key>) => {
  const field = optional(Any, "Passed to the agent executor")
  return Object.fromEntries(keys.map((key) => [key, field])) as Record<Key, typeof field>
}

const shared = [
  "provider",
  "model",
  "effort",
  "thinking",
  "fallbackModel",
  "betas",
  "sandbox",
  "mutates_checkout"
] as const

export const workflowSettings = {
  ...passed(...shared, "modelReasoningEffort", "webSearchMode", "persist_sessions", "container", "requires"),
  worktree: optional(Any, "{ enabled: true } or { enabled: false }: whether a run works in a git worktree of its own")
}

export const nodeSettings = {
  context: optional(Any, "The conversation that the prompt continues: fresh, shared or { resume: NODE }"),
  isolation: optional(Any, "worktree gives each sub-run a git worktree of its own. Default inherit"),
  ...passed(...shared, "allowed_tools", "denied_tools", "hooks", "mcp", "skills", "agents", "pi"),
  ...passed("maxBudgetUsd", "systemPrompt", "settingSources", "persist_session"),
  idle_timeout: optional(Millis, "Milliseconds that an agent may be silent. Default 1800000")
}

const TriggerRule = oneOf("all_success", "one_success", "none_failed_min_one_success", "all_done")
export type TriggerRule = typeof TriggerRule.Type

const Retry = Schema.Struct({
  max_attempts: required(whole(1, 5), "Attempts after the first"),
  delay_ms: optional(whole(1000, 60_000), "The first delay, which doubles. Default 3000"),
  on_error: optional(oneOf("transient", "all"), "Which failures are retried. Default transient")
})

const Quota = Schema.Struct({
  name: required(Words, "All that has this name and key shares the limits, in any run on the store"),
  key: optional(Words, "Text with references. The limits count for each key alone"),
  concurrency: optional(whole(1, 100_000), "How many may run at once"),
  rate: optional(
    Schema.Struct({
      max: required(whole(1, 100_000), "Starts"),
      per_ms: required(Millis, "In any window of this length")
    }),
    "How often one may start"
  )
})

const Approval = Schema.Struct({
  message: required(Words, "The question"),
  capture_response: optional(Flag, "Make the reviewer's comment the output"),
  on_reject: optional(
    Schema.Struct({
      prompt: required(Words, "Runs after a rejection, with $REJECTION_REASON; then the gate asks again"),
      max_attempts: optional(whole(1, 10), "The rejection with this number cancels the run. Default 3")
    }),
    "Rework in place of cancelling"
  ),
  decisions: optional(
    Schema.Array(Schema.Struct({ id: required(Words, "What is answered"), label: optional(Text, "What is shown") })),
    "The choices, which must include approve. The output is {decision, text}"
  )
})

const repetition = {
  max_iterations: required(whole(1, 100_000), "The node fails if no end condition holds by then"),
  until: optional(Words, "Ends when the output has this word in tags, or alone on a line"),
  until_bash: optional(Words, "Ends when this script exits 0"),
  interactive: optional(Flag, "Ask for approval between iterations"),
  gate_message: optional(Words, "The question of an interactive loop"),
  signal_completes: optional(Flag, "Let the first iteration end an interactive loop without asking"),
  fresh_context: optional(Any, "true starts a new conversation with the agent in each iteration")
}

const Loop = Schema.Struct({
  prompt: optional(Words, "Text for the agent"),
  command: optional(Words, "The name of a prompt in the commands folder"),
  until_field: optional(Words, "Ends when this required boolean of output_format is true"),
  ...repetition
})

const FanOut = Schema.Struct({
  items: required(Words, "Text that resolves to a JSON array. Each item starts one sub-run"),
  as: optional(Words, "Also pass the item as this input"),
  max_parallel: optional(whole(1, 10_000), "Sub-runs open at once. Default 5"),
  join: optional(oneOf("all_done", "all_success"), "Whether a sub-run that does not complete fails the node")
})

const nodeFields = {
  id: required(Words, "Unique in the workflow"),
  description: optional(Text, "For people"),
  depends_on: optional(Schema.Array(Words), "Nodes that settle before this one starts"),
  trigger_rule: optional(TriggerRule, "Which states of the dependencies let it run. Default all_success"),
  when: optional(Words, "Comparisons joined by && and ||. The node is skipped unless they hold"),
  retry: optional(Retry, "Further attempts after a failure"),
  quota: optional(Schema.Union(Quota, Schema.Array(Quota)), "Limits that hold across runs: one, or a list"),
  always_run: optional(Flag, "Run again when the run is resumed"),
  output_type: optional(Words, "Also save the output as the artifact nodes/ID.md"),
  output_format: optional(Mapping, "The JSON Schema of the agent's reply"),
  bash: optional(Words, "A shell script. Its stdout is the output"),
  script: optional(Words, "Inline code, or the name of a file in the scripts folder"),
  runtime: optional(oneOf("bun", "uv"), "Runs the script: bun for JavaScript and TypeScript, uv for Python"),
  deps: optional(Schema.Array(Words), "Python packages for uv"),
  timeout: optional(Millis, "Milliseconds for each attempt of a bash or script node. Default 120000"),
  prompt: optional(Words, "Text for the agent"),
  command: optional(Words, "The name of a prompt in the commands folder"),
  cancel: optional(Words, "Cancels the run, with this reason"),
  approval: optional(Approval, "Waits for a person"),
  loop: optional(Loop, "Repeats one prompt"),
  workflow: optional(Words, "Starts the workflow of this name as a sub-run"),
  input: optional(Text, "The sub-run's $ARGUMENTS"),
  fan_out: optional(FanOut, "Starts one sub-run for each item"),
  include: optional(Words, "Copies in the nodes of the workflow of this name"),
  with: optional(Mapping, "Inputs of a script, command, sub-run or include"),
  ...nodeSettings
}

export interface NodeShape extends Schema.Struct.Type<typeof nodeFields> {
  readonly loop_group?: Schema.Struct.Type<typeof repetition> & { readonly nodes: ReadonlyArray<NodeShape> }
}

const Nodes = Schema.Array(Schema.suspend((): Schema.Schema<NodeShape> => Node))

const Node: Schema.Schema<NodeShape> = Schema.Struct({
  ...nodeFields,
  loop_group: optional(Schema.Struct({ nodes: required(Nodes, "The body"), ...repetition }), "Repeats a graph")
}).annotations({ identifier: "Node" })

const Input = Schema.Struct({
  required: optional(Flag, "Refuse a run without it"),
  default: optional(Any, "Any JSON value"),
  description: optional(Text, "For people")
})

export const Workflow = Schema.Struct({
  name: required(Words, "Unique in the project"),
  description: required(Words, "What the workflow does"),
  nodes: required(Nodes, "Each has an id and exactly one kind"),
  inputs: optional(Schema.Record({ key: Schema.String, value: Input }), "The inputs that a run takes"),
  returns: optional(Words, "The node whose output is the run's"),
  outcome_field: optional(Words, "A required boolean of that node's output_format, recorded as the verdict"),
  interactive: optional(Flag, "The workflow may pause"),
  evidence_policy: optional(
    Schema.Struct({ required: optional(Flag, "Fail unless $ARTIFACTS_DIR/evidence.json exists at the end") }),
    "What a run must leave behind"
  ),
  tags: optional(Schema.Array(Text), "Labels"),
  ...workflowSettings
})

export type WorkflowShape = typeof Workflow.Type

export const KINDS = [
  "bash",
  "script",
  "prompt",
  "command",
  "cancel",
  "approval",
  "loop",
  "loop_group",
  "workflow",
  "include"
] as const
export type Kind = (typeof KINDS)[number]
