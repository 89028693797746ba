import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef } from "preact/hooks"
import type { Slice } from "../../../src/inspector/Protocol.ts"
import { useSize } from "../lib/size.ts"

const ROW_PX = 32
/** Rows are fetched in whole blocks, with one to spare on each side, so that most scrolling needs no request. */
const BLOCK = 20
const MAX_ROWS = 200

/** The rows in view. */
export interface Viewport {
  readonly first: number
  readonly rows: number
}

export const AT_TOP: Viewport = { first: 0, rows: BLOCK }

export const rangeOf = ({ first, rows }: Viewport) => ({
  from: Math.max(0, Math.floor(first / BLOCK) - 1) * BLOCK,
  count: Math.min(MAX_ROWS, (Math.ceil(rows / BLOCK) + 3) * BLOCK)
})

interface Props<A> {
  readonly label: string
  readonly slice: Slice<A> | undefined
  /** A row to keep in view, until the reader scrolls away from it. */
  readonly reveal: number | undefined
  /** Changes when the reader chooses another row, which is then brought into view wherever the list stands. */
  readonly choice: string
  readonly onViewport: (viewport: Viewport) => void
  readonly row: (item: A) => ComponentChildren
}

/** A list of any length of which only a slice is in the document. */
export const Rows = <A,>({ label, slice, reveal, choice, onViewport, row }: Props<A>) => {
  const scroller = useRef<HTMLDivElement>(null)
  const { height } = useSize(scroller)
  const report = () =>
    onViewport({ first: Math.floor(scroller.current!.scrollTop / ROW_PX), rows: Math.ceil(height / ROW_PX) + 1 })
  useLayoutEffect(report, [height])

  const exists = reveal !== undefined && reveal < (slice?.total ?? 0) && height > 0
  const last = useRef<{ readonly row: number; readonly choice: string } | undefined>(undefined)
  useLayoutEffect(() => {
    if (!exists) return
    const element = scroller.current!
    const isInView = (row: number) =>
      row * ROW_PX >= element.scrollTop && (row + 1) * ROW_PX <= element.scrollTop + height + 1
    const follows = last.current?.choice !== choice || isInView(last.current.row)
    if (follows && !isInView(reveal)) element.scrollTop = reveal * ROW_PX - height / 2
    last.current = { row: reveal, choice }
    report()
  }, [reveal, exists, choice])

  return (
    <div class="rows" ref={scroller} onScroll={report}>
      {slice && (
        <ul aria-label={label} style={{ height: `${slice.total * ROW_PX}px` }}>
          {slice.items.map((item, offset) => (
            <li
              key={slice.from + offset}
              aria-posinset={slice.from + offset + 1}
              aria-setsize={slice.total}
              style={{ top: `${(slice.from + offset) * ROW_PX}px`, height: `${ROW_PX}px` }}
            >
              {row(item)}
            </li>
          ))}
        </ul>
      )}
    </div>
  )
}
