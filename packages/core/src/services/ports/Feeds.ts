/** What a reader of a run's feeds asks for and gets. */
import type { InvalidInput, LimitExceeded, RunNotFound, SecretKeyMissing } from "../../kernel/Errors.ts"
import type { StoreError } from "../../store/EventStore.ts"

export interface FeedOptions {
  /** The `cursor` of the last item that the reader has seen. With none, or an empty one, it reads from the start. */
  readonly after?: string | null | undefined
  /** `false` ends the stream once it has caught up. By default it ends with the run. */
  readonly follow?: boolean | undefined
}

interface Origin {
  readonly feed: string
  readonly stepId: string
  /** From 1. A step's id can come again in each generation of a run. */
  readonly generation: number
  /** Opaque text that is safe in a URL or a header. */
  readonly cursor: string
}

export type FeedItem<A = unknown> =
  | ({ readonly _tag: "Chunk"; readonly chunk: A } & Origin)
  /** The step's body runs again. The chunks that it has emitted to this feed, in this generation, are void. */
  | ({ readonly _tag: "Reset" } & Origin)

export type FeedError = RunNotFound | InvalidInput | LimitExceeded | SecretKeyMissing | StoreError
