import { useRef, useState } from "preact/hooks"
import type { Interval, StepRow } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/live.ts"
import { duration, percent, visible } from "../lib/format.ts"
import { adjust } from "../lib/route.ts"
import { makeScale, type Scale } from "../lib/scale.ts"
import { useSize } from "../lib/size.ts"
import { Icon } from "../parts/Icon.tsx"
import { AT_TOP, rangeOf, Rows } from "../parts/Rows.tsx"
import { FanOutTag, StatusIcon } from "../parts/Status.tsx"
import { Empty, Name } from "../parts/Text.tsx"
import { isPresent, selectStep, type View } from "./View.ts"

const TICK_PX = 66
const MAX_UNFOLDED = 20
const MAX_INDENT = 8

const stretch = (from: number, to: number) => ({ left: percent(from), width: percent(Math.max(0, to - from)) })

const Row = ({ view, row, scale }: { readonly view: View; readonly row: StepRow; readonly scale: Scale }) => {
  const { childRunId, stepId } = row
  const inRun = row.runId === view.run.runId ? undefined : row.runId
  const selected = view.step === stepId && view.inRun === inRun
  const touched = !isPresent(view) && inRun === undefined && view.run.event.stepId === stepId
  const open = view.route.getAll("open")
  const unfolded = childRunId !== undefined && open.includes(childRunId)
  const toggle = () =>
    adjust({ open: unfolded ? open.filter((id) => id !== childRunId) : [...open, childRunId!].slice(-MAX_UNFOLDED) })
  return (
    <div class={`row step ${touched ? "touched" : ""}`} style={{ "--depth": Math.min(row.depth, MAX_INDENT) }}>
      <div class="step-name">
        <StatusIcon status={row.status} />
        <button
          class="cover"
          aria-pressed={selected}
          onClick={() => (selected ? selectStep(undefined) : selectStep(stepId, inRun))}
        >
          <Name text={row.item ?? row.name} />
        </button>
        {row.iteration !== undefined && <span class="figure iteration">#{row.iteration}</span>}
        {row.fanOut && <FanOutTag progress={row.fanOut} />}
        {row.kind === "compensation" && <span class="tag">undo</span>}
        {row.attempt > 1 && (
          <span class="tag" title={`${row.attempt} attempts`}>
            ×{row.attempt}
          </span>
        )}
        {childRunId !== undefined && (
          <button
            class="tag unfold"
            aria-label={`Steps of ${visible(row.name)}`}
            aria-expanded={unfolded}
            onClick={toggle}
          >
            <span class="wide-only">child</span>
            <Icon name="right" />
          </button>
        )}
      </div>
      <div class="lane">
        {row.status !== "skipped" &&
          row.spans.map((span) => (
            <i
              class={`span ${span.kind} ${span.outcome}`}
              style={stretch(scale.x(span.from), scale.x(span.to))}
              title={`${visible(span.note)} · ${duration(span.to - span.from)}`}
              onClick={() => selectStep(stepId, inRun)}
            />
          ))}
      </div>
      <span class="figure">{row.status === "skipped" ? "skipped" : duration(row.time.to - row.time.from)}</span>
    </div>
  )
}

const cover = (rows: ReadonlyArray<StepRow>): Interval => ({
  from: Math.min(...rows.map(({ time }) => time.from)),
  to: Math.max(...rows.map(({ time }) => time.to))
})

export const Waterfall = (view: View) => {
  const { run, at, route } = view
  const [viewport, setViewport] = useState(AT_TOP)
  const match = route.get("match") ?? ""
  const seen = useRef<number | undefined>(undefined)
  const sought = { step: view.step, in: view.inRun, seen: seen.current }
  const { value: slice, asked } = useLive("steps", {
    run: run.runId,
    at,
    open: route.getAll("open"),
    match,
    ...sought,
    ...rangeOf(viewport)
  })
  seen.current = slice?.index

  const ruler = useRef<HTMLDivElement>(null)
  const { width } = useSize(ruler)
  const offset = Math.max(0, viewport.first - (slice?.from ?? 0))
  const inView = slice?.items.slice(offset, offset + viewport.rows) ?? []
  const zoomed = route.has("zoom")
  const scale = makeScale(
    run.axis,
    zoomed && inView.length > 0 ? cover(inView) : run.axis,
    TICK_PX / Math.max(1, width)
  )

  return (
    <>
      <div class="tools">
        <label class="check wide-only" title="Fit the time axis to the steps in view">
          <input type="checkbox" checked={zoomed} onChange={() => adjust({ zoom: zoomed ? undefined : "1" })} />
          Zoom to view
        </label>
        <input
          type="search"
          aria-label="Find steps"
          placeholder="Find steps"
          title="By name, id or status"
          value={match}
          onInput={(event) => adjust({ match: event.currentTarget.value })}
        />
      </div>
      <div class="pane waterfall">
        <div class="row backdrop" aria-hidden="true">
          <span class="column-title">Step</span>
          <div class="ruler" ref={ruler}>
            {scale.ticks.map(({ x, label }) => (
              <span class="tick" style={{ left: percent(x) }}>
                {label}
              </span>
            ))}
            {scale.folds.map(({ from, to, label }) => (
              <span class="fold" style={stretch(from, to)} title={`Idle for ${label}; not drawn to scale`}>
                {(to - from) * width > label.length * 6.5 && label}
              </span>
            ))}
            {!isPresent(view) && <span class="playhead" style={{ left: percent(scale.x(run.time)) }} />}
          </div>
          <span class="column-title figure">Time</span>
        </div>
        <Rows
          label="Steps"
          slice={slice}
          reveal={slice?.index}
          choice={JSON.stringify(["step", "in", "at", "match"].map((name) => asked.get(name)))}
          onViewport={setViewport}
          row={(row) => <Row view={view} row={row} scale={scale} />}
        />
        {slice?.total === 0 && <Empty title={match ? "No step matches" : "No steps at this point"} />}
      </div>
    </>
  )
}
