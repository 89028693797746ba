import type { ComponentChildren } from "preact"
import { visible } from "../lib/format.ts"
import { go, hrefOf, merge, type Query } from "../lib/route.ts"

/** A name or an id that a user chose. */
export const Name = ({ text }: { readonly text: string }) => <bdi title={visible(text)}>{visible(text)}</bdi>

export const Link = (props: { readonly to: Query; readonly class?: string; readonly children: ComponentChildren }) => {
  const route = merge(props.to)
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return
    event.preventDefault()
    go(route)
  }
  return (
    <a href={hrefOf(route)} class={props.class} onClick={follow}>
      {props.children}
    </a>
  )
}

export const RunLink = ({ runId, at }: { readonly runId: string; readonly at?: number }) => (
  <Link to={{ run: runId, at }} class="mono">
    <Name text={runId} />
  </Link>
)

export const Empty = ({ title, children }: { readonly title: string; readonly children?: ComponentChildren }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children}
  </div>
)
