/** Keeps answers up to date, and tells the page when it cannot. */
import { useEffect, useReducer, useRef, useState } from "preact/hooks"
import type { Answers } from "../../../src/inspector/Protocol.ts"
import { ApiError, call } from "./api.ts"
import { merge, type Query } from "./route.ts"

/** Polls, since a stream for each tab would use up the six connections that a browser allows to one server. */
const POLL_MS = 700
/** A frozen store gives no error, and may freeze the server too, so only the page can notice. */
const SILENCE_MS = 5000
const SILENCE = new ApiError(0, "The store has not answered for 5 seconds, so what you see may be out of date")

const troubles = new Map<object, ApiError>()
const listeners = new Set<() => void>()

const report = (source: object, error: ApiError | undefined): void => {
  if (troubles.get(source) === error) return
  if (error) troubles.set(source, error)
  else troubles.delete(source)
  listeners.forEach((listener) => listener())
}

/** Why some part of the page is not up to date. */
export const useTrouble = (): ApiError | undefined => {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0)
  useEffect(() => {
    listeners.add(redraw)
    return () => void listeners.delete(redraw)
  }, [])
  return [...troubles.values()][0]
}

export interface Live<A> {
  /** The latest answer. It stays while the next is on its way, so that nothing flickers, but not once that has failed. */
  readonly value?: A | undefined
  /** The query that `value` answers. */
  readonly asked: URLSearchParams
  /** That is the present query. */
  readonly fresh: boolean
  readonly error?: ApiError | undefined
}

/** One request is out at a time. When the query changes meanwhile, only its latest form is asked. */
export const useLive = <Name extends keyof Answers>(name: Name, query: Query): Live<Answers[Name]> => {
  const search = String(merge(query))
  const [state, setState] = useState<{ search?: string; text?: string; value?: Answers[Name]; error?: ApiError }>({})
  const loop = useRef({ search, wake: () => {} }).current
  loop.search = search

  useEffect(() => {
    let mounted = true
    const fail = (error: ApiError) => setState((old) => ({ ...old, error }))
    const request = async (search: string) => {
      const timer = setTimeout(fail, SILENCE_MS, SILENCE)
      try {
        const text = await call(`${name}?${search}`)
        setState((old) =>
          old.text === text && old.search === search && !old.error ? old : { search, text, value: JSON.parse(text) }
        )
      } catch (error) {
        fail(error as ApiError)
      } finally {
        clearTimeout(timer)
      }
    }
    const pause = () =>
      new Promise<void>((resolve) => {
        loop.wake = resolve
        if (!document.hidden) setTimeout(resolve, POLL_MS)
      })
    const wake = () => loop.wake()
    const poll = async () => {
      while (mounted) {
        const asked = loop.search
        await request(asked)
        if (asked === loop.search) await pause()
      }
    }
    void poll()
    document.addEventListener("visibilitychange", wake)
    return () => {
      mounted = false
      report(loop, undefined)
      document.removeEventListener("visibilitychange", wake)
    }
  }, [])
  useEffect(() => loop.wake(), [search])
  useEffect(() => report(loop, state.error), [state.error])

  const fresh = state.search === search
  const value = state.error && !fresh ? undefined : state.value
  return { value, error: state.error, fresh, asked: new URLSearchParams(state.search) }
}
