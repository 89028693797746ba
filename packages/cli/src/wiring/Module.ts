/** An application's own code, which `--module` names. It runs in this process, with this process's rights. */
import type { InProcessWorkflowEngine, Worker, Workflow } from "@runfold/core"
import type { SandboxRunner } from "@runfold/sandbox"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { existsSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { messageOf, usage, type UsageError } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"
import { Settings } from "./Settings.ts"

/** That `layer` has all that the workflows need cannot be checked once a module has been compiled. */
type AppWorkflow = Workflow.Any<never>

/** What a `--module` file may export. */
export interface AppModule
  extends
    Pick<InProcessWorkflowEngine.Options<AppWorkflow, AppWorkflow>, "workflows" | "previous" | "limits">,
    Pick<Worker.Options, "schedules" | "retention">,
    Pick<SandboxRunner.Options, "plugins" | "alias" | "quotas"> {
  /** The services that the workflows need, and an `AgentExecutor` if the application has its own. */
  readonly layer?: Layer.Layer<never, unknown>
}

const isWorkflow = (value: unknown): boolean =>
  Predicate.hasProperty(value, "name") && Predicate.hasProperty(value, "version")
const areWorkflows = (value: unknown): boolean => Array.isArray(value) && value.every(isWorkflow)

const EXPORTS: Readonly<Record<keyof AppModule, readonly [fits: (value: unknown) => boolean, expected: string]>> = {
  workflows: [areWorkflows, "an array of workflows"],
  previous: [areWorkflows, "an array of workflows"],
  layer: [Layer.isLayer, "a Layer"],
  plugins: [Predicate.isRecord, "an object of plugins by specifier"],
  alias: [Predicate.isRecord, "an object of specifiers"],
  quotas: [Array.isArray, "an array of quotas"],
  limits: [Predicate.isRecord, "an object"],
  schedules: [Array.isArray, "an array"],
  retention: [(value) => Option.isSome(Duration.decodeUnknown(value)), 'a duration such as "30 days"']
}

/** As CommonJS it would get a second copy of the engine, whose steps this one could not run. */
const isTypeScriptAsCommonJs = (file: string): boolean => {
  if (!file.endsWith(".ts")) return false
  let folder = resolve(file, "..")
  while (!existsSync(join(folder, "package.json"))) {
    if (folder === dirname(folder)) return true
    folder = dirname(folder)
  }
  return createRequire(import.meta.url)(join(folder, "package.json")).type !== "module"
}

const importFile = (file: string): Effect.Effect<Readonly<Record<string, unknown>>, UsageError> =>
  Effect.tryPromise({
    try: async () => {
      if (!existsSync(file)) throw new Error("there is no such file")
      if (isTypeScriptAsCommonJs(file))
        throw new Error('it must be an ES module. Name it .mts, or set "type": "module" in package.json')
      if (/\.[cm]?tsx?$/.test(file)) (await import("tsx/esm/api")).register()
      return import(pathToFileURL(file).href)
    },
    catch: (error) => usage(`Cannot load the module ${Text.quote(file)}: ${messageOf(error)}`)
  })

const loadModule = (file: string): Effect.Effect<AppModule, UsageError> =>
  Effect.gen(function* () {
    const exported = yield* importFile(file)
    const present = Object.entries(EXPORTS).filter(([name]) => exported[name] !== undefined)
    if (present.length === 0) {
      const example = "export const workflows = [Order]"
      return yield* usage(
        `The module ${Text.quote(file)} exports none of ${Object.keys(EXPORTS).join(", ")}. For example: ${example}`
      )
    }
    for (const [name, [fits, expected]] of present) {
      if (!fits(exported[name])) yield* usage(`The export "${name}" of ${Text.quote(file)} must be ${expected}`)
    }
    return exported as AppModule
  })

/** Empty without `--module`. */
export const appModule: Effect.Effect<AppModule, UsageError, Settings> = Effect.flatMap(Settings, ({ module }) =>
  module === undefined ? Effect.succeed({}) : loadModule(module)
)
