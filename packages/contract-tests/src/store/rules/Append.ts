import type { HeaderPatch } from "@runfold/core"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { INCARNATION, newHeader, outcome, record, records } from "../Driver.ts"
import { rule } from "../Subject.ts"

export const appendRules = [
  rule("append: New creates a stream with the given header and records", function* (s) {
    const fields = { parent: "p", root: "r", open: false, held: true, dueAt: 7, leaseUntil: 8, owner: "me" }
    assert.equal(yield* s.create("a", fields, { records: records(3), now: 150 }), 3)
    assert.deepEqual(yield* s.whole("a"), {
      header: { ...newHeader("a", fields), streamId: "a", incarnation: INCARNATION, version: 3, updatedAt: 150 },
      records: records(3)
    })
  }),

  rule("append: New conflicts if the id is taken, and changes nothing", function* (s) {
    yield* s.createAll({ a: {}, ended: { open: false } })
    const other = { incarnation: "second", records: records(2, "other") }
    yield* s.refuses("a", s.create("a"), "The same New again")
    yield* s.refuses("a", s.create("a", { status: "running" }, other), "New with another incarnation")
    yield* s.refuses("ended", s.create("ended", {}, other), "New on a stream that is not open")
    const error = yield* Effect.flip(s.create("a"))
    assert.equal(error._tag === "AppendConflict" && error.streamId, "a")
  }),

  rule("append: Exact adds records at the end and answers with the new version", function* (s) {
    yield* s.create("a")
    assert.equal(yield* s.append("a", 1, { records: records(2, "b") }), 3)
    assert.equal(yield* s.append("a", 3, { records: [record("same"), record("same")] }), 5)
    const { header, records: all } = yield* s.whole("a")
    assert.equal(header.version, 5)
    assert.deepEqual(all, [...records(1), ...records(2, "b"), record("same"), record("same")])
  }),

  rule("append: Exact conflicts at any other version, so a replaced owner writes nothing", function* (s) {
    yield* s.create("a", { owner: "A" }, { records: records(2) })
    yield* s.append("a", 2, { patch: { owner: "B", leaseUntil: 500 } })
    const patch = { owner: "A", leaseUntil: 900, status: "completed" }
    for (const version of [0, 2, 4]) {
      yield* s.refuses("a", s.append("a", version, { patch }), `An append at version ${version} of 3`)
      yield* s.refuses("a", s.append("a", version, { patch, records: [] }), `A patch at version ${version} of 3`)
    }
  }),

  rule("append: an append that is sent twice conflicts the second time, and stands once", function* (s) {
    yield* s.create("a")
    const append = s.append("a", 1, { records: records(2, "once") })
    yield* append
    yield* s.refuses("a", append, "The same append again")
  }),

  rule("append: Exact is admitted on a stream that is not open, and can reopen it", function* (s) {
    yield* s.create("a", { open: false })
    assert.equal(yield* s.append("a", 1), 2)
    assert.equal(yield* s.append("a", 2, { patch: { open: true } }), 3)
    assert.equal(yield* s.append("a", "open"), 4)
  }),

  rule("append: Open is admitted at any version, while the stream is open", function* (s) {
    yield* s.create("a", { held: true, leaseUntil: 9000, owner: "A" }, { records: records(4) })
    assert.equal(yield* s.append("a", "open", { records: records(2) }), 6)
    assert.equal(yield* s.append("a", "open", { records: [], patch: { route: "other" } }), 6)
    assert.equal(yield* s.append("a", "open", { patch: { open: false } }), 7)
    yield* s.refuses("a", s.append("a", "open", { patch: { open: true } }), "Open on a stream that is not open")
    yield* s.refuses("a", s.append("a", "open", { records: [], patch: { wakeAt: 1 } }), "A patch that expects Open")
  }),

  rule("append: Exact and Open conflict on a stream that does not exist", function* (s) {
    for (const at of [0, 1, "open"] as const) assert.equal(yield* outcome(s.append("a", at)), "conflict")
    assert.equal(yield* s.exists("a"), false)
    assert.deepEqual(yield* s.listed(), [])
  }),

  rule("append: another incarnation conflicts, so a reused id admits no old owner", function* (s) {
    yield* s.create("a")
    yield* s.remove("a", 1)
    yield* s.create("a", {}, { incarnation: "second" })
    for (const at of [1, "open"] as const) {
      yield* s.refuses("a", s.append("a", at), `An old incarnation's append at ${at}`)
      yield* s.refuses("a", s.append("a", at, { records: [], patch: { leaseUntil: 5 } }), "Its heartbeat")
    }
    assert.equal(yield* s.append("a", 1, { incarnation: "second" }), 2)
  }),

  rule("append: a patch sets the fields it has, to null, false and zero too, and keeps the rest", function* (s) {
    yield* s.create("a", { dueAt: 1, leaseUntil: 2, owner: "A" })
    const patches: ReadonlyArray<HeaderPatch> = [
      {},
      { status: "running" },
      { route: "other" },
      ...[true, false].map((held) => ({ held })),
      ...[false, true].map((open) => ({ open })),
      ...[50, null, 0].map((dueAt) => ({ dueAt })),
      ...[60, null, 0].map((leaseUntil) => ({ leaseUntil })),
      ...["B", null, ""].map((owner) => ({ owner })),
      { status: "done", open: false, held: true, route: "any", dueAt: 3, leaseUntil: 4, owner: "C" }
    ]
    let expected = yield* s.header("a")
    for (const patch of patches) {
      const version = yield* s.append("a", expected.version, { patch, now: expected.updatedAt })
      expected = { ...expected, ...patch, version }
      assert.deepEqual(yield* s.header("a"), expected)
    }
  }),

  rule("append: with no records it patches the header, and keeps version and updatedAt", function* (s) {
    yield* s.create("a")
    const before = yield* s.whole("a")
    assert.equal(yield* s.append("a", 1, { records: [], now: 300 }), 1)
    assert.equal(yield* s.append("a", 1, { records: [], patch: { leaseUntil: 900 }, now: 400 }), 1)
    assert.deepEqual(yield* s.whole("a"), { ...before, header: { ...before.header, leaseUntil: 900 } })
  }),

  rule("append: wakeAt sets or lowers dueAt, never raises it, and leaves the lease", function* (s) {
    yield* s.create("a", { leaseUntil: 9000, owner: "A" })
    for (const [wakeAt, expected] of [
      [500, 500],
      [700, 500],
      [300, 300],
      [0, 0],
      [100, 0]
    ] as const) {
      yield* s.append("a", "open", { patch: { wakeAt } })
      const { dueAt, leaseUntil, owner } = yield* s.header("a")
      assert.deepEqual({ wakeAt, dueAt, leaseUntil, owner }, { wakeAt, dueAt: expected, leaseUntil: 9000, owner: "A" })
    }
  }),

  rule("append: updatedAt is the caller's now, and every time may be any safe integer", function* (s) {
    const max = Number.MAX_SAFE_INTEGER
    yield* s.create("a", { createdAt: max })
    for (const now of [max - 1, 0, 1_800_000_000_001, -5]) {
      yield* s.append("a", "open", { now, patch: { dueAt: now, leaseUntil: now } })
      const { createdAt, updatedAt, dueAt, leaseUntil } = yield* s.header("a")
      assert.deepEqual([createdAt, updatedAt, dueAt, leaseUntil], [max, now, now, now])
    }
    assert.deepEqual(yield* s.listed(), ["a"])
  })
]
