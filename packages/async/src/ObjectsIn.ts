import * as Predicate from "effect/Predicate"

/** The objects and functions within a value, itself first, each once. */
export function* objectsIn(root: unknown): Generator<object> {
  const found = new Set([root].filter(Predicate.isObject))
  for (const object of found) {
    yield object
    if (ArrayBuffer.isView(object)) continue
    const parts = object instanceof Map || object instanceof Set ? [...object] : Object.values(object)
    for (const part of parts) if (Predicate.isObject(part)) found.add(part)
  }
}
