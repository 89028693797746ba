import type { StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { idsOf } from "../Driver.ts"
import { rule } from "../Subject.ts"

export const listRules = [
  rule("list: newest createdAt first, and the first `limit` of those", function* (s) {
    yield* s.createAll({
      b: { createdAt: 1000, status: "paused" },
      a: { createdAt: 9 },
      d: { createdAt: 10, name: "ship" },
      c: { createdAt: 200, open: false }
    })
    yield* s.append("a", 1, { now: 5000 })
    assert.deepEqual(idsOf(yield* s.list()), ["b", "c", "d", "a"])
    assert.deepEqual(idsOf(yield* s.list({ limit: 2 })), ["b", "c"])
  }),

  rule("list: it has the header of every acknowledged append", function* (s) {
    yield* s.create("a")
    assert.deepEqual(yield* s.list(), [yield* s.header("a")])
    yield* s.append("a", 1)
    assert.deepEqual(yield* s.list(), [yield* s.header("a")])
    yield* s.append("a", 2, { records: [], patch: { status: "done", open: false, owner: "A" } })
    assert.deepEqual(yield* s.list({ status: ["done"], open: false }), [yield* s.header("a")])
    assert.deepEqual(yield* s.list({ status: ["pending"] }), [])
  }),

  rule("list: by kind, name and openness", function* (s) {
    yield* s.createAll({ a: {}, b: { name: "ship" }, c: { kind: "definition" }, d: { open: false } })
    assert.deepEqual(yield* s.listed(), ["a", "b", "d"])
    assert.deepEqual(yield* s.listed({ kind: "definition" }), ["c"])
    assert.deepEqual(yield* s.listed({ kind: "schedule" }), [])
    assert.deepEqual(yield* s.listed({ name: "order" }), ["a", "d"])
    assert.deepEqual(yield* s.listed({ open: true }), ["a", "b"])
    assert.deepEqual(yield* s.listed({ open: false }), ["d"])
  }),

  rule("list: by any of the statuses, which is nothing if none is given", function* (s) {
    yield* s.createAll({ a: { status: "paused" }, b: { status: "failed" }, c: { status: "running" } })
    assert.deepEqual(yield* s.listed({ status: ["failed"] }), ["b"])
    assert.deepEqual(yield* s.listed({ status: ["running", "paused", "unknown", "paused"] }), ["a", "c"])
    assert.deepEqual(yield* s.listed({ status: [] }), [])
  }),

  rule("list: by parent, by having no parent, and by root", function* (s) {
    yield* s.createAll({
      top: {},
      child: { parent: "top", root: "top" },
      grandchild: { parent: "child", root: "top" },
      other: {},
      orphan: { parent: "gone", root: "gone" }
    })
    assert.deepEqual(yield* s.listed({ parent: "top" }), ["child"])
    assert.deepEqual(yield* s.listed({ parent: null }), ["other", "top"])
    assert.deepEqual(yield* s.listed({ root: "top" }), ["child", "grandchild", "top"])
    assert.deepEqual(yield* s.listed({ root: "child" }), [])
    assert.deepEqual(yield* s.listed({ root: "gone", parent: "gone" }), ["orphan"])
  }),

  rule("list: idPrefix is plain text, and no pattern", function* (s) {
    const ids = ["a", "ab", "a%b", "a_b", "a\\b", "a*b", "a.b", "Ab", "b", "ba", "a\uffff", "a\u{10ffff}z", "\u00e9a"]
    yield* Effect.forEach(ids, (id) => s.create(id))
    for (const idPrefix of ["", "a", "ab", "a%", "a_", "a\\", "a*", "a.", "A", "%", "\u00e9", "a\u{10ffff}", "c"]) {
      const expected = ids.filter((id) => id.startsWith(idPrefix)).sort()
      assert.deepEqual({ idPrefix, ids: yield* s.listed({ idPrefix }) }, { idPrefix, ids: expected })
    }
  }),

  rule("list: updatedBefore takes streams whose updatedAt is below it", function* (s) {
    yield* s.createAll({ a: { createdAt: 10 }, b: { createdAt: 20 }, c: { createdAt: 5 }, d: { createdAt: 900 } })
    yield* s.append("c", 1, { now: 30 })
    yield* s.append("d", 1, { now: 15 })
    assert.deepEqual(yield* s.listed({ updatedBefore: 0 }), [])
    assert.deepEqual(yield* s.listed({ updatedBefore: 20 }), ["a", "d"])
    assert.deepEqual(yield* s.listed({ updatedBefore: 21 }), ["a", "b", "d"])
  }),

  rule("list: dueBy takes what a claim would, on any route, and reserves nothing", function* (s) {
    yield* s.createAll({
      due: { dueAt: 1000 },
      elsewhere: { dueAt: 5, route: "other" },
      lapsed: { dueAt: 5, leaseUntil: 1000 },
      later: { dueAt: 1001 },
      never: { leaseUntil: 5 },
      held: { dueAt: 5, held: true },
      leased: { dueAt: 5, leaseUntil: 1001 }
    })
    assert.deepEqual(yield* s.listed({ dueBy: 1000 }), ["due", "elsewhere", "lapsed"])
    assert.deepEqual(yield* s.claimed(), ["due", "lapsed"])
    assert.deepEqual(yield* s.listed({ dueBy: 1000 }), ["elsewhere"])
  }),

  rule("list: a stream must match every field, and the limit counts matches", function* (s) {
    const wanted = { name: "ship", status: "failed", open: false, parent: "p", root: "r", dueAt: 5 }
    const misses = [{ name: "x" }, { status: "x" }, { open: true }, { parent: "x" }, { root: "x" }, { dueAt: null }]
    yield* s.create("id-wanted", { ...wanted, createdAt: 1 })
    yield* Effect.forEach(misses, (miss, index) => s.create(`id-${index}`, { ...wanted, ...miss }))
    yield* s.createAll({ other: wanted, "id-kind": { ...wanted, kind: "x" }, "id-late": { ...wanted, createdAt: 900 } })
    const filter = { name: "ship", status: ["failed"], open: false, parent: "p", root: "r", idPrefix: "id-" }
    assert.deepEqual(yield* s.listed({ ...filter, dueBy: 5, updatedBefore: 500, limit: 1 }), ["id-wanted"])
  }),

  rule("list: pages have each stream once, also where createdAt is the same", function* (s) {
    const ids = Array.from("kbZaYc_d\u00e9\uffff\u{1f600}0123456789")
    yield* Effect.forEach(ids, (id, index) => s.create(id, { createdAt: index % 3, status: `status-${index % 2}` }))
    const whole = idsOf(yield* s.list())
    assert.deepEqual(whole.toSorted(), ids.toSorted())
    for (const limit of [1, 4]) {
      const paged: Array<StreamHeader> = []
      for (let count = 0; count <= ids.length; count += limit) {
        const after = paged.at(-1)
        paged.push(...(yield* s.list({ limit, ...(after && { after }) })))
      }
      assert.deepEqual(idsOf(paged), whole)
    }
  }),

  rule("list: a page continues after a stream that was removed, whatever was added", function* (s) {
    yield* s.createAll({ a: {}, b: {}, c: {}, d: {}, old: { createdAt: 1 } })
    const whole = idsOf(yield* s.list())
    const after = { createdAt: 100, streamId: whole[1] as string }
    yield* s.remove(after.streamId, 1)
    yield* s.create("new", { createdAt: 500 })
    assert.deepEqual(idsOf(yield* s.list({ after })), whole.slice(2))
  })
]
