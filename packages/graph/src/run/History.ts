/** The conversation that a prompt continues. It is read from the log, so it is the same in any process and any turn. */
import { type Json, type RunState, StepId, type StepState } from "@runfold/core"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { AgentExchange } from "../AgentExecutor.ts"
import { agentIn, type Graph, type NodeKey } from "../compile/Model.ts"
import { asText, fromStored } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import { type Evaluated, refuse } from "./Evaluate.ts"
import { promptOf } from "./Fingerprint.ts"

/** A node, in the run's own graph or in one iteration of a `loop_group`. */
export interface NodePosition {
  readonly graph: Graph
  readonly key: NodeKey
  readonly group: { readonly stepId: string; readonly iteration: number; readonly isFresh: boolean } | undefined
}

/** Far more than a model takes in. Each event of the step holds the prompt, so this bounds their size. */
const MAX_PROMPT_LENGTH = 1_000_000

/** The prompt as its step records it, since a later turn may have other outputs, or another file, to make it from. */
export const recordedPrompt = (prompt: string): string =>
  prompt.length > MAX_PROMPT_LENGTH ? `${prompt.slice(0, MAX_PROMPT_LENGTH)}\n[the rest is cut]` : prompt

export const iterationIn = (meta: Json | undefined): number | undefined =>
  Predicate.isRecord(meta) && typeof meta["iteration"] === "number" ? meta["iteration"] : undefined

const actionAt = ({ graph, key }: NodePosition) => graph.nodes.get(key)?.action
const agentAt = (position: NodePosition) => agentIn(actionAt(position))

const stepIdAt = ({ key, group }: NodePosition): string =>
  StepId.make(group && StepId.make(group.stepId, String(group.iteration)), key.id)

const hasSpoken = ({ steps }: RunState, position: NodePosition): boolean =>
  agentAt(position) !== undefined && steps.get(stepIdAt(position))?.status === "completed"

/** The node before this one in its chain, which goes on from the end of a group's body to its next iteration. */
const nodeBefore = (position: NodePosition, mayBranch = false): NodePosition | undefined => {
  const { graph, key, group } = position
  const { before, branchPoints, first, last } = graph.chains
  const previous = before.get(key)
  if (previous) return mayBranch || !branchPoints.has(previous) ? { ...position, key: previous } : undefined
  if (key !== first || last === undefined || group === undefined || group.isFresh || group.iteration === 1) return
  return { graph, key: last, group: { ...group, iteration: group.iteration - 1 } }
}

/** The node whose conversation this one begins with. */
const sourceOf = (state: RunState, position: NodePosition): Evaluated<NodePosition | undefined> => {
  const agent = agentAt(position)
  if (agent === undefined || agent.conversation.kind === "fresh") return Either.right(undefined)
  const { conversation } = agent
  if (conversation.kind === "invalid") return refuse(conversation.message)
  if (conversation.kind === "resume") {
    const source = { ...position, key: conversation.node }
    return hasSpoken(state, source)
      ? Either.right(source)
      : refuse(`Cannot resume the conversation of ${quote(source.key.id)}, which did not complete`)
  }
  let source = nodeBefore(position, conversation.kind === "shared")
  while (source && !hasSpoken(state, source)) source = nodeBefore(source)
  return Either.right(source && agentAt(source)?.provider === agent.provider ? source : undefined)
}

/** The completed steps in which the node asked the agent: its own, or a loop's iterations. */
const askingsAt = ({ steps }: RunState, position: NodePosition): Array<StepState> => {
  const stepId = stepIdAt(position)
  if (position.key.kind !== "loop") return [steps.get(stepId) ?? []].flat().filter(({ result }) => result)
  const askings: Array<StepState> = []
  for (;;) {
    const step = steps.get(StepId.make(stepId, String(askings.length + 1)))
    if (step?.status !== "completed") return askings
    askings.push(step)
  }
}

const exchangeOf = (step: StepState): AgentExchange => ({
  nodeId: step.ref.nodeId,
  stepId: step.ref.stepId,
  iteration: iterationIn(step.ref.meta),
  prompt: promptOf(step) ?? "",
  reply: step.result?._tag === "Completed" ? asText(fromStored(step.result.output)) : ""
})

/** What precedes the prompt that the node is about to ask, oldest first, with placeholders in place of secrets. */
export const historyOf = (state: RunState, asker: NodePosition): Evaluated<ReadonlyArray<AgentExchange>> =>
  Either.gen(function* () {
    const latestFirst: Array<ReadonlyArray<StepState>> = []
    for (let position: NodePosition | undefined = asker; position; position = yield* sourceOf(state, position)) {
      const askings = askingsAt(state, position)
      const action = actionAt(position)
      const isAsker = position === asker
      if (action?.kind === "loop" && action.isFresh && askings.length > (isAsker ? 0 : 1)) {
        if (!isAsker) latestFirst.push(askings.slice(-1))
        break
      }
      latestFirst.push(askings)
    }
    return latestFirst.reverse().flat().map(exchangeOf)
  })
