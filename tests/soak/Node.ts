/** What the workers and the client of a soak have in common: an engine on the store, with the ledger as its witness. */
import { EventStore, InProcessWorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Struct from "effect/Struct"
import { type Note, witness } from "./Ledger.ts"
import { patiently, type Workflows } from "./Workload.ts"

export const STORES = ["sqlite", "fs", "postgres"] as const

export interface Place {
  readonly store: (typeof STORES)[number]
  /** A file, a folder or a URL. */
  readonly location: string
}

export const LEASE_MS = 3000

/** Only the one that is needed is loaded, since workers start hundreds of times. */
const adapters = {
  sqlite: async (filename: string) => (await import("@runfold/adapter-sqlite")).SqliteStore.layer({ filename }),
  fs: async (directory: string) => (await import("@runfold/adapter-fs")).FsStore.layer({ directory }),
  postgres: async (url: string) => (await import("@runfold/adapter-postgres")).PostgresStore.layer({ url })
}

export const storeLayer = ({ store, location }: Place): Layer.Layer<EventStore, unknown> =>
  Effect.promise(() => adapters[store](location)).pipe(
    Effect.flatMap((layer) => patiently(Layer.build(Layer.fresh(layer)))),
    Layer.scopedContext
  )

/** A hint costs the filesystem store a read, and one client that heard of every append would be the bottleneck. */
export const clientStoreLayer = (place: Place): Layer.Layer<EventStore, unknown> =>
  place.store === "fs"
    ? Layer.project(storeLayer(place), EventStore, EventStore, (store) => Struct.omit(store, "watch"))
    : storeLayer(place)

export const engineLayer = (store: Layer.Layer<EventStore, unknown>, workflows: Workflows, note: Note) =>
  InProcessWorkflowEngine.layer({
    workflows: Object.values(workflows),
    leaseDuration: LEASE_MS,
    // Few enough to be reached early, so that later growth of the heap is a leak.
    warmRuns: 50,
    pollInterval: "2 seconds"
  }).pipe(Layer.provide(witness(note)), Layer.provide(store))
