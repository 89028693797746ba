/**
 * Carries the current scope across asynchronous code. The VM has no promise hooks, so every module is compiled to use
 * `then` in place of `await`, and a callback runs in the scope that registered it.
 */
import { currentScope, type Scope, within } from "./Scope.ts"

const NativePromise = Promise
// oxlint-disable-next-line typescript/unbound-method
const nativeThen = NativePromise.prototype.then

type Callback = (value: unknown) => unknown

/** The VM calls a foreign thenable's `then` in a job of its own, which would be in no scope. */
const adopt = (scope: Scope, value: unknown): unknown => {
  if (value instanceof NativePromise || Object(value) !== value || !("then" in (value as object))) return value
  const { then } = value as { readonly then: unknown }
  if (typeof then !== "function") return value
  return {
    // oxlint-disable-next-line unicorn/no-thenable
    then: (resolve: Callback, reject: Callback) =>
      within(scope, () => new Promise((...settle) => then.apply(value, settle)).then(resolve, reject))
  }
}

const bind = (scope: Scope, callback: unknown): Callback | undefined =>
  typeof callback === "function" ? (value) => within(scope, () => adopt(scope, callback(value))) : undefined

export const define = (target: object, key: PropertyKey, value: unknown): void => {
  Object.defineProperty(target, key, { value, writable: true, configurable: true })
}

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

/**
 * Running out of memory passes every `catch` and `finally`, but a promise turns it into a rejection if it happens in the
 * executor, which is where each `async` function begins. `onExhausted` hears of that.
 */
export const installAsyncContext = (onExhausted: () => void): void => {
  const ScopedPromise: PromiseConstructor = new Proxy(NativePromise, {
    construct(target, [executor], newTarget) {
      const scope = currentScope()
      let isCutOff = false
      const scoped = (resolve: Callback, reject: Callback) => {
        try {
          isCutOff = true
          executor((value: unknown) => resolve(adopt(scope, value)), reject)
        } finally {
          isCutOff = false
        }
      }
      const promise = Reflect.construct(target, [typeof executor === "function" ? scoped : executor], newTarget)
      if (isCutOff) onExhausted()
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
    const scope = currentScope()
    return nativeThen.call(this, bind(scope, onValue), bind(scope, onError))
  })
  define(
    NativePromise,
    "try",
    function (this: PromiseConstructor, f: (...args: Array<unknown>) => unknown, ...args: Array<unknown>) {
      return new this((resolve) => resolve(f(...args)))
    }
  )
  define(globalThis, "queueMicrotask", (callback: () => void) => void NativePromise.resolve().then(() => callback()))
  // These two await natively.
  define(Array, "fromAsync", fromAsync)
  Reflect.deleteProperty(globalThis, "AsyncDisposableStack")
}
