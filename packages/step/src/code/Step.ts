/** The functions that workflow code and shims call. `Types.ts` documents them. */
import type { DirectCalls } from "./DirectCalls.ts"
import type { DefinitionKind, Environment } from "./Environment.ts"
import type { Compensate, PendingSteps, StepArguments, StepBody } from "./PendingSteps.ts"
import type { StepScope } from "./StepScope.ts"

interface CommonOptions {
  readonly compensate?: Compensate
  readonly quota?: unknown
  readonly startAt?: unknown
}

interface DoOptions extends CommonOptions {
  readonly retry?: { readonly while?: StepBody["retryWhile"] }
}

interface SignalOptions {
  readonly payload?: unknown
  readonly timeout?: unknown
}

/** Options cross as JSON, which would turn `NaN` into `null` and drop a function. As text, the host refuses them by name. */
const toJson = (options: object): object =>
  JSON.parse(
    JSON.stringify(options, (_key, value: unknown) =>
      typeof value === "function" || typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))
        ? String(value)
        : value
    )
  )

const timeOf = (time: unknown): unknown => (time instanceof Date ? time.getTime() : time)

/** A key that turned out `undefined` must not vanish, which would put its tenant under the limit that has no key. */
const plainQuota = (quota: unknown): unknown =>
  typeof quota === "object" && quota !== null
    ? { ...quota, for: undefined, ...("key" in quota && { key: quota.key ?? null }) }
    : quota

/** A `compensate` stays with the code, and the host is told that there is one. */
const withOptions = <Options extends CommonOptions>(options: Options): StepArguments => {
  const { compensate, quota, startAt } = options
  if (compensate !== undefined && typeof compensate !== "function") {
    throw new TypeError("A step's `compensate` must be a function")
  }
  const quotas = quota === undefined ? undefined : [quota].flat().map(plainQuota)
  return {
    compensate,
    options: toJson({ ...options, compensate: compensate && true, quota: quotas, startAt: timeOf(startAt) })
  }
}

const doArguments = (run: StepBody["run"], options: DoOptions | undefined): StepArguments => {
  if (typeof run !== "function") throw new TypeError("A step takes an id, then a function, then any options")
  if (options === undefined) return { body: { run } }
  if (typeof options !== "object") throw new TypeError("A step's options must be an object")
  const retryWhile = options.retry?.while
  if (typeof retryWhile !== "function") return { ...withOptions(options), body: { run } }
  const retry = { ...options.retry, while: undefined }
  return { ...withOptions({ ...options, retry }), body: { run, retryWhile } }
}

/** A signal, workflow, state or feed is given by its name, or by a definition that has one. */
const resolve = (environment: Environment, kind: DefinitionKind, given: unknown) => {
  if (typeof given !== "object" || given === null) return { name: given }
  const { name, version } = given as { readonly name?: unknown; readonly version?: unknown }
  return { name, version, definition: given, codec: environment.codecOf?.(kind, given) }
}

const signalArguments = (environment: Environment, signal: unknown, given: SignalOptions): StepArguments => {
  const { payload: value, ...options } = given
  const { name, definition, codec } = resolve(environment, "signal", signal)
  return {
    options: toJson({ ...options, signal: name }),
    value,
    definition,
    codec: codec && { decode: codec.decode },
    map: (payload, signalled) => {
      if (options.timeout === undefined) return payload
      return signalled ? { timedOut: false, payload } : { timedOut: true }
    }
  }
}

/** For a step that starts a run. */
const runArguments = (
  environment: Environment,
  workflow: unknown,
  input: unknown,
  options: CommonOptions | undefined
): StepArguments => {
  const { name, version, definition, codec } = resolve(environment, "workflow", workflow)
  const pinned = { ...options, ...(version !== undefined && { version }), workflow: name }
  return { ...withOptions(pinned), value: input, definition, codec }
}

