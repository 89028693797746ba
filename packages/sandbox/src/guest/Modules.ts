/** The exports of `durable-workflows:workflow` and `durable-workflows:internal`. `ambient.ts` documents them. */
import type { Body, Calls } from "./Calls.ts"

interface StepOptions {
  readonly retry?: { readonly while?: Body["retryWhile"] }
}

/** Options cross as JSON, which would turn `NaN` into `null` and drop a function. As text, the host refuses them by name. */
const plain = (options: object): object =>
  JSON.parse(
    JSON.stringify(options, (_key, value: unknown) =>
      typeof value === "function" || typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))
        ? String(value)
        : value
    )
  )

export const makeModules = (calls: Calls) => {
  const boundary = (name: unknown, run: Body["run"], options?: StepOptions) =>
    calls.call(() => {
      if (typeof run !== "function") throw new TypeError("A step takes an id, then a function, then any options")
      if (options === undefined) return { kind: "step", name, body: { run, retryWhile: undefined } }
      if (typeof options !== "object") throw new TypeError("A step's options must be an object")
      const retryWhile = options.retry?.while
      if (typeof retryWhile !== "function")
        return { kind: "step", name, body: { run, retryWhile: undefined }, options: plain(options) }
      const retry = { ...options.retry, while: undefined }
      return { kind: "step", name, body: { run, retryWhile }, options: plain({ ...options, retry }) }
    })

  const step = Object.freeze({
    do: boundary,
    sleep: (name: unknown, duration: unknown) =>
      calls.call(() => ({ kind: "sleep", name, options: plain({ duration }), map: () => undefined })),
    signal: (
      name: unknown,
      signal: unknown,
      options: { readonly payload?: unknown; readonly timeout?: unknown } = {}
    ) =>
      calls.call(() => {
        const { payload: value, ...rest } = options
        const map = (payload: unknown, signalled: boolean) => {
          if (rest.timeout === undefined) return payload
          return signalled ? { timedOut: false, payload } : { timedOut: true }
        }
        return { kind: "signal", name, options: plain({ ...rest, signal }), value, map }
      }),
    child: (name: unknown, workflow: unknown, value?: unknown, options?: object) =>
      calls.call(() => ({ kind: "child", name, options: plain({ ...options, workflow }), value }))
  })

  return {
    step,
    boundary,
    operation: (name: unknown, ...value: Array<unknown>) => calls.call(() => ({ kind: "operation", name, value })),
    defineWorkflow: (workflow: unknown) => workflow
  }
}
