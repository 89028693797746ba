/** Where two values differ. */
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import { isDeepStrictEqual } from "node:util"

/** The paths, such as `output.items.2`, of the smallest parts that are not equal. */
export const differences = (
  a: unknown,
  b: unknown,
  path: string,
  above: ReadonlyArray<unknown> = []
): Array<string> => {
  // Any two secrets look alike from outside.
  if (Redacted.isRedacted(a) && Redacted.isRedacted(b)) {
    return differences(Redacted.value(a), Redacted.value(b), path).length > 0 ? [path] : []
  }
  const keys =
    Predicate.isObject(a) && Predicate.isObject(b) && !above.includes(a) ? [...Object.keys(a), ...Object.keys(b)] : []
  const inner = [...new Set(keys)].flatMap((key) =>
    differences(Reflect.get(a as object, key), Reflect.get(b as object, key), `${path}.${key}`, [...above, a])
  )
  return inner.length > 0 || isDeepStrictEqual(a, b) ? inner : [path]
}
