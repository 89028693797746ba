/** A YAML workflow's nodes and edges, with the state of a run laid over them. */
import type { RunState } from "@runfold/core"
import type { Graph as Definition } from "@runfold/graph"
import { progressOf } from "../../views/FanOut.ts"
import type { Graph, GraphNode } from "../Protocol.ts"
import { line } from "./BoundedText.ts"
import { itemsOf, iterationOf, statusIn } from "./Steps.ts"

/** More than this is slow to lay out, and no help to read. */
const MAX_NODES = 120
const MAX_EDGES = 360

type Edge = Graph["edges"][number]

interface Flat {
  readonly nodes: Array<GraphNode>
  readonly edges: Array<Edge>
}

/** The latest iteration of each loop, by the id of its step. */
const iterationsOf = (state: RunState): Map<string | undefined, number> => {
  const iterations = new Map<string | undefined, number>()
  for (const { ref } of state.steps.values()) {
    iterations.set(ref.parent, Math.max(iterations.get(ref.parent) ?? 1, iterationOf(ref) ?? 1))
  }
  return iterations
}

/** A loop group's body, in its latest iteration, hangs between the group's node and the nodes that wait for it. */
const flatten = (outline: Definition.Outline, state: RunState, time: number): Flat => {
  const iterations = iterationsOf(state)
  const flat: Flat = { nodes: [], edges: [] }
  /** Yields the ids of the nodes that nothing in `body` waits for. */
  const add = (body: Definition.Outline, group?: GraphNode): Array<string> => {
    const idOf = (id: string) => (group ? `${group.id}/${id}` : id)
    const exits = new Map<string, Array<string>>()
    const waiters = new Set(body.edges.map(({ to }) => to))
    const awaited = new Set(body.edges.map(({ from }) => from))
    for (const { id, kind, workflow, fanOut, body: inner, stepId: own } of body.nodes) {
      const stepId = group ? `${group.stepId}/${iterations.get(group.stepId) ?? 1}/${own}` : own
      const step = state.steps.get(stepId)
      const isOpen = state.openSteps.has(stepId) && !state.ending
      const node: GraphNode = {
        id: idOf(id),
        name: line(id),
        kind: fanOut ? "fan-out" : workflow === undefined ? kind.replace("_", " ") : "sub-run",
        stepId,
        group: group?.id,
        iteration: kind.startsWith("loop") ? iterations.get(stepId) : undefined,
        status: step && statusIn(state, step),
        fanOut: step && progressOf(itemsOf(state, step)),
        durationMs: step && (isOpen ? time : step.updatedAt) - step.startedAt
      }
      flat.nodes.push(node)
      if (group && !waiters.has(id)) flat.edges.push({ from: group.id, to: node.id, reference: false })
      exits.set(id, inner ? add(inner, node) : [node.id])
    }
    for (const { from, to, kind } of body.edges) {
      for (const exit of exits.get(from) ?? [])
        flat.edges.push({ from: exit, to: idOf(to), reference: kind === "reference" })
    }
    return body.nodes.flatMap(({ id }) => (awaited.has(id) ? [] : (exits.get(id) ?? [])))
  }
  add(outline)
  return flat
}

/** Breadth first from `start` along edges in both directions, then in file order. */
const nearest = ({ nodes, edges }: Flat, start: GraphNode | undefined): Set<string> => {
  const neighbours = new Map(nodes.map(({ id }) => [id, [] as Array<string>]))
  for (const { from, to } of edges) {
    neighbours.get(from)?.push(to)
    neighbours.get(to)?.push(from)
  }
  const found = new Set(start ? [start.id] : [])
  const take = (id: string) => found.size < MAX_NODES && found.add(id)
  for (const id of found) neighbours.get(id)?.forEach(take)
  for (const { id } of nodes) take(id)
  return found
}

export const graphView = (
  outline: Definition.Outline,
  state: RunState,
  time: number,
  focus: string | undefined
): Graph => {
  const flat = flatten(outline, state, time)
  const start = flat.nodes.findLast(({ stepId }) => `${focus}/`.startsWith(`${stepId}/`))
  const shown = nearest(flat, start ?? flat.nodes[0])
  return {
    partial: flat.nodes.length > MAX_NODES || flat.edges.length > MAX_EDGES,
    total: flat.nodes.length,
    nodes: flat.nodes.filter(({ id }) => shown.has(id)),
    edges: flat.edges.filter(({ from, to }) => shown.has(from) && shown.has(to)).slice(0, MAX_EDGES)
  }
}
