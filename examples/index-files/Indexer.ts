/** Indexes the files of a folder through child runs, and writes the index once a signal says to. */
import { Signal, Step, Workflow } from "@runfold/core"
import { Array as Arr, Effect, Schema } from "effect"
import { createHash } from "node:crypto"
import { createReadStream } from "node:fs"
import { readdir, writeFile } from "node:fs/promises"
import { join } from "node:path"

/** Told of each file that is really read, so that the demo can show which steps ran twice. */
export class Reader extends Effect.Tag("Reader")<
  Reader,
  { readonly willRead: (path: string) => Effect.Effect<void> }
>() {}

const Entry = Schema.Union(
  Schema.Struct({ path: Schema.String, bytes: Schema.Number, sha256: Schema.String }),
  Schema.Struct({ path: Schema.String, unreadable: Schema.String })
)

const SKIPPED = new Set([".git", ".runfold", "dist", "node_modules"])
const BATCH = 50

export const listFiles = async (folder: string, inside = ""): Promise<Array<string>> => {
  const paths: Array<string> = []
  for (const entry of await readdir(join(folder, inside), { withFileTypes: true })) {
    const path = join(inside, entry.name)
    if (entry.isFile()) paths.push(path)
    else if (entry.isDirectory() && !SKIPPED.has(entry.name)) paths.push(...(await listFiles(folder, path)))
  }
  return paths.sort()
}

const describe = async (folder: string, path: string): Promise<typeof Entry.Type> => {
  const hash = createHash("sha256")
  const stream = createReadStream(join(folder, path))
  try {
    for await (const chunk of stream) hash.update(chunk as Buffer)
    return { path, bytes: stream.bytesRead, sha256: hash.digest("hex") }
  } catch (error) {
    return { path, unreadable: String(error) }
  }
}

const IndexBatch = Workflow.make({
  name: "index-batch",
  version: "1",
  input: Schema.Struct({ folder: Schema.String, paths: Schema.Array(Schema.String) }),
  output: Schema.Array(Entry),
  run: ({ folder, paths }) =>
    Effect.forEach(paths, (path, index) =>
      Step.run(
        `file-${index}`,
        Effect.zipRight(
          Reader.willRead(path),
          Effect.promise(() => describe(folder, path))
        )
      )
    )
})

export const Publish = Signal.make("publish", Schema.Struct({ file: Schema.String }))

export const IndexFolder = Workflow.make({
  name: "index-folder",
  version: "1",
  input: Schema.Struct({ folder: Schema.String }),
  output: Schema.Struct({ files: Schema.Number, bytes: Schema.Number }),
  run: ({ folder }) =>
    Effect.gen(function* () {
      const all = yield* Step.run(
        "list",
        Effect.promise(() => listFiles(folder))
      )
      const batches = yield* Effect.forEach(
        Arr.chunksOf(all, BATCH),
        (paths, index) => Step.child(`batch-${index}`, IndexBatch, { folder, paths }),
        { concurrency: 4 }
      )
      const entries = batches.flat()
      const { file } = yield* Step.signal("review", Publish)
      yield* Step.run(
        "write",
        Effect.promise(() => writeFile(file, JSON.stringify(entries, null, 2)))
      )
      return {
        files: entries.length,
        bytes: entries.reduce((sum, entry) => sum + ("bytes" in entry ? entry.bytes : 0), 0)
      }
    })
})

export const workflows = [IndexFolder, IndexBatch]
