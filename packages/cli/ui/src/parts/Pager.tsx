import type { Slice } from "../../../src/inspector/Protocol.ts"
import { number } from "../lib/format.ts"
import { Icon } from "./Icon.tsx"

interface Props {
  readonly label: string
  readonly slice: Slice<unknown>
  readonly onTurn: (from: number) => void
}

/** For the head of a section whose list does not fit on one page. */
export const Pager = ({ label, slice: { from, items, total }, onTurn }: Props) =>
  items.length < total ? (
    <span class="turner figure">
      {number(from + 1)}–{number(from + items.length)} of {number(total)}
      <button
        class="quiet"
        aria-label={`Earlier ${label}`}
        disabled={from === 0}
        onClick={() => onTurn(Math.max(0, from - items.length))}
      >
        <Icon name="left" />
      </button>
      <button
        class="quiet"
        aria-label={`Later ${label}`}
        disabled={from + items.length === total}
        onClick={() => onTurn(from + items.length)}
      >
        <Icon name="right" />
      </button>
    </span>
  ) : null
