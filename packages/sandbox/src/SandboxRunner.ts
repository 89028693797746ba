/** The runner for deployed JavaScript. Provide its layer to the engine's. */
import {
  type Definition,
  type InvalidDefinition,
  type InvalidInput,
  runnerLayer,
  type RunnerOf,
  type RunnerUnavailable
} from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { KIND } from "./Definition.ts"
import { checkOptions, type SandboxOptions } from "./Options.ts"
import { makeSandbox } from "./Sandbox.ts"

export { type FileOptions, fromFile } from "./code/File.ts"
export type { LogEntry } from "./turn/LoadedWorkflow.ts"

export type Options = SandboxOptions

/** The `runner` of the definitions that this runner executes. */
export const kind = KIND

const make = (options: Options) => Effect.flatMap(checkOptions(options), makeSandbox)

/** No thread starts before the first turn. Colliding specifiers or handler names fail the layer. */
export const layer = (options: Options = {}): Layer.Layer<RunnerOf<typeof KIND>, InvalidInput> =>
  runnerLayer(KIND, make(options))

/**
 * Compiles the code against the mounted modules, and evaluates its top level in a VM. No step runs. Each line of an
 * `InvalidDefinition`'s message starts with `file:line:column`.
 */
export const validate = (
  definition: Definition,
  options: Options = {}
): Effect.Effect<void, InvalidDefinition | InvalidInput | RunnerUnavailable> =>
  Effect.scoped(Effect.flatMap(make(options), (sandbox) => sandbox.validate(definition)))
