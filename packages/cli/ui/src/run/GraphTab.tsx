import { type EdgeLabel, Graph as Drawing, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre"
import { useLayoutEffect, useMemo, useRef } from "preact/hooks"
import type { Graph, GraphNode } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/api.ts"
import { duration, number, visible } from "../lib/format.ts"
import { StatusIcon, toneOf } from "../parts/Status.tsx"
import { Empty, Name } from "../parts/Text.tsx"
import { selectStep, type View } from "./View.ts"

const NODE = { width: 168, height: 46 }

const arrange = ({ nodes, edges }: Graph) => {
  const drawing = new Drawing<GraphLabel, NodeLabel, EdgeLabel>({ compound: true })
  drawing.setGraph({ nodesep: 20, ranksep: 30, marginx: 16, marginy: 20 })
  // The library keeps ids as the keys of plain objects, so it gets indexes.
  const keys = new Map(nodes.map(({ id }, index) => [id, String(index)]))
  for (const key of keys.values()) drawing.setNode(key, { ...NODE })
  // A loop group's node stands in one box with its body.
  const groups = new Set(nodes.flatMap(({ group }) => (group !== undefined && keys.has(group) ? [group] : [])))
  const boxOf = (id: string) => `box${keys.get(id)}`
  for (const id of groups) drawing.setNode(boxOf(id), { width: 0, height: 0 })
  for (const { id, group } of nodes) {
    const outermost = groups.has(id) ? boxOf(id) : keys.get(id)!
    if (groups.has(id)) drawing.setParent(keys.get(id)!, boxOf(id))
    if (group !== undefined && groups.has(group)) drawing.setParent(outermost, boxOf(group))
  }
  for (const { from, to } of edges) drawing.setEdge(keys.get(from)!, keys.get(to)!, {})
  layout(drawing)
  const centre = (id: string) => drawing.node(keys.get(id)!) as Point
  const paths = edges.map(({ from, to }) => {
    const [start, end] = [centre(from), centre(to)]
    const between = drawing.edge(keys.get(from)!, keys.get(to)!).points!.slice(2, -2)
    return curve([
      { x: start.x, y: start.y + NODE.height / 2 },
      ...between,
      { x: end.x, y: end.y - NODE.height / 2 - 3 }
    ])
  })
  const { width = 0, height = 0 } = drawing.graph()
  return { width, height, centre, paths, boxes: [...groups].map((id) => drawing.node(boxOf(id))) }
}

/** Leaves and meets each point vertically. */
const curve = (points: ReadonlyArray<Point>): string =>
  points
    .map(({ x, y }, index) => {
      const last = points[index - 1]
      return last ? `C${last.x} ${(last.y + y) / 2} ${x} ${(last.y + y) / 2} ${x} ${y}` : `M${x} ${y}`
    })
    .join("")

const Node = ({
  node,
  centre,
  selected
}: {
  readonly node: GraphNode
  readonly centre: Point
  readonly selected: boolean
}) => (
  <button
    class={`node ${node.status ? toneOf(node.status) : "unreached"}`}
    aria-pressed={selected}
    style={{
      left: `${centre.x - NODE.width / 2}px`,
      top: `${centre.y - NODE.height / 2}px`,
      width: `${NODE.width}px`,
      height: `${NODE.height}px`
    }}
    onClick={() => selectStep(selected ? undefined : node.stepId)}
  >
    <StatusIcon status={node.status ?? "pending"} />
    <Name text={node.name} />
    <small>
      {node.kind}
      {node.iteration !== undefined && ` ×${node.iteration}`}
      {node.status === "skipped" ? " · skipped" : node.durationMs !== undefined && ` · ${duration(node.durationMs)}`}
    </small>
  </button>
)

const Canvas = ({ graph, step }: { readonly graph: Graph; readonly step: string | undefined }) => {
  const shape = JSON.stringify([graph.nodes.map(({ id }) => id), graph.edges])
  const { width, height, centre, paths, boxes } = useMemo(() => arrange(graph), [shape])
  const canvas = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const focus = graph.nodes.find((node) => node.stepId === step) ?? graph.nodes[0]!
    const pane = canvas.current!.parentElement!
    const { x, y } = centre(focus.id)
    pane.scrollTo(x - pane.clientWidth / 2, y - pane.clientHeight / 2)
  }, [shape])
  return (
    <div
      class="canvas"
      ref={canvas}
      role="group"
      aria-label="Graph"
      style={{ width: `${width}px`, height: `${height}px` }}
    >
      <svg width={width} height={height} aria-hidden="true">
        <marker id="arrow" viewBox="0 0 6 6" refX="3" refY="3" markerWidth="5" markerHeight="5" orient="90">
          <path d="M0 0l6 3-6 3z" />
        </marker>
        {boxes.map(({ x = 0, y = 0, width, height }) => (
          <rect class="box" x={x - width / 2} y={y - height / 2} width={width} height={height} rx={14} />
        ))}
        {paths.map((path, index) => (
          <path class={graph.edges[index]?.reference ? "edge reference" : "edge"} d={path} marker-end="url(#arrow)" />
        ))}
      </svg>
      {graph.nodes.map((node) => (
        <Node key={node.id} node={node} centre={centre(node.id)} selected={node.stepId === step} />
      ))}
    </div>
  )
}

export const GraphTab = ({ run, at, step, inRun }: View) => {
  const own = inRun === undefined ? step : undefined
  const { value: graph, error } = useLive("graph", { run: run.runId, at, step: own })
  return (
    <>
      {graph?.partial && (
        <p class="tools hint">Part of a graph of {number(graph.total)} nodes, around the chosen step</p>
      )}
      <div class="pane graph">
        {graph ? (
          <Canvas graph={graph} step={own} />
        ) : (
          error && <Empty title="The graph cannot be drawn">{visible(error.message)}</Empty>
        )}
      </div>
    </>
  )
}
