/** The code that one engine can execute: Effect workflows that it was given, and stored definitions that it has a runner for. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type { Definition, Definitions } from "../definitions/Definitions.ts"
import { DefinitionChanged, type InvalidDefinition, WorkflowNotFound } from "../Errors.ts"
import { sha256 } from "../log/Derived.ts"
import type { Pin } from "../log/Event.ts"
import { ANY_WORKER, cancelRoute, EFFECT_RUNNER, routeOf, runnerRoute } from "../log/Index.ts"
import type { CodeError } from "../ports/WorkflowEngine.ts"
import type { Program, Runner } from "../runner/Runner.ts"
import type { StoreError } from "../store/EventStore.ts"
import type { Env } from "../turn/Env.ts"

/** What a new run pins. A process can queue a run whose program it lacks. */
export interface Code {
  readonly pin: Pin
  readonly program: Program | undefined
}

const MAX_PREPARED = 64

export const effectPin = (workflow: string, version: string): Pin => ({ workflow, version, runner: EFFECT_RUNNER })

const noRunner = ({ workflow, version, runner }: Pin) =>
  new WorkflowNotFound({ workflow, version, hint: `the engine has no runner of kind ${JSON.stringify(runner)}` })

export class Catalog {
  /** By route, which names a workflow and a version. */
  private readonly loaded = new Map<string, Program>()
  private readonly active = new Map<string, string>()
  /** Least recently used first. */
  private readonly prepared = new Map<string, Fiber.RuntimeFiber<Program, InvalidDefinition>>()

  constructor(
    private readonly env: Pick<Env, "background">,
    private readonly definitions: Definitions["Type"],
    readonly runners: ReadonlyMap<string, Runner>
  ) {}

  add(workflow: string, version: string, program: Program): void {
    this.loaded.set(routeOf(effectPin(workflow, version)), program)
  }

  activate(workflow: string, version: string): void {
    this.active.set(workflow, version)
  }

  get routes(): Array<string> {
    const own = [...[...this.runners.keys()].map(runnerRoute), ...this.loaded.keys()]
    return [ANY_WORKER, ...own, ...own.map(cancelRoute)]
  }

  private prepare(definition: Definition, hash: string): Effect.Effect<Program | undefined, InvalidDefinition> {
    const runner = this.runners.get(definition.runner)
    if (runner === undefined) return Effect.succeed(undefined)
    const key = JSON.stringify([definition.name, definition.version, definition.runner, hash, definition.options])
    const fiber = this.prepared.get(key) ?? this.env.background(Effect.suspend(() => runner.prepare(definition)))
    this.prepared.delete(key)
    this.prepared.set(key, fiber)
    for (const oldest of this.prepared.keys()) {
      if (this.prepared.size <= MAX_PREPARED) break
      this.prepared.delete(oldest)
    }
    return Effect.tapErrorCause(Effect.flatten(fiber.await), () => Effect.sync(() => this.prepared.delete(key)))
  }

  /** Passes a definition whose runner is not here, since another process may have it. */
  check(definition: Definition): Effect.Effect<void, InvalidDefinition> {
    return Effect.suspend(() => this.prepare(definition, sha256(definition.code)))
  }

  programFrom(definition: Definition): Effect.Effect<Program, CodeError> {
    const { name: workflow, version, runner } = definition
    return Effect.flatMap(
      Effect.suspend(() => this.prepare(definition, sha256(definition.code))),
      (program) => (program ? Effect.succeed(program) : Effect.fail(noRunner({ workflow, version, runner })))
    )
  }

  /** The active version, unless one is given. */
  resolve(workflow: string, version: string | undefined): Effect.Effect<Code, CodeError | StoreError> {
    return Effect.suspend((): Effect.Effect<Code, CodeError | StoreError> => {
      const wanted = version ?? this.active.get(workflow)
      const pin = wanted === undefined ? undefined : effectPin(workflow, wanted)
      const program = pin && this.loaded.get(routeOf(pin))
      if (pin && program) return Effect.succeed({ pin, program })
      return Effect.flatMap(this.definitions.getDefinition(workflow, version), (definition) => {
        const hash = sha256(definition.code)
        const stored = { workflow, version: definition.version, runner: definition.runner, hash }
        return Effect.map(this.prepare(definition, hash), (prepared) => ({ pin: stored, program: prepared }))
      })
    })
  }

  /** For a declaration, whose code may be in another process. */
  resolveDeclared(workflow: string, version: string): Effect.Effect<Code, CodeError | StoreError> {
    return Effect.catchTag(this.resolve(workflow, version), "WorkflowNotFound", () =>
      Effect.succeed({ pin: effectPin(workflow, version), program: undefined })
    )
  }

  programOf(pin: Pin): Effect.Effect<Program, CodeError | StoreError> {
    const { workflow, version, runner } = pin
    return Effect.gen(this, function* () {
      if (runner === EFFECT_RUNNER) {
        const hint = "give the engine its code, in `workflows` or `previous`"
        return this.loaded.get(routeOf(pin)) ?? (yield* new WorkflowNotFound({ workflow, version, hint }))
      }
      if (!this.runners.has(runner)) return yield* noRunner(pin)
      const definition = yield* this.definitions.getDefinition(workflow, version)
      const hash = sha256(definition.code)
      if (hash !== pin.hash || definition.runner !== runner) return yield* new DefinitionChanged({ workflow, version })
      return (yield* this.prepare(definition, hash)) ?? (yield* noRunner(pin))
    })
  }
}
