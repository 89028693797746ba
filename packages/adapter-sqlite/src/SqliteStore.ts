/** A store in one SQLite file, which any number of processes on one machine can share. */
import { EventStore, InvalidInput, type StoreError } from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Database from "./Database.ts"
import { serviceOn } from "./Service.ts"

export interface Options {
  /** A file of the store's own, on a local disk. `":memory:"` keeps nothing. */
  readonly filename: string
  /** Whether to make the store, and its folders, if it is missing. Default `true`; else that is `StoreUnavailable`. */
  readonly create?: boolean | undefined
  /** Default `true`. Without it the latest commits survive the crash of a process, but not that of the machine. */
  readonly fsync?: boolean | undefined
  /** How long to wait for another process's lock before `StoreUnavailable`. Default 1 minute. */
  readonly lockTimeout?: Duration.DurationInput | undefined
}

/** The connection is private: the layer provides no `SqlClient`, and joins no transaction of the application. */
export const layer = (options: Options): Layer.Layer<EventStore, InvalidInput | StoreError> =>
  Layer.scoped(
    EventStore,
    Effect.gen(function* () {
      const { filename, create = true, fsync = true, lockTimeout = "1 minute" } = options
      if (typeof filename !== "string") return yield* new InvalidInput({ message: "SqliteStore needs a filename" })
      const timeout = Duration.decodeUnknown(lockTimeout)
      if (Option.isNone(timeout)) {
        return yield* new InvalidInput({ message: 'lockTimeout must be a duration, such as "30 seconds"' })
      }
      const lockTimeoutMs = Duration.toMillis(timeout.value)
      return yield* serviceOn(yield* Database.open({ filename, create, fsync, lockTimeoutMs }))
    })
  )
