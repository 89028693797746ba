import { useLayoutEffect } from "preact/hooks"
import { clock, number, percent } from "../lib/format.ts"
import { useTrouble } from "../lib/live.ts"
import { Icon } from "../parts/Icon.tsx"
import { Name } from "../parts/Text.tsx"
import { isOpen, moveTo, positionOf, type View } from "./View.ts"

const ARROWS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 }
const SHIFT_STRIDE = 10

const Following = ({ run }: Pick<View, "run">) => {
  if (useTrouble()) return <span class="following bad">Not live</span>
  if (run.ownerTrouble) return <span class="following bad">No owner</span>
  return <span class={`following ${isOpen(run) ? "good" : "plain"}`}>{isOpen(run) ? "Live" : "Latest"}</span>
}

/** Moves through the log. The arrow keys do too, wherever they have no use of their own. */
export const Slider = (view: View) => {
  const { run } = view
  const { event, latest } = run
  const position = positionOf(view)
  const place = (position: number) => percent((position - 1) / Math.max(1, latest - 1))

  useLayoutEffect(() => {
    const onKey = (key: KeyboardEvent) => {
      const direction = ARROWS[key.key]
      if (direction === undefined || key.altKey || key.ctrlKey || key.metaKey) return
      if ((key.target as Element).closest("dialog, input:not([type=range], [type=checkbox]), pre")) return
      key.preventDefault()
      moveTo(run, position + direction * (key.shiftKey ? SHIFT_STRIDE : 1))
    }
    addEventListener("keydown", onKey)
    return () => removeEventListener("keydown", onKey)
  })

  return (
    <div class={`card slider ${position < latest ? "past" : ""}`}>
      <div class="stepper">
        <button
          aria-label="Previous event"
          title="Previous event (←)"
          disabled={position <= 1}
          onClick={() => moveTo(run, position - 1)}
        >
          <Icon name="left" />
        </button>
        <button
          aria-label="Next event"
          title="Next event (→)"
          disabled={position >= latest}
          onClick={() => moveTo(run, position + 1)}
        >
          <Icon name="right" />
        </button>
      </div>
      <p class="current" aria-label="Current event">
        <span class="position">
          Event <b>{number(event.position)}</b> of {number(latest)}
        </span>
        <b class={`event-tag ${event.tone}`}>{event.tag}</b>
        <span class="mono">{event.stepId !== undefined && <Name text={event.stepId} />}</span>
        <time class="wide-only">{clock(event.at)}</time>
      </p>
      {view.at === undefined ? (
        <Following run={run} />
      ) : (
        <button class="catch-up" onClick={() => moveTo(run, latest)}>
          Go to latest
        </button>
      )}
      <div class="track" style={{ "--done": place(position) }}>
        <div class="marks" aria-hidden="true">
          {run.marks.map((mark) => (
            <i key={mark.position} class={mark.tone} style={{ left: place(mark.position) }} />
          ))}
        </div>
        <input
          type="range"
          aria-label="Position in the log"
          aria-valuetext={`Event ${event.position} of ${latest}: ${event.tag}`}
          min={1}
          max={latest}
          value={position}
          onInput={(input) => moveTo(run, input.currentTarget.valueAsNumber)}
        />
      </div>
    </div>
  )
}
