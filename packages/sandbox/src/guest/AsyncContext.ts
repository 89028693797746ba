/**
 * Carries the current task across asynchronous code. The VM has no promise hooks, so every module is compiled to use
 * `then` in place of `await`, and a callback runs in the task that registered it.
 */
import { type Demand, ROOT_SCOPE, StepScope, Task } from "@runfold/step/code"
import { define } from "./Builtins.ts"

const NativePromise = Promise
// oxlint-disable-next-line typescript/unbound-method
const nativeThen = NativePromise.prototype.then

type Callback = (value: unknown) => unknown

let current = new Task(new StepScope(ROOT_SCOPE, { now: 0, seed: "" }))

export const currentTask = (): Task => current

/** Code that runs in no task's callback belongs to this one. */
export const setRootTask = (task: Task): void => {
  current = task
}

export const within = <A>(task: Task, f: () => A): A => {
  const outer = current
  current = task
  try {
    return f()
  } finally {
    current = outer
  }
}

/** The task whose result each promise is. */
export const promiseTasks = new WeakMap<object, Task>()

/** Only promises that lead back to a signal wait have one. */
export const promiseDemands = new WeakMap<object, Demand>()

let onFollow: PromiseHooks["onFollow"]

const noteFollowed = (task: Task, promise: object): void => {
  const maker = promiseTasks.get(promise)?.scope
  if (maker && maker !== task.scope) onFollow(task.scope, maker)
}

/** Hears of a promise's end without the effects of `then`, other than that a rejection counts as handled. */
export const observe = (promise: Promise<unknown>, onValue: () => void, onError: () => void): void =>
  void nativeThen.call(promise, onValue, onError)

/**
 * The VM calls the `then` of what a promise is resolved with in a job of its own, which would be in no task. That matters
 * for a foreign thenable, and for a signal wait, which must know the scope that follows it.
 */
const adopt = (task: Task, value: unknown): unknown => {
  if (value instanceof NativePromise) noteFollowed(task, value)
  if (value instanceof NativePromise && promiseDemands.has(value)) {
    // oxlint-disable-next-line unicorn/no-thenable
    return { then: (resolve: Callback, reject: Callback) => within(task, () => value.then(resolve, reject)) }
  }
  if (value instanceof NativePromise || Object(value) !== value || !("then" in (value as object))) return value
  const { then } = value as { readonly then: unknown }
  if (typeof then !== "function") return value
  return {
    // oxlint-disable-next-line unicorn/no-thenable
    then: (resolve: Callback, reject: Callback) =>
      within(task, () => new Promise((...settle) => then.apply(value, settle)).then(resolve, reject))
  }
}

const bind = (task: Task, callback: unknown): Callback | undefined =>
  typeof callback === "function" ? (value) => within(task, () => adopt(task, callback(value))) : undefined

const fromAsync = async (
  items: AsyncIterable<unknown> | ArrayLike<unknown>,
  map?: (item: unknown, index: number) => unknown,
  self?: unknown
): Promise<Array<unknown>> => {
  const result: Array<unknown> = []
  const isIterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items)
  for await (const item of isIterable ? (items as AsyncIterable<unknown>) : Array.from(items as ArrayLike<unknown>)) {
    result.push(map ? await map.call(self, item, result.length) : item)
  }
  return result
}

export interface PromiseHooks {
  /**
   * Running out of memory passes every `catch` and `finally`, but a promise turns it into a rejection if it happens in
   * the executor, which is where each `async` function begins. This is called instead.
   */
  readonly onOutOfMemory: () => void
  /** `derived` has been made by `source.then`. */
  readonly onThen: (source: object, derived: object) => void
  /** Code in one scope has followed a promise of another. */
  readonly onFollow: (follower: StepScope, maker: StepScope) => void
}

export const installAsyncContext = (hooks: PromiseHooks): void => {
  const { onOutOfMemory, onThen } = hooks
  onFollow = hooks.onFollow
  const ScopedPromise: PromiseConstructor = new Proxy(NativePromise, {
    construct(target, [executor], newTarget) {
      const caller = current
      const task = caller.fork()
      let isCutOff = false
      const scoped = (resolve: Callback, reject: Callback) => {
        try {
          isCutOff = true
          current = task
          executor((value: unknown) => resolve(adopt(task, value)), reject)
        } finally {
          current = caller
          isCutOff = false
        }
      }
      const promise = Reflect.construct(target, [typeof executor === "function" ? scoped : executor], newTarget)
      if (isCutOff) onOutOfMemory()
      promiseTasks.set(promise, task)
      return promise
    }
  })
  define(globalThis, "Promise", ScopedPromise)
  define(NativePromise.prototype, "constructor", ScopedPromise)
  // The promises that `then` makes need no wrapping, since `bind` adopts what they are resolved with.
  Object.defineProperty(NativePromise, Symbol.species, {
    get(this: unknown) {
      return this === ScopedPromise ? NativePromise : this
    }
  })
  define(NativePromise.prototype, "then", function (this: Promise<unknown>, onValue: unknown, onError: unknown) {
    const derived = nativeThen.call(this, bind(current, onValue), bind(current, onError))
    // Sharing the source's task makes it lose the races that `derived` loses.
    const source = promiseTasks.get(this)
    promiseTasks.set(derived, source?.scope === current.scope ? source : current.fork())
    noteFollowed(current, this)
    onThen(this, derived)
    return derived
  })
  define(
    NativePromise,
    "try",
    function (this: PromiseConstructor, f: (...args: Array<unknown>) => unknown, ...args: Array<unknown>) {
      return new this((resolve) => resolve(f(...args)))
    }
  )
  define(globalThis, "queueMicrotask", (callback: () => void) => void NativePromise.resolve().then(() => callback()))
  // The VM's own versions of these two await without calling `then`, and so would lose the task.
  define(Array, "fromAsync", fromAsync)
  Reflect.deleteProperty(globalThis, "AsyncDisposableStack")
}

/** The VM says that a promise was rejected with no handler, or that such a promise has got one. */
export const trackRejection = (promise: object, reason: unknown, isHandled: boolean): void => {
  const task = promiseTasks.get(promise) ?? current
  promiseTasks.set(promise, task)
  if (isHandled) task.scope.unhandled.delete(promise)
  else task.scope.unhandled.set(promise, reason)
}
