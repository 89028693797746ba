/** Joins compiled nodes into a graph: who waits for whom, and whether that can ever end. */
import { quote } from "../format/Suggest.ts"
import { chainsOf, checkResumedNode } from "./Conversations.ts"
import { type Graph, isAncestor, type Node, type NodeKey } from "./Model.ts"
import type { OutputRead } from "./TextCompiler.ts"
import type { Place } from "./Source.ts"

export interface UnlinkedNode {
  readonly node: Omit<Node, "waitsFor">
  readonly place: Place
  readonly reads: ReadonlyArray<OutputRead>
}

const MAX_SHOWN = 12

/** A depth-first search with its own stack, since a chain may be ten thousand long. */
const findCycles = (nodes: Graph["nodes"]): Array<Array<NodeKey>> => {
  const cycles: Array<Array<NodeKey>> = []
  const seen = new Set<NodeKey>()
  const depths = new Map<NodeKey, number>()
  const path: Array<{ readonly key: NodeKey; readonly rest: Array<NodeKey> }> = []
  const enter = (key: NodeKey) => {
    if (seen.has(key)) return
    seen.add(key)
    depths.set(key, path.length)
    path.push({ key, rest: [...(nodes.get(key)?.waitsFor ?? [])] })
  }
  for (const start of nodes.keys()) {
    enter(start)
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.rest.pop()
      const depth = next && depths.get(next)
      if (next === undefined) {
        depths.delete(top.key)
        path.pop()
      } else if (depth === undefined) enter(next)
      else if (cycles.length < MAX_SHOWN) cycles.push(path.slice(depth).map(({ key }) => key))
    }
  }
  return cycles
}

const describeCycle = (nodes: Graph["nodes"], cycle: ReadonlyArray<NodeKey>): string => {
  const links = cycle.slice(0, MAX_SHOWN).map((key, index) => {
    const next = cycle[(index + 1) % cycle.length] ?? key
    const verb = nodes.get(key)?.dependsOn.includes(next) ? "depends on" : "reads the output of"
    return `${quote(key.id)} ${verb} ${quote(next.id)}`
  })
  return `These nodes wait in a cycle: ${links.join(", ")}${cycle.length > MAX_SHOWN ? ", …" : ""}`
}

/** `outer` are the reads of nodes outside the graph, which the loop that holds it has to wait for. */
export const link = (
  unlinked: ReadonlyArray<UnlinkedNode>
): { readonly graph: Graph; readonly outer: ReadonlyArray<OutputRead> } => {
  const places = new Map(unlinked.map(({ node, place }) => [node.key, place]))
  const nodes = new Map<NodeKey, Node>()
  for (const { node, reads } of unlinked) {
    const read = reads.map((each) => each.node)
    nodes.set(node.key, { ...node, waitsFor: new Set([...node.dependsOn, ...read].filter((key) => places.has(key))) })
  }
  for (const { node, reads } of unlinked) {
    for (const { node: read, place, mustBeAncestor } of reads) {
      if (!mustBeAncestor || !nodes.has(read) || isAncestor(nodes, read, node)) continue
      place.error(`Node ${quote(node.key.id)} can take this from ${quote(read.id)} only if it depends on it`)
    }
  }
  for (const { node, place } of unlinked) checkResumedNode(nodes, node, place)
  for (const cycle of findCycles(nodes)) if (cycle[0]) places.get(cycle[0])?.error(describeCycle(nodes, cycle))
  const needed = new Set(unlinked.flatMap(({ node }) => node.dependsOn))
  return {
    graph: { nodes, sinks: [...nodes.keys()].filter((key) => !needed.has(key)), chains: chainsOf(nodes) },
    outer: unlinked
      .flatMap(({ reads }) => reads)
      .filter(({ node }) => !nodes.has(node))
      .map((read) => ({ ...read, mustBeAncestor: false }))
  }
}
