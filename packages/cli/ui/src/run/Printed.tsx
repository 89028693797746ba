import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { StepDetail } from "../../../src/inspector/Protocol.ts"
import { number, visible } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { Section } from "../parts/Values.tsx"

interface Props {
  readonly runId: string
  readonly attempt: NonNullable<StepDetail["printed"]>
  /** The page shows an earlier moment of the attempt, and a file has no such moments. */
  readonly isAhead: boolean
  readonly onText: (hasText: boolean) => void
}

/** What a node's attempt printed. It follows the end, until the reader scrolls away from that. */
export const Printed = ({ runId, attempt: { position, attempt, expected }, isAhead, onText }: Props) => {
  /** The end of each earlier page that the reader has turned to. */
  const [ends, setEnds] = useState<ReadonlyArray<number>>([])
  const { value: page } = useLive("printed", { run: runId, at: position, before: ends.at(-1) })
  const box = useRef<HTMLPreElement>(null)
  const follows = useRef(true)
  useLayoutEffect(() => void (follows.current && box.current?.scrollTo(0, box.current.scrollHeight)), [page?.text])
  useLayoutEffect(() => onText(Boolean(page?.size)), [page?.size])
  const onScroll = () => {
    const { scrollHeight, scrollTop, clientHeight } = box.current!
    follows.current = scrollHeight - scrollTop - clientHeight < 4
  }
  const turnTo = (next: ReadonlyArray<number>) => {
    follows.current = true
    setEnds(next)
  }
  if (page === undefined || (!page?.size && !expected)) return null
  return (
    <Section title="Printed" tag={attempt > 1 ? `attempt ${attempt}` : undefined}>
      {page === null && <p class="hint">This machine has no output of this attempt.</p>}
      {page?.size === 0 && <p class="hint">Nothing.</p>}
      {page && page.size > 0 && (
        <>
          {page.from > 0 && (
            <button class="quiet cut" title={page.file} onClick={() => turnTo([...ends, page.from])}>
              Show the {number(page.from)} bytes before
            </button>
          )}
          <pre ref={box} tabIndex={0} onScroll={onScroll}>
            {visible(page.text.replace(/\r(?!\n)/g, "\n").trimEnd())}
          </pre>
          {ends.length > 0 && (
            <button class="quiet cut" onClick={() => turnTo(ends.slice(0, -1))}>
              Show the {number(page.size - page.to)} bytes after
            </button>
          )}
          {isAhead && <p class="hint">This is all that the attempt has printed, also after this event.</p>}
        </>
      )}
    </Section>
  )
}
