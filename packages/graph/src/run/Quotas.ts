/** What a node's work must hold before it starts. */
import { Quota, type QuotaLimit } from "@runfold/core"
import * as Either from "effect/Either"
import type { Node } from "../compile/Model.ts"
import { type Evaluated, text } from "./Evaluate.ts"
import { NodeError, type Scope } from "./Scope.ts"
import type { Workspace } from "./Workspace.ts"

/** A key is stored and listed, so a secret in it is masked. */
export const limitsFor = (
  { secrets }: Workspace,
  { quotas }: Node,
  scope: Scope
): Evaluated<ReadonlyArray<QuotaLimit> | undefined> =>
  Either.gen(function* () {
    const keyed: Array<Quota.Quota> = []
    for (const { limits, key } of quotas) keyed.push(key ? limits.for(secrets.mask(yield* text(key, scope))) : limits)
    return yield* Either.mapLeft(Quota.limitsOf(keyed), ({ message }) => new NodeError({ message }))
  })
