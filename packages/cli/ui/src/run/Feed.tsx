import type { StepDetail } from "../../../src/inspector/Protocol.ts"
import { number } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { Tail } from "../parts/Tail.tsx"
import { Section } from "../parts/Values.tsx"

interface Props {
  readonly step: StepDetail
  readonly name: string
  /** A feed is kept beside the log, so the slider cannot turn it back. */
  readonly isPast: boolean
}

/** What a step has emitted to a feed. */
export const Feed = ({ step: { runId, stepId, generation }, name, isPast }: Props) => {
  const { value } = useLive("feed", { run: runId, step: stepId, feed: name, generation })
  if (value === undefined) return null
  const { text, chunks, cut, resets } = value
  return (
    <Section title={`Feed ${name}`} tag={`${number(chunks)} ${chunks === 1 ? "chunk" : "chunks"}`}>
      {cut && (
        <p class="hint">
          The start is cut. <code>runfold feed</code> prints all.
        </p>
      )}
      {text !== "" && <Tail text={text} />}
      {resets > 0 && <p class="hint">The step ran again, so what it had emitted before is void and left out.</p>}
      {isPast && <p class="hint">This is the feed as it is now.</p>}
    </Section>
  )
}
