/** Keeps text that can be read only once, such as stdin's, for a second reading. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { randomUUID } from "node:crypto"
import { open, unlink } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { StoreUnavailable } from "../store/EventStore.ts"

const failure = (cause: unknown) =>
  new StoreUnavailable({
    message: `Cannot keep a temporary copy in ${JSON.stringify(tmpdir())}. Set TMPDIR to a folder with room: ${String(cause)}`,
    cause
  })

const io = <A>(action: () => Promise<A>) => Effect.tryPromise({ try: action, catch: failure })

/** Reads `text` to its end, and yields it again. The file has no name meanwhile, so not even a crash leaves it behind. */
export const spool = <E>(
  text: Stream.Stream<string, E>
): Effect.Effect<Stream.Stream<string, StoreUnavailable>, E | StoreUnavailable, Scope.Scope> =>
  Effect.gen(function* () {
    const path = join(tmpdir(), `runfold-${randomUUID()}`)
    const file = yield* Effect.acquireRelease(
      io(() => open(path, "wx+", 0o600)),
      (handle) => Effect.promise(() => handle.close())
    )
    yield* io(() => unlink(path))
    yield* Stream.runForEachChunk(text, (pieces) => io(() => file.appendFile([...pieces].join(""))))
    return Stream.suspend(() =>
      Stream.fromAsyncIterable<string, StoreUnavailable>(file.createReadStream({ start: 0, encoding: "utf8" }), failure)
    )
  })
