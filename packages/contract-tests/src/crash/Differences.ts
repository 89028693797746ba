/** Where two values differ. */
import * as Predicate from "effect/Predicate"
import { isDeepStrictEqual } from "node:util"

/** The paths, such as `output.items.2`, of the smallest parts that are not equal. */
export const differences = (a: unknown, b: unknown, path: string): Array<string> => {
  if (isDeepStrictEqual(a, b)) return []
  if (!Predicate.isObject(a) || !Predicate.isObject(b)) return [path]
  const keys = new Set([...Object.keys(a), ...Object.keys(b)])
  const inner = [...keys].flatMap((key) => differences(Reflect.get(a, key), Reflect.get(b, key), `${path}.${key}`))
  return inner.length > 0 ? inner : [path]
}
