/** Compiles a node's `quota`. All but its key is known when the file is loaded, and is checked then. */
import { Quota } from "@runfold/core"
import * as Either from "effect/Either"
import type { DeclaredNode } from "./Block.ts"
import type { NodeQuota } from "./Model.ts"
import type { TextCompiler } from "./TextCompiler.ts"

export const quotasOf = ({ raw: { quota }, place }: DeclaredNode, compiler: TextCompiler): Array<NodeQuota> =>
  [quota ?? []].flat().flatMap((given, index) => {
    if (given?.name === undefined) return []
    const at = Array.isArray(quota) ? place.at("quota", index) : place.at("quota")
    const { name, key, concurrency, rate } = given
    const limits = Quota.make(name, { concurrency, rate: rate && { max: rate.max ?? 1, per: rate.per_ms ?? 1 } })
    const checked = Quota.limitsOf(limits)
    // A value that is wrong is `undefined` under its key, and has been reported.
    if (Either.isLeft(checked) && !Object.values(given).includes(undefined)) at.error(checked.left.message)
    return [{ limits, key: key === undefined ? undefined : compiler.text(key, at.at("key")) }]
  })
