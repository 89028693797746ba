/** How a JavaScript workflow is held in the engine's `Definition`. */
import type { Definition } from "@runfold/core"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { checkLimits, type SandboxLimits } from "./Limits.ts"

export const KIND = "javascript"

export interface WorkflowDefinition {
  readonly name: string
  readonly version: string
  /** An ES module whose default export is `defineWorkflow(…)`. */
  readonly code: string
  /** These override the host's. */
  readonly limits?: Partial<SandboxLimits> | undefined
}

export const toDefinition = ({ name, version, code, limits }: WorkflowDefinition): Either.Either<Definition, string> =>
  Either.map(checkLimits(limits ?? {}), (own) => ({
    name,
    version,
    runner: KIND,
    code,
    ...(Object.keys(own).length > 0 && { options: { limits: own } })
  }))

export const limitsOf = ({ options }: Definition): Either.Either<Partial<SandboxLimits>, string> =>
  checkLimits(Predicate.hasProperty(options, "limits") ? options.limits : {})
