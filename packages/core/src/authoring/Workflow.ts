/** Workflows written in Effect. */
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { notFromEffect4 } from "./Effect4.ts"
import type { MissingErrorSchema, StepError } from "./StepErrors.ts"

export { continueAsNew } from "./Marks.ts"

/** Enough to queue, signal and await a run, with neither the code nor its services. */
export interface Declaration<I, A, E> {
  readonly name: string
  /** A run replays the version that it started on. Change it whenever the steps change. */
  readonly version: string
  /** Without a schema, a value may hold JSON, `undefined`, `Date`, `BigInt`, `Map`, `Set` and `Uint8Array`. */
  readonly input?: Schema.Schema<I, any> | undefined
  readonly output?: Schema.Schema<A, any> | undefined
  readonly error?: Schema.Schema<E, any> | undefined
  /** Only a type, by which workflows of other kinds tell theirs. */
  readonly "~types"?: { readonly input: I; readonly output: A; readonly error: E } | undefined
}

export interface Options {
  /** `false` stops the code at each pause, so that its finalizers run then. Each wake replays it from the top. */
  readonly keepWarm?: boolean | undefined
}

export interface Workflow<I, A, E, R> extends Declaration<I, A, E>, Options {
  /** May run from the top on any turn, so whatever has an effect or can differ belongs in a step. */
  readonly run: (input: I) => Effect.Effect<A, E | StepError, R>
}

/** A workflow that brings its own program, as an async one does. */
export interface Prepared extends Declaration<any, any, any> {
  readonly run: (context: never) => unknown
  readonly "~program": object
}

/** Schemas are invariant, so `any` does not stand for `never`: a workflow that cannot fail, or cannot end, is named too. */
export type Any<R = any> =
  | Workflow<any, any, any, R>
  | Workflow<any, any, never, R>
  | Workflow<any, never, any, R>
  | Workflow<any, never, never, R>
  | Prepared

/** The services that a workflow's code needs. */
export type Services<W> = W extends { readonly run: (input: any) => Effect.Effect<any, any, infer R> } ? R : never

export const declare = <I = void, A = unknown, E = never>(declaration: Declaration<I, A, E>): Declaration<I, A, E> => {
  const { name, version, input, output, error } = declaration
  for (const schema of [input, output, error]) notFromEffect4(`A schema of workflow ${JSON.stringify(name)}`, schema)
  return { name, version, input, output, error }
}

export const implement = <I, A, E, R = never>(
  declaration: Declaration<I, A, E>,
  run: (input: NoInfer<I>) => Effect.Effect<NoInfer<A>, NoInfer<E> | StepError | MissingErrorSchema, R>,
  { keepWarm }: Options = {}
): Workflow<I, A, E, R> => ({ ...declare(declaration), run: run as Workflow<I, A, E, R>["run"], keepWarm })

export const make = <I = void, A = unknown, E = never, R = never>(
  definition: Declaration<I, A, E> &
    Options & { readonly run: (input: I) => Effect.Effect<A, NoInfer<E> | StepError | MissingErrorSchema, R> }
): Workflow<I, A, E, R> => implement<I, A, E, R>(definition, definition.run, definition)
