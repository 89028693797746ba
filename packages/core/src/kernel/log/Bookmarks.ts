/** A bookmark is a small fold that writers leave on the last record of each commit. See `store/Bookmarks.ts` for its readers. */
import type { Bookmark, EventBody } from "./Event.ts"
import type { RunState } from "./RunState.ts"

/** Every bookmark names them all. */
export const MAX_STATES = 32

export const blankBookmark = (upTo: number): Bookmark => ({ upTo, start: 1, published: [] })

/** The bookmark after the events that follow it. */
export const advanceBookmark = (bookmark: Bookmark, events: Iterable<EventBody>): Bookmark => {
  let { upTo, start } = bookmark
  let published = new Map(bookmark.published)
  for (const event of events) {
    upTo++
    if (event._tag === "StatePublished") published.set(event.name, upTo)
    else if (event._tag === "RunContinued") [start, published] = [upTo, new Map(event.published)]
  }
  return { upTo, start, published: [...published] }
}

export const bookmarkOf = ({ position, generationStart, published }: RunState): Bookmark => ({
  upTo: position,
  start: generationStart,
  published: [...published]
})

const movesBookmark = ({ _tag }: EventBody): boolean => _tag === "StatePublished" || _tag === "RunContinued"

/** What the last of these events is to carry. Most runs need none. */
export const bookmarkAfter = (state: RunState, events: ReadonlyArray<EventBody>): Bookmark | undefined =>
  state.generation > 1 || state.published.size > 0 || events.some(movesBookmark)
    ? advanceBookmark(bookmarkOf(state), events)
    : undefined
