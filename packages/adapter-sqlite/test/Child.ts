/** One process of the tests in processes.test.ts. It says "ready", waits for a line, and then does its job. */
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import { once } from "node:events"
import { readdirSync, readFileSync, writeSync } from "node:fs"
import { dirname, join } from "node:path"
import { Worker } from "node:worker_threads"
import { SqliteStore } from "../src/index.ts"
import { append, create, range } from "./Requests.ts"

const [job, filename, name] = process.argv.slice(2)
const say = (line) => writeSync(1, `${JSON.stringify(line)}\n`)

const readEveryFile = () =>
  readdirSync(dirname(filename)).forEach((file) => readFileSync(join(dirname(filename), file)))

const nextLine = Effect.promise(() => once(process.stdin.ref(), "data"))

const jobs = {
  *visit(store) {
    yield* store.list({ kind: "run", limit: 1 })
  },
  *loseLocks(store) {
    yield* create(store, "first")
    if (name === "read") readEveryFile()
    else yield* Effect.provide(Effect.void, SqliteStore.layer({ filename }))
    say("lost")
    yield* nextLine
    for (const index of range(20)) yield* create(store, `run-${index}`)
    process.kill(process.pid, "SIGKILL")
  },
  /** Another thread keeps dropping the process's locks, as asynchronous reads of the files do. */
  *loseLocksMidway(store) {
    const loop = `const fs = require("node:fs"), { workerData } = require("node:worker_threads")
      for (;;) for (const path of workerData) fs.closeSync(fs.openSync(path))`
    const thread = new Worker(loop, { eval: true, workerData: [filename, `${filename}-shm`] })
    yield* Effect.promise(() => once(thread, "online"))
    yield* create(store, name)
    for (const index of range(150)) {
      const version = yield* append(store, "shared", [JSON.stringify([name, index, "x".repeat(8000)])])
      yield* store.read("shared", { after: Math.max(0, version - 20), limit: 20 })
      say(version)
    }
    process.kill(process.pid, "SIGKILL")
  },
  *share(store) {
    yield* Effect.catchTag(create(store, "shared"), "AppendConflict", () => Effect.void)
    for (const index of range(25)) {
      yield* append(store, "shared", [JSON.stringify([name, index])])
      yield* create(store, `${name}-${index}`, ["1"], { dueAt: 1 })
      for (const { streamId } of yield* store.claim({ now: 1, until: 2, routes: ["main"], limit: 2 })) say(streamId)
    }
  },
  *flood(store) {
    let version = yield* create(store, "a")
    while (true) say((version = yield* append(store, "a", [`${version + 1}`, `${version + 2}`])))
  },
  *overfill(store) {
    yield* create(store, "a")
    const { _tag } = yield* Effect.flip(append(store, "a", [`"${"x".repeat(4 * 1024 * 1024)}"`]))
    say(_tag)
    say(yield* append(store, "a"))
  }
}

say("ready")
await once(process.stdin, "data")
process.stdin.unref()
const program = Effect.flatMap(EventStore, (store) => Effect.gen(() => jobs[job](store)))
await Effect.runPromise(Effect.provide(program, SqliteStore.layer({ filename })))
