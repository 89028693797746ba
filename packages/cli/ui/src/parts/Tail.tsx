import { useLayoutEffect, useRef } from "preact/hooks"
import { visible } from "../lib/format.ts"

/** A text that grows. It follows the end, until the reader scrolls away from that. */
export const Tail = ({ text }: { readonly text: string }) => {
  const box = useRef<HTMLPreElement>(null)
  const follows = useRef(true)
  useLayoutEffect(() => void (follows.current && box.current!.scrollTo(0, box.current!.scrollHeight)), [text])
  const onScroll = () => {
    const { scrollHeight, scrollTop, clientHeight } = box.current!
    follows.current = scrollHeight - scrollTop - clientHeight < 4
  }
  return (
    <pre ref={box} tabIndex={0} onScroll={onScroll}>
      {visible(text.replace(/\r(?!\n)/g, "\n").trimEnd())}
    </pre>
  )
}
