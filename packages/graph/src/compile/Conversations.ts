/** What a graph's shape and its `context` keys say about which conversation a prompt continues. */
import * as Predicate from "effect/Predicate"
import { didYouMean, quote } from "../format/Suggest.ts"
import type { DeclaredNode } from "./Block.ts"
import { agentIn, type Chains, type Conversation, type Graph, isAncestor, type Node, type NodeKey } from "./Model.ts"
import type { Place } from "./Source.ts"
import type { NameScope } from "./TextCompiler.ts"

export const conversationOf = ({ raw: { context }, place, kind }: DeclaredNode, names: NameScope): Conversation => {
  if (kind === "approval") return { kind: "fresh" }
  if (context === undefined || context === null) return { kind: kind === "loop" ? "fresh" : "chain" }
  if (context === "fresh" || context === "shared") return { kind: context }
  const id = Predicate.isRecord(context) ? context["resume"] : undefined
  const invalid = (message: string): Conversation =>
    place.at("context").errorIfNew(message) ?? { kind: "invalid", message }
  if (typeof id !== "string")
    return invalid(`"context" must be fresh, shared or { resume: NODE }, not ${quote(context)}`)
  const blocks = [...names.loops, names.file]
  const source = blocks.find((block) => block.names.has(id))?.names.get(id)
  const refused = (why: string) => invalid(`Cannot resume the conversation of ${quote(id)}, which ${why}`)
  if (source === undefined) return refused(`does not exist${didYouMean(id, blocks[0]?.names.keys() ?? [])}`)
  if (!blocks[0]?.names.has(id)) return refused("is outside the loop")
  if (!["prompt", "command", "loop"].includes(source.kind ?? "")) return refused("is no prompt, command or loop")
  return { kind: "resume", node: source.output }
}

export const checkResumedNode = (nodes: Graph["nodes"], node: Omit<Node, "waitsFor">, place: Place): void => {
  const conversation = agentIn(node.action)?.conversation
  if (conversation?.kind !== "resume" || isAncestor(nodes, conversation.node, node)) return
  const [own, other] = [quote(node.key.id), quote(conversation.node.id)]
  place.at("context").errorIfNew(`Node ${own} can resume the conversation of ${other} only if it depends on it`)
}

/** The length of the longest path of dependencies to each node. A node in a cycle has none. */
const depthsOf = (nodes: Graph["nodes"]): Map<NodeKey, number> => {
  const dependents = new Map([...nodes.keys()].map((key): [NodeKey, Array<Node>] => [key, []]))
  for (const node of nodes.values()) for (const key of node.dependsOn) dependents.get(key)?.push(node)
  const unplaced = new Map([...nodes].map(([key, { dependsOn }]) => [key, dependsOn.length]))
  const depths = new Map([...unplaced].filter(([, count]) => count === 0))
  // Breadth first, so the dependency that is placed last is the deepest.
  for (const [placed, depth] of depths) {
    for (const { key } of dependents.get(placed) ?? []) {
      const left = (unplaced.get(key) ?? 0) - 1
      unplaced.set(key, left)
      if (left === 0) depths.set(key, depth + 1)
    }
  }
  return depths
}

const only = <A>(items: ReadonlyArray<A>): A | undefined => (items.length === 1 ? items[0] : undefined)

export const chainsOf = (nodes: Graph["nodes"]): Chains => {
  const depths = depthsOf(nodes)
  const atDepth = (keys: ReadonlyArray<NodeKey>, depth: number) => keys.filter((key) => depths.get(key) === depth)
  const before = new Map<NodeKey, NodeKey>()
  const followers = new Map<NodeKey, number>()
  let deepest = 0
  for (const [key, depth] of depths) {
    const latest = atDepth(nodes.get(key)?.dependsOn ?? [], depth - 1)
    for (const each of latest) followers.set(each, (followers.get(each) ?? 0) + 1)
    const sole = only(latest)
    if (sole) before.set(key, sole)
    deepest = depth
  }
  const all = [...nodes.keys()]
  const branchPoints = new Set(all.filter((key) => (followers.get(key) ?? 0) > 1))
  return { before, branchPoints, first: only(atDepth(all, 0)), last: only(atDepth(all, deepest)) }
}
