/** Checks the plugins and aliases that a host mounts, and lists what workflow code can import and call. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { DurableHandler, DurablePlugin } from "./Plugin.ts"

export const WORKFLOW_MODULE = "durable-workflows:workflow"
export const INTERNAL_MODULE = "durable-workflows:internal"
export type CoreModule = typeof WORKFLOW_MODULE | typeof INTERNAL_MODULE

export interface ModuleOptions {
  /** By the specifier that workflow code imports. */
  readonly plugins?: Readonly<Record<string, DurablePlugin>> | undefined
  /** Further specifiers for the core modules. */
  readonly alias?: Readonly<Record<string, CoreModule>> | undefined
}

export interface Mounts {
  /** The core module behind each specifier that names one. */
  readonly core: ReadonlyMap<string, CoreModule>
  readonly shims: ReadonlyMap<string, string>
  readonly handlers: ReadonlyMap<string, DurableHandler>
}

const quote = (text: unknown): string => JSON.stringify(text)

export const mount = ({ plugins = {}, alias = {} }: ModuleOptions): Either.Either<Mounts, string> => {
  const core = new Map<string, CoreModule>([
    [WORKFLOW_MODULE, WORKFLOW_MODULE],
    [INTERNAL_MODULE, INTERNAL_MODULE]
  ])
  for (const [specifier, target] of Object.entries(alias)) {
    if (core.has(specifier)) return Either.left(`The alias ${quote(specifier)} collides with a core module`)
    if (![WORKFLOW_MODULE, INTERNAL_MODULE].includes(target)) {
      return Either.left(
        `The alias ${quote(specifier)} must name ${WORKFLOW_MODULE} or ${INTERNAL_MODULE}, not ${quote(target)}`
      )
    }
    core.set(specifier, target)
  }
  if (Array.isArray(plugins)) return Either.left("plugins must be an object whose keys are import specifiers")
  const shims = new Map<string, string>()
  const handlers = new Map<string, DurableHandler>()
  const owners = new Map<string, string>()
  for (const [specifier, plugin] of Object.entries(plugins)) {
    if (core.has(specifier))
      return Either.left(`The plugin specifier ${quote(specifier)} collides with a core module or an alias`)
    if (typeof plugin?.id !== "string" || typeof plugin.shim !== "string" || !Predicate.isRecord(plugin.handlers)) {
      return Either.left(
        `The plugin at ${quote(specifier)} must be { id, shim, handlers }, with the shim as source text`
      )
    }
    shims.set(specifier, plugin.shim)
    for (const [name, handler] of Object.entries(plugin.handlers)) {
      const subject = `The handler ${quote(name)} of plugin ${quote(plugin.id)}`
      if (owners.has(name)) return Either.left(`${subject} collides with that of plugin ${quote(owners.get(name))}`)
      if (typeof handler !== "function") return Either.left(`${subject} must be a function`)
      owners.set(name, plugin.id)
      handlers.set(name, handler.bind(plugin.handlers))
    }
  }
  return Either.right({ core, shims, handlers })
}
