/** Opens a store's folder. Each step can be repeated, so any number of processes may do this at once or die in it. */
import type { PlatformError } from "@effect/platform/Error"
import { StoreCorrupt, type StoreError, StoreUnavailable, UnsupportedFormat } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import { dirname } from "node:path"
import { createEmpty, type Disk, FAN_OUT, hasReason, orMissing, syncFolder } from "./disk/Disk.ts"
import { layoutOf, stemOfFile } from "./Layout.ts"
import { FORMAT } from "./log/Line.ts"
import { addEntries, type Store } from "./Store.ts"

const decodeManifest = Schema.decodeOption(
  Schema.parseJson(Schema.Struct({ format: Schema.Int.pipe(Schema.positive()) }))
)

/** Yields whether the store exists. */
const checkManifest = ({ fs, directory }: Disk) =>
  Effect.gen(function* () {
    const path = layoutOf(directory).manifest
    const folder = yield* orMissing(fs.stat(directory))
    if (folder && folder.type !== "Directory") {
      return yield* new StoreUnavailable({ message: `${directory} is not a folder, so it cannot hold a store` })
    }
    const text = yield* orMissing(fs.readFileString(path))
    if (text === undefined) return false
    const format = Option.getOrUndefined(decodeManifest(text))?.format
    if (format === undefined) {
      return yield* new StoreCorrupt({
        message: `File ${path} is damaged: it should hold JSON such as {"format":${FORMAT}}`
      })
    }
    if (format > FORMAT) {
      return yield* new UnsupportedFormat({
        subject: `Filesystem store ${directory}`,
        found: format,
        supported: FORMAT
      })
    }
    return true
  })

const writeManifest = ({ fs, directory }: Disk) =>
  Effect.gen(function* () {
    const path = layoutOf(directory).manifest
    const draft = `${path}.${randomUUID()}.tmp`
    const file = yield* fs.open(draft, { flag: "wx" })
    yield* file.writeAll(Buffer.from(`{"format":${FORMAT}}\n`))
    yield* file.sync
    yield* fs.rename(draft, path)
  }).pipe(Effect.scoped, Effect.uninterruptible)

/** The folder may hold other things, so only the store's are named. A `.gitignore` that is there already is the user's. */
const ignoreInGit = ({ fs, directory }: Disk): Effect.Effect<void> => {
  const patterns = Buffer.from("/.gitignore\n/runfold-store.json*\n/streams/\n/index/\n")
  return Effect.ignore(fs.writeFile(layoutOf(directory).gitignore, patterns, { flag: "wx" }))
}

/** Syncs every ancestor on this device: any may have just been made, here or by a process that was then killed. */
const syncAncestors = (disk: Disk, folder: string): Effect.Effect<void, PlatformError> =>
  Effect.gen(function* () {
    const { fs } = disk
    const parent = dirname(folder)
    if (parent === folder || (yield* fs.stat(parent)).dev !== (yield* fs.stat(folder)).dev) return
    yield* syncFolder(disk, parent)
    yield* syncAncestors(disk, parent)
  }).pipe(Effect.catchIf(hasReason("PermissionDenied"), () => Effect.void))

const indexStream = (store: Store, stem: string) => {
  const lastReadable = () => store.streams.peek(stem)
  return store.streams
    .with({ stem }, "read", (stream) => Effect.succeed(stream?.header))
    .pipe(
      Effect.catchTags({ StoreCorrupt: lastReadable, UnsupportedFormat: lastReadable }),
      Effect.flatMap((header) => (header ? addEntries(store, undefined, header, header.updatedAt) : Effect.void))
    )
}

export const setUp = (store: Store, create: boolean): Effect.Effect<void, PlatformError | StoreError> =>
  Effect.gen(function* () {
    const { disk, catalog } = store
    const { fs, directory } = disk
    const paths = layoutOf(directory)
    const exists = yield* checkManifest(disk)
    if (exists && (yield* fs.exists(paths.indexComplete))) return
    if (!exists && !create) return yield* new StoreUnavailable({ message: `There is no store at ${directory}` })

    for (const folder of [paths.streams, paths.status, paths.due, paths.later, ...catalog.shards]) {
      yield* fs.makeDirectory(folder, { recursive: true })
    }
    if (!exists) yield* Effect.zipRight(ignoreInGit(disk), writeManifest(disk))
    for (const folder of [paths.all, paths.index, directory]) yield* syncFolder(disk, folder)
    yield* syncAncestors(disk, directory)

    const stems = (yield* fs.readDirectory(paths.streams)).flatMap((fileName) => stemOfFile(fileName) ?? [])
    yield* Effect.forEach(stems, (stem) => indexStream(store, stem), { concurrency: FAN_OUT, discard: true })
    // Last, so that it vouches for all of the above. If it is lost, that is only done again.
    yield* createEmpty(fs, paths.indexComplete)
  })
