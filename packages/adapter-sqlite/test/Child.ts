/** One process of the tests in processes.test.ts. It says "ready", waits for a line, and then does its job. */
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import { once } from "node:events"
import { writeSync } from "node:fs"
import { SqliteStore } from "../src/index.ts"
import { append, create, range } from "./Requests.ts"

const [job, filename, name] = process.argv.slice(2)
const say = (line) => writeSync(1, `${JSON.stringify(line)}\n`)

const jobs = {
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
process.stdin.destroy()
const program = Effect.flatMap(EventStore, (store) => Effect.gen(() => jobs[job](store)))
await Effect.runPromise(Effect.provide(program, SqliteStore.layer({ filename })))
