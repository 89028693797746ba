/** Rules for a store that outlives an instance, and that several processes share. */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { records, together } from "../Driver.ts"
import { rule } from "../Subject.ts"
import { claimSideBySide } from "./Claim.ts"
import { appendSideBySide, raceForOneStream, readBesideWriter } from "./Concurrency.ts"

export const sharingRules = [
  rule("sharing: what was acknowledged is there after the store is closed and opened again", function* (s, subject) {
    yield* s.createAll({ a: {}, removed: { dueAt: 1 } })
    yield* s.append("a", 1, { records: records(3), patch: { status: "paused", dueAt: 5 } })
    yield* s.append("a", 4, { records: [], patch: { leaseUntil: 700, owner: "A" } })
    yield* s.remove("removed", 1)
    const before = yield* s.whole("a")
    yield* subject.close

    const next = yield* subject.reopen
    assert.deepEqual(yield* next.whole("a"), before)
    assert.deepEqual(yield* next.list(), [before.header])
    assert.deepEqual(yield* next.claimed(), ["a"])
    assert.equal(yield* next.append("a", 4), 5)
  }),

  rule("sharing: a read has every append and removal that another instance acknowledged", function* (s, { reopen }) {
    const other = yield* reopen
    assert.equal(yield* other.exists("a"), false)
    yield* readBesideWriter(other, s)
    yield* s.remove("a", (yield* s.header("a")).version)
    yield* s.create("a", {}, { incarnation: "second", records: records(2, "new") })
    assert.deepEqual(yield* other.whole("a"), yield* s.whole("a"))
    yield* s.remove("a", 2, "second")
    assert.equal(yield* other.exists("a"), false)
  }),

  rule("sharing: eight instances append at once, and only true conflicts fail", function* (s, { reopen }) {
    const all = [s, ...(yield* Effect.all(Arr.replicate(reopen, 7), { concurrency: "unbounded" }))]
    yield* together(all.map((instance, index) => instance.create(`own-${index}`)))
    yield* raceForOneStream(all, "raced")
    yield* appendSideBySide([...all, ...all], "own-0")
  }),

  rule("sharing: claims by several instances never share a stream", function* (s, { reopen }) {
    yield* claimSideBySide(s, [s, ...(yield* Effect.replicateEffect(reopen, 3))])
  })
]
