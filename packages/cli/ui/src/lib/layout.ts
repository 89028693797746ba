/** Places a graph's nodes and routes its edges, from top to bottom. */
import { type EdgeLabel, Graph as Drawing, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre"
import type { Graph } from "../../../src/inspector/Protocol.ts"

export type { Point }

export const NODE = { width: 176, height: 46 }
const MARGIN = 20
const ARROW = 3

/** Leaves and meets each point vertically. */
const curve = (points: ReadonlyArray<Point>): string =>
  points
    .map(({ x, y }, index) => {
      const last = points[index - 1]
      return last ? `C${last.x} ${(last.y + y) / 2} ${x} ${(last.y + y) / 2} ${x} ${y}` : `M${x} ${y}`
    })
    .join("")

export const arrange = ({ nodes, edges }: Graph) => {
  const drawing = new Drawing<GraphLabel, NodeLabel, EdgeLabel>({ compound: true })
  drawing.setGraph({ nodesep: 20, ranksep: 30, marginx: MARGIN, marginy: MARGIN })
  // The library keeps ids as the keys of plain objects, so it gets indexes.
  const keys = new Map(nodes.map(({ id }, index) => [id, String(index)]))
  const keyOf = (id: string) => keys.get(id)!
  for (const key of keys.values()) drawing.setNode(key, { ...NODE })
  for (const { from, to } of edges) drawing.setEdge(keyOf(from), keyOf(to), {})

  // A loop group's node stands in one box with its body.
  const groups = new Set(nodes.flatMap(({ group }) => (group !== undefined && keys.has(group) ? [group] : [])))
  const boxOf = (id: string) => `box${keyOf(id)}`
  for (const id of groups) drawing.setNode(boxOf(id), { width: 0, height: 0 }).setParent(keyOf(id), boxOf(id))
  for (const { id, group } of nodes) {
    if (group !== undefined && groups.has(group))
      drawing.setParent(groups.has(id) ? boxOf(id) : keyOf(id), boxOf(group))
  }
  layout(drawing)

  // The library's bounds leave out edges that go around the nodes.
  const bends = edges.map(({ from, to }) => drawing.edge(keyOf(from), keyOf(to)).points!.slice(2, -2))
  const { width = 0, height = 0 } = drawing.graph()
  const left = bends.flat().reduce((left, { x }) => Math.min(left, x - MARGIN), 0)
  const right = bends.flat().reduce((right, { x }) => Math.max(right, x + MARGIN), width)
  const shift = ({ x = 0, y = 0 }: Partial<Point>, down = 0): Point => ({ x: x - left, y: y + down })
  const centre = (id: string, down?: number) => shift(drawing.node(keyOf(id)), down)

  return {
    width: right - left,
    height,
    centre,
    paths: edges.map(({ from, to }, index) =>
      curve([
        centre(from, NODE.height / 2),
        ...bends[index]!.map((bend) => shift(bend)),
        centre(to, -NODE.height / 2 - ARROW)
      ])
    ),
    boxes: [...groups].map((id) => drawing.node(boxOf(id))).map((box) => ({ ...box, ...shift(box) }))
  }
}
