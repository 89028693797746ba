import { useLayoutEffect, useState } from "preact/hooks"
import type { StepDetail } from "../../../src/inspector/Protocol.ts"
import { number } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { Tail } from "../parts/Tail.tsx"
import { Section } from "../parts/Values.tsx"

interface Props {
  readonly runId: string
  readonly attempt: NonNullable<StepDetail["printed"]>
  /** The page shows an earlier moment of the attempt, and a file has no such moments. */
  readonly isAhead: boolean
  readonly onText: (hasText: boolean) => void
}

/** What a node's attempt printed. */
export const Printed = ({ runId, attempt: { position, attempt, expected }, isAhead, onText }: Props) => {
  /** The end of each earlier page that the reader has turned to. */
  const [ends, setEnds] = useState<ReadonlyArray<number>>([])
  const { value: page } = useLive("printed", { run: runId, at: position, before: ends.at(-1) })
  useLayoutEffect(() => onText(Boolean(page?.size)), [page?.size])
  if (page === undefined || (!page?.size && !expected)) return null
  return (
    <Section title="Printed" tag={attempt > 1 ? `attempt ${attempt}` : undefined}>
      {page === null && <p class="hint">This machine has no output of this attempt.</p>}
      {page?.size === 0 && <p class="hint">Nothing.</p>}
      {page && page.size > 0 && (
        <>
          {page.from > 0 && (
            <button class="quiet cut" title={page.file} onClick={() => setEnds([...ends, page.from])}>
              Show the {number(page.from)} bytes before
            </button>
          )}
          <Tail key={ends.length} text={page.text} />
          {ends.length > 0 && (
            <button class="quiet cut" onClick={() => setEnds(ends.slice(0, -1))}>
              Show the {number(page.size - page.to)} bytes after
            </button>
          )}
          {isAhead && <p class="hint">This is all that the attempt has printed, also after this event.</p>}
        </>
      )}
    </Section>
  )
}