/**
 * A race is a step whose body ends with its first branch, which abandons the steps of the others. The branches are not
 * steps themselves: a loser could take a signal while the winner's result was being committed.
 */
const raceArguments = (environment: Environment, named: Readonly<Record<string, () => unknown>>): StepArguments => {
  const branches = typeof named === "object" && named !== null && !Array.isArray(named) ? Object.entries(named) : []
  if (branches.length === 0 || branches.some(([name, branch]) => name === "" || typeof branch !== "function")) {
    throw new TypeError("step.race takes an id, then an object of named functions, such as { reply: () => … }")
  }
  const run = () => {
    const entrants = branches.map(([name, branch]) => ({ name, branch, task: environment.currentTask().fork(name) }))
    let isDecided = false
    const start = ({ name, branch, task }: (typeof entrants)[number]) => {
      const win = (value: unknown) => {
        if (!isDecided) for (const other of entrants) if (other.task !== task) other.task.lose()
        isDecided = true
        return { name, value }
      }
      try {
        return Promise.resolve(environment.within(task, branch)).then(win)
      } catch (thrown) {
        return Promise.reject(thrown)
      }
    }
    return environment.race(entrants.map(start))
  }
  return { body: { run } }
}

/** A value for a state or a feed. */
const namedValue = (environment: Environment, kind: DefinitionKind, target: unknown, value: unknown) => {
  const { name, codec = environment } = resolve(environment, kind, target)
  return { name, value: codec.encode(value) }
}

/** For the context of the body that runs in this scope. It may be called from anywhere, such as a stream's listener. */
export const makeEmit =
  (environment: Environment, calls: DirectCalls, scope: StepScope) => (feed: unknown, chunk: unknown) =>
    calls.call("emit", () => namedValue(environment, "feed", feed, chunk), scope)

export const makeStep = (environment: Environment, steps: PendingSteps, calls: DirectCalls) =>
  Object.freeze({
    do: (id: unknown, body: StepBody["run"], options?: DoOptions) =>
      steps.call("step", id, () => doArguments(body, options)),
    sleep: (id: unknown, duration: unknown) =>
      steps.call("sleep", id, () => ({ options: toJson({ duration }), map: () => undefined })),
    sleepUntil: (id: unknown, time: unknown) =>
      steps.call("sleep", id, () => ({
        options: toJson({ duration: 0, time: timeOf(time) ?? null }),
        map: () => undefined
      })),
    signal: (id: unknown, signal: unknown, options: SignalOptions = {}) =>
      steps.call("signal", id, () => signalArguments(environment, signal, options)),
    child: (id: unknown, workflow: unknown, input?: unknown, options?: CommonOptions) =>
      steps.call("child", id, () => runArguments(environment, workflow, input, options)),
    spawn: (id: unknown, workflow: unknown, input?: unknown, options?: CommonOptions) =>
      steps.call("spawn", id, () => {
        const { codec, ...rest } = runArguments(environment, workflow, input, options)
        // Its result is an id, and not the workflow's output.
        return { ...rest, codec: codec?.encode && { encode: codec.encode } }
      }),
    race: (id: unknown, branches: Readonly<Record<string, () => unknown>>) =>
      steps.call("step", id, () => raceArguments(environment, branches)),
    patched: (name: unknown) => calls.call("patched", () => ({ name, value: null })),
    publish: (state: unknown, value: unknown) =>
      calls.call("publish", () => namedValue(environment, "state", state, value)),
    label: (labels: unknown) => calls.call("label", () => ({ value: environment.encode(labels) })),
    continueAsNew: (input: unknown, options?: { readonly version?: unknown }) =>
      calls.call("continueAsNew", () => ({ name: options?.version, value: environment.encode(input) }))
  })

export const makeOperation =
  (steps: PendingSteps) =>
  (name: unknown, ...args: Array<unknown>) =>
    steps.call("operation", name, () => ({ value: args }))
