/** Helpers for making things that behave like the language's own. */

/** Sets a property that is not enumerable, as a built-in method is. */
export const define = (target: object, key: PropertyKey, value: unknown): void => {
  Object.defineProperty(target, key, { value, writable: true, configurable: true })
}

export const namedError = (name: string, message: string, fields?: object): Error =>
  Object.defineProperty(Object.assign(new Error(message), fields), "name", {
    value: name,
    writable: true,
    configurable: true
  })
