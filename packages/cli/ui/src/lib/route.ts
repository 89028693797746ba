/** All that the page shows is in its address, so that any view can be linked to. */
import { useEffect, useReducer } from "preact/hooks"

export type Query = Readonly<Record<string, string | number | ReadonlyArray<string> | undefined>>

/** Browsers limit how often history may be written, and the slider moves more often than that. */
const REPLACE_DELAY_MS = 150

let current = new URLSearchParams(location.search)
let replacing: number | undefined
const listeners = new Set<() => void>()

const show = (route: URLSearchParams): void => {
  clearTimeout(replacing)
  current = route
  listeners.forEach((listener) => listener())
}

// The browser would restore the place before the rows have come, when the page is still too short for it.
history.scrollRestoration = "manual"
let placeToRestore: number | undefined = history.state?.scrollY

addEventListener("popstate", () => {
  placeToRestore = history.state?.scrollY
  show(new URLSearchParams(location.search))
})

/** Scrolls to where the reader left this view. Call it once the view has its content. */
export const restorePlace = (): void => {
  if (placeToRestore !== undefined) scrollTo(0, placeToRestore)
  placeToRestore = undefined
}

/** `undefined` and the empty string remove a parameter. */
export const merge = (changes: Query, base?: URLSearchParams): URLSearchParams => {
  const route = new URLSearchParams(base)
  for (const [name, value] of Object.entries(changes)) {
    route.delete(name)
    for (const item of [value ?? []].flat()) if (item !== "") route.append(name, String(item))
  }
  return route
}

export const hrefOf = (route: URLSearchParams): string => (route.size > 0 ? `/?${route}` : "/")

export const currentLink = (changes: Query): string => location.origin + hrefOf(merge(changes, current))

const writeAddress = (): void => history.replaceState({ scrollY }, "", hrefOf(current))

/** Goes to another view, which the Back button leaves again. */
export const go = (route: URLSearchParams): void => {
  writeAddress()
  history.pushState(null, "", hrefOf(route))
  placeToRestore = undefined
  show(route)
  scrollTo(0, 0)
}

/** Changes the present view. */
export const adjust = (changes: Query): void => {
  show(merge(changes, current))
  replacing = setTimeout(writeAddress, REPLACE_DELAY_MS)
}

export const useRoute = (): URLSearchParams => {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0)
  useEffect(() => {
    listeners.add(redraw)
    return () => void listeners.delete(redraw)
  }, [])
  return current
}
