/** From a store's address to its layer. Each adapter is loaded only when it is named, so only that one need be installed. */
import { type EventStore, InvalidInput } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { StoreAddress } from "./Address.ts"

/** Each adapter fails with errors of its own. */
type OpenError = Error & { readonly _tag: string }

const load = async (address: StoreAddress, create: boolean): Promise<Layer.Layer<EventStore, OpenError>> => {
  // The imports are awaited in here, which tells a bundler that they may be missing.
  try {
    switch (address.kind) {
      case "memory":
        return (await import("@runfold/adapter-memory")).MemoryStore.layer()
      case "sqlite":
        return (await import("@runfold/adapter-sqlite")).SqliteStore.layer({ filename: address.path, create })
      case "fs":
        return (await import("@runfold/adapter-fs")).FsStore.layer({ directory: address.path, create })
      case "postgres": {
        const { url, schema, hints } = address
        return (await import("@runfold/adapter-postgres")).PostgresStore.layer({ url, schema, hints, create })
      }
    }
  } catch (error) {
    const message = `Cannot load @runfold/adapter-${address.kind}, which this store needs: ${(error as Error).message}`
    return Layer.fail(new InvalidInput({ message }))
  }
}

/** With `create: false`, a store that does not exist is an error. */
export const layerOf = (address: StoreAddress, { create = true } = {}): Layer.Layer<EventStore, OpenError> =>
  Layer.unwrapEffect(Effect.promise(() => load(address, create)))
