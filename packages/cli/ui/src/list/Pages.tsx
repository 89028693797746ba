import { go, merge } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"

/** The store pages in one direction, so the way back is remembered, also while the reader looks at something else. */
const newer = new Map<string, string | undefined>()

export const Pages = ({ route, next }: { readonly route: URLSearchParams; readonly next: string | undefined }) => {
  const after = route.get("after") || undefined
  const turnTo = (after: string | undefined) => go(merge({ after }, route))
  const turnToOlder = () => {
    newer.set(next!, after)
    turnTo(next)
  }
  return (after ?? next) ? (
    <nav class="pager" aria-label="Pages">
      <button disabled={!after} onClick={() => turnTo(newer.get(after!))}>
        <Icon name="left" />
        {after && !newer.has(after) ? "Newest" : "Newer"}
      </button>
      <button disabled={!next} onClick={turnToOlder}>
        Older
        <Icon name="right" />
      </button>
    </nav>
  ) : null
}
