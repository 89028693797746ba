/** A process that uses a store: `process.ts TASK DIRECTORY NAME`. It says `ready`, and starts when it gets a message. */
import * as FileSystem from "@effect/platform/FileSystem"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { EventStore, type EventStoreService } from "@runfold/core"
import * as Effect from "effect/Effect"
import { once } from "node:events"
import { FsStore } from "../../src/index.ts"
import { intercept } from "./intercept.ts"
import { addition, creation } from "./requests.ts"

const [task, directory, name] = process.argv.slice(2)
const say = (message) => Effect.sync(() => process.send!(message))

const tasks = {
  crowd: (store: EventStoreService) =>
    Effect.gen(function* () {
      const created = yield* store.append(creation("shared", ['"first"'])).pipe(
        Effect.as(true),
        Effect.catchTag("AppendConflict", () => Effect.succeed(false))
      )
      const positions: Array<number> = []
      const claimed: Array<string> = []
      for (let n = 0; n < 20; n++) {
        positions.push(yield* store.append(addition("shared", [JSON.stringify(`${name}-${n}`)])))
        yield* store.append(creation(`${name}-${n}`, ["1"], { dueAt: 0 }))
        const headers = yield* store.claim({ now: 0, until: 1, routes: ["any"], limit: 2 })
        claimed.push(...headers.map((header) => header.streamId))
      }
      yield* say({ created, positions, claimed })
    }),

  flood: (store: EventStoreService) => Effect.forever(Effect.flatMap(store.append(addition(name, ["1", "2"])), say)),

  /** Never finishes its append: see below. */
  hang: (store: EventStoreService) => store.append(addition(name, ['"unsynced"']))
}

const hangingAtSync = (fs: FileSystem.FileSystem) =>
  intercept(fs, (file) => ({ writeAll: (bytes) => Effect.all([file.writeAll(bytes), say("written"), Effect.never]) }))

process.send!("ready")
await once(process, "message")
// Also keeps a hanging process alive.
process.on("disconnect", () => process.exit())
await Effect.runPromise(
  Effect.flatMap(EventStore, tasks[task]).pipe(
    Effect.provide(FsStore.layerFileSystem({ directory })),
    Effect.updateService(FileSystem.FileSystem, (fs) => (task === "hang" ? hangingAtSync(fs) : fs)),
    Effect.provide(NodeFileSystem.layer)
  )
)
