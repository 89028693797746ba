import { useState } from "preact/hooks"
import type { EventLine } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/live.ts"
import { clock } from "../lib/format.ts"
import { adjust } from "../lib/route.ts"
import { AT_TOP, rangeOf, Rows } from "../parts/Rows.tsx"
import { Name } from "../parts/Text.tsx"
import { positionOf, type View } from "./View.ts"

export const EventList = (view: View) => {
  const [viewport, setViewport] = useState(AT_TOP)
  const { value: slice } = useLive("events", { run: view.run.runId, ...rangeOf(viewport) })
  const position = positionOf(view)
  const choose = (position: number) => adjust({ at: position, details: 1 })
  const row = (event: EventLine) => (
    <div class={`row event ${event.position > position ? "future" : ""}`}>
      <span class="figure">{event.position}</span>
      <button
        class={`cover event-tag ${event.tone}`}
        aria-pressed={event.position === position}
        onClick={() => choose(event.position)}
      >
        {event.tag}
      </button>
      <span class="event-note">
        {event.stepId !== undefined && (
          <span class="mono">
            <Name text={event.stepId} />
          </span>
        )}
        <Name text={event.note} />
      </span>
      <time class="figure wide-only">{clock(event.at)}</time>
    </div>
  )
  return (
    <div class="pane">
      <Rows
        label="Events"
        slice={slice}
        reveal={position - 1}
        choice={String(view.at)}
        onViewport={setViewport}
        row={row}
      />
    </div>
  )
}
