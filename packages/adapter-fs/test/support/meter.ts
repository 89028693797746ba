import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { intercept } from "./intercept.ts"
import { build, layerOn, nodeFs } from "./kit.ts"

const nothing = () => ({ bytesRead: 0, syncs: 0, opened: [] as Array<string>, namesListed: 0, mostOpen: 0 })

/** A store on the real file system, and a way to count what some work makes it do. */
export const openMetered = async (directory: string) => {
  let used = nothing()
  let open = 0
  const metered = intercept(nodeFs, (file) => ({
    read: (buffer) => Effect.tap(file.read(buffer), (count) => void (used.bytesRead += Number(count))),
    sync: Effect.tap(file.sync, () => void (used.syncs += 1))
  }))
  const track = (path: string) =>
    Effect.acquireRelease(
      Effect.sync(() => {
        used.opened.push(path)
        used.mostOpen = Math.max(used.mostOpen, ++open)
      }),
      () => Effect.sync(() => open--)
    )
  const fs: FileSystem.FileSystem = {
    ...nodeFs,
    open: (path, options) => Effect.zipLeft(metered.open(path, options), track(path)),
    readDirectory: (path) => Effect.tap(nodeFs.readDirectory(path), (names) => void (used.namesListed += names.length))
  }
  const measure = async (work: () => Promise<unknown>) => {
    used = nothing()
    await work()
    return { ...used, stillOpen: open, streamsOpened: used.opened.filter((path) => path.endsWith(".jsonl")).length }
  }
  const store = await build(layerOn(fs, { directory }))
  // The store keeps its folder open for as long as it lives.
  open = 0
  return { store, measure }
}
