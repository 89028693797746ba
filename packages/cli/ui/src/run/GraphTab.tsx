import { useLayoutEffect, useMemo, useRef } from "preact/hooks"
import type { Graph, GraphNode } from "../../../src/inspector/Protocol.ts"
import { progressText } from "../../../src/views/FanOut.ts"
import { useLive } from "../lib/live.ts"
import { duration, number, visible } from "../lib/format.ts"
import { arrange, NODE, type Point } from "../lib/layout.ts"
import { StatusIcon, toneOf } from "../parts/Status.tsx"
import { Empty, Name } from "../parts/Text.tsx"
import { selectStep, type View } from "./View.ts"

const captionOf = ({ kind, iteration, status, durationMs }: GraphNode): string => {
  const took = durationMs === undefined ? "" : ` · ${duration(durationMs)}`
  return `${kind}${iteration === undefined ? "" : ` ×${iteration}`}${status === "skipped" ? " · skipped" : took}`
}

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
    class={`node ${node.fanOut?.failed ? "bad" : node.status ? toneOf(node.status) : "unreached"}`}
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
    <small>{node.fanOut ? <Name text={progressText(node.fanOut)} /> : captionOf(node)}</small>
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
        {boxes.map(({ x, y, width, height }) => (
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
