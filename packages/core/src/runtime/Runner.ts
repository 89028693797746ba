/** How a kind of workflow plugs into the engine: a runner turns a definition into a program, which executes turns. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Definition } from "../services/definitions/Definitions.ts"
import { InvalidDefinition, type InvalidInput, type RunnerUnavailable, type ValueError } from "../kernel/Errors.ts"
import type { Codec, Json } from "../kernel/log/Value.ts"
import type { Journal, Outcome, TurnOver } from "./Journal.ts"

export interface Program {
  /** Checks a new run's input and gives its stored form. Defaults to `values.encode`. */
  readonly encodeInput?: (input: unknown, values: Codec) => Effect.Effect<Json, InvalidInput | ValueError>
  /** What of a stored input says whether two submits asked for the same. Defaults to all of it. */
  readonly comparableInput?: (input: Json, values: Codec) => unknown
  /** The function that holds an Effect workflow's code, which tells one definition of a version from another. */
  readonly source?: (input: never) => unknown
  /** Default to `values.decode`. */
  readonly decodeOutput?: (output: Json, values: Codec) => unknown
  readonly decodeFailure?: (failure: Json, values: Codec) => unknown
  /** Where a new run's transcript will be. */
  readonly transcriptPath?: (runId: string) => string
  /**
   * At a pause the code may be left waiting in `journal.next`, and be given the results of later turns. Its bodies are
   * interrupted all the same. Its scope then closes when it leaves memory.
   */
  readonly parks?: boolean
  /**
   * One turn, from the top of the code. The scope closes after the turn's last commit, so compensations can use what it
   * holds. A defect here fails the run like the outcome `Defect`. `RunnerUnavailable` leaves it open, to be tried again.
   */
  readonly execute: (journal: Journal) => Effect.Effect<Outcome, TurnOver | RunnerUnavailable, Scope.Scope>
}

/** What a runner needs to find the files of a run that is no longer in the store. */
export interface PurgedRun {
  readonly runId: string
  /** Tells the run from others that have its id. */
  readonly nonce: string
  readonly transcriptPath?: string | undefined
  /** An imported run has the nonce and the path of its original, which may live on in another store. */
  readonly importedAt?: number | undefined
}

export interface Runner {
  /** The engine keeps a bounded number of prepared programs, by version. */
  readonly prepare: (definition: Definition) => Effect.Effect<Program, InvalidDefinition | RunnerUnavailable>
  /**
   * For a runner whose programs have a `transcriptPath`: deletes this host's files of a run, and yields whether it had
   * any. Each engine with the runner may call it, more than once, whichever process purged the run.
   */
  readonly purge?: (run: PurgedRun) => Effect.Effect<boolean, { readonly message: string }>
}

/** The service that a runner's layer provides. */
export interface RunnerOf<Kind extends string> {
  readonly runner: Kind
}

const KEY_PREFIX = "@runfold/Runner/"

const tagOf = <Kind extends string>(kind: Kind) => Context.GenericTag<RunnerOf<Kind>, Runner>(KEY_PREFIX + kind)

/** Provide this to the engine's layer, and it executes the definitions whose `runner` is `kind`. */
export const runnerLayer = <const Kind extends string, E, R>(
  kind: Kind,
  make: Effect.Effect<Runner, E, R>
): Layer.Layer<RunnerOf<Kind>, E, Exclude<R, Scope.Scope>> => Layer.scoped(tagOf(kind), make)

/** Loads and builds a runner's layer only when a definition of its kind is first prepared. */
export const lazyRunnerLayer = <const Kind extends string, R>(
  kind: Kind,
  load: Effect.Effect<Layer.Layer<RunnerOf<Kind>, { readonly message: string }>, never, R>
): Layer.Layer<RunnerOf<Kind>, never, Exclude<R, Scope.Scope>> =>
  runnerLayer(
    kind,
    Effect.gen(function* () {
      const context = yield* Effect.context<R | Scope.Scope>()
      // An interruption would be cached too.
      const built = yield* Effect.cached(Effect.provide(Effect.flatMap(load, Layer.build), context))
      return {
        prepare: (definition) =>
          Effect.uninterruptible(built).pipe(
            Effect.mapError(({ message }) => new InvalidDefinition({ workflow: definition.name, message })),
            Effect.flatMap((services) => Context.get(services, tagOf(kind)).prepare(definition))
          ),
        purge: (run) =>
          Effect.flatMap(
            Effect.uninterruptible(built),
            (services) => Context.get(services, tagOf(kind)).purge?.(run) ?? Effect.succeed(false)
          )
      }
    })
  )

/** Each kind has a tag of its own, so that runners' layers merge without replacing each other. */
export const runnersIn = (context: Context.Context<never>): ReadonlyMap<string, Runner> =>
  new Map(
    [...context.unsafeMap]
      .filter(([key]) => key.startsWith(KEY_PREFIX))
      .map(([key, runner]) => [key.slice(KEY_PREFIX.length), runner as Runner])
  )
