/** Plugins are all that workflow code can do outside its VM. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"

export interface DurableHandlerInput {
  readonly instanceId: string
  readonly workflow: string
  /** The instance's turn, from 1. */
  readonly run: number
  /** Such as `gate/approve#0`: the enclosing steps, the operation, and the count of its earlier calls in that scope. */
  readonly stepId: string
  /** Every argument that the shim gave to `operation` after the name. It comes from untrusted code. */
  readonly payload: Array<unknown>
}

/** What it returns or throws is recorded, except for `SuspendIsolate`. */
export type DurableHandler = (input: DurableHandlerInput) => unknown

export interface DurablePlugin {
  readonly id: string
  /** The source of the ES module that workflow code imports. It runs in the VM, on `durable-workflows:internal`. */
  readonly shim: string
  /** By operation name. They run in the host. */
  readonly handlers: Readonly<Record<string, DurableHandler>>
}

/** Thrown by a handler that has no answer yet. It is asked again each time the instance is continued. */
export class SuspendIsolate extends Error {
  override readonly name = "SuspendIsolate"

  /** `payload` is shown with the pending operation. */
  constructor(readonly payload?: unknown) {
    super("The operation has no answer yet")
  }
}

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
