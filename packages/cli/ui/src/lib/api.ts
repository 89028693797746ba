/** Calls to the server. */
import type { Action, ActionResult, Answers } from "../../../src/inspector/Protocol.ts"
import { merge, type Query } from "./route.ts"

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

export const call = async (
  path: string,
  init?: RequestInit,
  token = localStorage.getItem(TOKEN_KEY)
): Promise<string> => {
  const headers = { authorization: `Bearer ${encodeURIComponent(token ?? "")}` }
  const [response, text] = await fetch(`/api/${path}`, { ...init, headers })
    .then(async (response) => [response, await response.text()] as const)
    .catch(() => Promise.reject(new ApiError(0, "The inspector does not answer. Is “runfold ui” still running?")))
  if (response.ok) return text
  throw new ApiError(response.status, text ? JSON.parse(text).message : `The inspector answered ${response.status}`)
}

/** All tabs share the token, so one that is wrong, as in an old link, must not replace it. Yields why it was not kept. */
export const offerToken = (token: string): Promise<string | undefined> =>
  call("token", undefined, token).then(
    () => void localStorage.setItem(TOKEN_KEY, token),
    ({ status, message }: ApiError) => (status === 401 ? "That token is wrong, or from an earlier start." : message)
  )

export const ask = async <Name extends keyof Answers>(name: Name, query: Query): Promise<Answers[Name]> =>
  JSON.parse(await call(`${name}?${merge(query)}`))

export const act = async (action: Action): Promise<ActionResult> =>
  JSON.parse(await call("action", { method: "POST", body: JSON.stringify(action) }))

export const downloadEvent = async (run: string, at: number): Promise<void> => {
  const link = document.createElement("a")
  link.href = URL.createObjectURL(new Blob([await call(`record?${merge({ run, at })}`)], { type: "application/json" }))
  link.download = `event-${at}.json`
  link.click()
  URL.revokeObjectURL(link.href)
}
