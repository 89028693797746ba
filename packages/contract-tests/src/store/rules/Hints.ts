/** Hints may be lost or spurious, and a store need not give any. So these rules say only what a hint may not do. */
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { records } from "../Driver.ts"
import { rule } from "../Subject.ts"
import { breathe } from "./Concurrency.ts"

export const hintRules = [
  rule("watch: works on a stream that does not exist yet, and gives only that stream's versions", function* (s) {
    const versions = new Set<number | undefined>()
    yield* s.store.watch?.("a", (version) => versions.add(version)) ?? Effect.void
    assert.equal(yield* s.exists("a"), false)
    yield* s.create("b", {}, { records: records(7) })
    yield* s.create("a", {}, { records: records(2) })
    yield* s.append("a", 2, { records: records(3) })
    yield* s.append("b", 7)
    yield* breathe
    for (const version of versions) assert.ok([undefined, 0, 2, 5].includes(version), `No such version: ${version}`)
  }),

  rule("watch: hints stop when the scope closes", function* (s) {
    let hints = 0
    const count = () => hints++
    yield* Effect.scoped(
      Effect.all([s.store.watch?.("a", count) ?? Effect.void, s.store.watchDue?.(count) ?? Effect.void, s.create("a")])
    )
    const atClose = hints
    yield* s.append("a", 1, { patch: { dueAt: 5 } })
    yield* s.append("a", 2, { patch: { wakeAt: 1 } })
    yield* breathe
    assert.equal(hints, atClose)
  })
]
