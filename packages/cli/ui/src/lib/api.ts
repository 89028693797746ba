/** Calls to the server, and a hook that keeps an answer up to date. */
import { useEffect, useRef, useState } from "preact/hooks"
import type { Action, ActionResult, Answers } from "../../../src/inspector/Protocol.ts"
import { merge, type Query } from "./route.ts"

/** Polls, since a stream for each tab would use up the six connections that a browser allows to one server. */
const POLL_MS = 700
const TOKEN_KEY = "runfold-token"

export class ApiError extends Error {
  /** `status` is 0 when the server did not answer. */
  constructor(
    readonly status: number,
    message: string
  ) {
    super(message)
  }
}

export const keepToken = (token: string): void => localStorage.setItem(TOKEN_KEY, token)

const call = async (path: string, init?: RequestInit): Promise<string> => {
  const headers = { authorization: `Bearer ${encodeURIComponent(localStorage.getItem(TOKEN_KEY) ?? "")}` }
  const [response, text] = await fetch(`/api/${path}`, { ...init, headers })
    .then(async (response) => [response, await response.text()] as const)
    .catch(() => Promise.reject(new ApiError(0, "The inspector does not answer. Is “runfold ui” still running?")))
  if (response.ok) return text
  throw new ApiError(response.status, text ? JSON.parse(text).message : `The inspector answered ${response.status}`)
}

export const act = async (action: Action): Promise<ActionResult> =>
  JSON.parse(await call("action", { method: "POST", body: JSON.stringify(action) }))

export const downloadEvent = async (run: string, at: number): Promise<void> => {
  const link = document.createElement("a")
  link.href = URL.createObjectURL(new Blob([await call(`record?${merge({ run, at })}`)], { type: "application/json" }))
  link.download = `event-${at}.json`
  link.click()
  URL.revokeObjectURL(link.href)
}

export interface Live<A> {
  /** The latest answer. It stays while the next is on its way, so that nothing flickers. */
  readonly value?: A | undefined
  /** The answer is to the present query. */
  readonly fresh: boolean
  readonly error?: ApiError | undefined
}

/** One request is out at a time. When the query changes meanwhile, only its latest form is asked. */
export const useLive = <Name extends keyof Answers>(name: Name, query: Query): Live<Answers[Name]> => {
  const path = `${name}?${merge(query)}`
  const [state, setState] = useState<{ path?: string; text?: string; value?: Answers[Name]; error?: ApiError }>({})
  const loop = useRef({ path, wake: () => {} }).current
  loop.path = path

  useEffect(() => {
    let mounted = true
    const request = async (path: string) => {
      try {
        const text = await call(path)
        setState((old) =>
          old.text === text && old.path === path && !old.error ? old : { path, text, value: JSON.parse(text) }
        )
      } catch (error) {
        setState((old) => ({ ...old, error: error as ApiError }))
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
        const asked = loop.path
        await request(asked)
        if (asked === loop.path) await pause()
      }
    }
    void poll()
    document.addEventListener("visibilitychange", wake)
    return () => {
      mounted = false
      document.removeEventListener("visibilitychange", wake)
    }
  }, [])
  useEffect(() => loop.wake(), [path])

  return { value: state.value, error: state.error, fresh: state.path === path }
}
