import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as FileSystem from "@effect/platform/FileSystem"
import { EventStore, type EventStoreService } from "@runfold/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { FsStore } from "../../src/index.ts"
import { fileNameOf, stemOf } from "../../src/Layout.ts"

export const run = Effect.runPromise
export const failure = (effect) => run(Effect.flip(effect))

export const temporaryFolder = (): string => {
  const folder = mkdtempSync(join(tmpdir(), "runfold-fs-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Builds a store's layer until the test ends. */
export const build = async (layer): Promise<EventStoreService> => {
  const scope = Effect.runSync(Scope.make())
  onTestFinished(() => run(Scope.close(scope, Exit.void)))
  return Context.get(await run(Layer.buildWithScope(layer, scope)), EventStore)
}

export const open = (directory: string, options = {}) => build(FsStore.layer({ directory, ...options }))

export const nodeFs = Effect.runSync(Effect.provide(FileSystem.FileSystem, NodeFileSystem.layer))

export const layerOn = (fs: FileSystem.FileSystem, options: FsStore.FileSystemOptions) =>
  Layer.provide(FsStore.layerFileSystem(options), Layer.succeed(FileSystem.FileSystem, fs))

export const fileOf = (directory: string, streamId: string) => join(directory, "streams", fileNameOf(stemOf(streamId)))

export const everything = { after: 0, limit: 1_000_000 }

export const recordsOf = async (store: EventStoreService, streamId: string) =>
  Option.getOrUndefined(await run(store.read(streamId, everything)))?.records

export const listed = async (store: EventStoreService, filter = {}) =>
  (await run(store.list({ kind: "run", limit: 10_000, ...filter }))).map((header) => header.streamId)

export const claimed = async (store: EventStoreService, now: number, request = {}) =>
  (await run(store.claim({ now, until: now + 1000, routes: ["any"], limit: 1000, ...request }))).map(
    (header) => header.streamId
  )

export const numbered = (from: number, to: number, padding = 0) =>
  Array.from({ length: to - from + 1 }, (_, index) => JSON.stringify({ n: from + index, é: "x".repeat(padding) }))
