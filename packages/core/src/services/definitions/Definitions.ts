/** Workflows whose code is data: the engine reads them through `Definitions`, an application writes `Deployments`. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type {
  DefinitionChanged,
  InvalidDefinition,
  InvalidInput,
  LimitExceeded,
  RunnerUnavailable,
  WorkflowNotFound
} from "../../kernel/Errors.ts"
import type { Json } from "../../kernel/log/Value.ts"
import type { StoreError } from "../../store/EventStore.ts"

export interface Definition {
  readonly name: string
  readonly version: string
  /** The `kind` of the runner that executes it. */
  readonly runner: string
  /** Whatever text that runner takes. A run records its hash. */
  readonly code: string
  /** The runner's settings for this version, such as the sandbox's limits. */
  readonly options?: Json
}

/** An application that supplies its own must keep every pinned version available and unchanged. */
export class Definitions extends Context.Tag("@runfold/Definitions")<
  Definitions,
  {
    /** The active version, or exactly the one asked for. */
    readonly getDefinition: (name: string, version?: string) => Effect.Effect<Definition, WorkflowNotFound | StoreError>
  }
>() {}

export interface DeployedVersion {
  readonly version: string
  readonly runner: string
  readonly hash: string
  readonly deployedAt: number
  readonly active: boolean
}

export class Deployments extends Context.Tag("@runfold/Deployments")<
  Deployments,
  {
    /** Stores a version and, unless `activate` is `false`, makes it the active one. The same content again is no error. */
    readonly deploy: (
      definition: Definition,
      options?: { readonly activate?: boolean }
    ) => Effect.Effect<
      void,
      DefinitionChanged | InvalidDefinition | InvalidInput | LimitExceeded | RunnerUnavailable | StoreError
    >
    /** New runs start on this version. Open runs keep theirs. */
    readonly activate: (name: string, version: string) => Effect.Effect<void, WorkflowNotFound | StoreError>
    /** Oldest first; empty for an unknown name. */
    readonly versions: (name: string) => Effect.Effect<ReadonlyArray<DeployedVersion>, StoreError>
  }
>() {}
