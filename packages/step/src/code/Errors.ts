/** A step's error as workflow code catches it: rebuilt from its record, live and replayed alike. */
import type { Json, SerializedError } from "@runfold/core"

const BUILT_IN = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]

/** `callStack` is for an error that was recorded without a stack. */
export const rebuildError = (
  { name, message, stack, data = {}, class: errorClass, cause }: SerializedError,
  callStack: string,
  decode: (json: Json) => unknown
): Error => {
  const error = new (BUILT_IN.find((type) => type.name === name) ?? Error)(message)
  const define = (key: string, value: unknown, enumerable = false) =>
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true })
  define("name", name)
  define("stack", stack ?? callStack)
  if (errorClass) define("class", errorClass)
  if (cause) define("cause", rebuildError(cause, callStack, decode))
  for (const [key, json] of Object.entries(data)) define(key, decode(json), true)
  return error
}
