/** Places the engine's errors at the author's call of a step. */
import { type SerializedError, serializeError } from "@runfold/core"
import type { CallSite } from "@runfold/step/code"

/** A site's stack begins with its heading, and two calls within `step`. */
const OWN_LINES = 3

export const stackAt = ({ name, message }: SerializedError, { stack = "" }: CallSite): string =>
  [`${name}: ${message}`, ...stack.split("\n").slice(OWN_LINES)].join("\n")

export const placeError = (error: unknown, site: CallSite): SerializedError => {
  const plain = serializeError(error)
  return { ...plain, stack: stackAt(plain, site) }
}
