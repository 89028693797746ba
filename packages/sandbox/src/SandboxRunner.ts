/** The runner for deployed JavaScript. Provide its layer to the engine's. */
import { type Definition, InvalidDefinition, InvalidInput, runnerLayer, type RunnerOf } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { compile } from "./code/Compile.ts"
import { KIND } from "./Definition.ts"
import type { SandboxLimits } from "./Limits.ts"
import { type ModuleOptions, mount } from "./Plugin.ts"

export { type FileOptions, fromFile } from "./code/File.ts"

/** The `runner` of the definitions that this runner executes. */
export const kind = KIND

export interface LogEntry {
  readonly instanceId: string
  readonly run: number
  readonly stepId?: string
  readonly level: "debug" | "log" | "info" | "warn" | "error"
  readonly message: string
}

export interface Options extends ModuleOptions {
  readonly sandbox?: { readonly maxIsolates?: number | undefined } | undefined
  readonly limits?: Partial<SandboxLimits> | undefined
  /** Gets the workflow's console. By default it goes to Effect's logger. */
  readonly onLog?: ((entry: LogEntry) => void) | undefined
}

/** Each line of the error's message starts with `file:line:column`. */
export const validate = (definition: Definition, options: Options = {}): Effect.Effect<void, InvalidDefinition | InvalidInput> =>
  Effect.gen(function* () {
    const mounts = yield* Effect.mapError(mount(options), (message) => new InvalidInput({ message }))
    yield* Effect.mapError(compile(definition.code, mounts), (message) => new InvalidDefinition({ workflow: definition.name, message }))
  })

export const layer = (options: Options = {}): Layer.Layer<RunnerOf<typeof KIND>, InvalidInput> =>
  runnerLayer(KIND, Effect.succeed({ prepare: (definition) => Effect.as(Effect.orDie(validate(definition, options)), { execute: () => Effect.dieMessage("The sandbox cannot execute yet") }) }))
