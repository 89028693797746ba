import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { type Driver, together } from "../Driver.ts"
import { rule } from "../Subject.ts"

/** All claim at once, round after round, until there are as many claims as due streams. */
export const claimSideBySide = (writer: Driver, claimers: ReadonlyArray<Driver>) =>
  Effect.gen(function* () {
    const ids = Arr.makeBy(40, (index) => `run-${index}`).sort()
    yield* together(ids.map((id, dueAt) => writer.create(id, { dueAt })))
    const claimed: Array<string> = []
    while (claimed.length < ids.length) {
      const round = (yield* together(claimers.map((s) => s.claimed({ limit: 3 })))).flat()
      assert.ok(round.length > 0, "Streams are due, so some claim should take one")
      claimed.push(...round)
    }
    assert.deepEqual(claimed.sort(), ids)
  })

export const claimRules = [
  rule("claim: takes streams whose dueAt is at or before now, open or not", function* (s) {
    yield* s.createAll({
      zero: { dueAt: 0 },
      now: { dueAt: 1000 },
      ended: { dueAt: 5, open: false },
      later: { dueAt: 1001 },
      never: { leaseUntil: 5 }
    })
    assert.deepEqual(yield* s.claimed(), ["ended", "now", "zero"])
  }),

  rule("claim: leaves a held stream until it is let go", function* (s) {
    yield* s.create("a", { dueAt: 5, held: true })
    assert.deepEqual(yield* s.claimed(), [])
    yield* s.append("a", 1, { patch: { held: false } })
    assert.deepEqual(yield* s.claimed(), ["a"])
  }),

  rule("claim: leaves a leased stream until the lease ends or is released", function* (s) {
    const leased = { dueAt: 5, leaseUntil: 1000, owner: "A" }
    yield* s.createAll({ lapsed: leased, renewed: leased, released: { ...leased, leaseUntil: 8000 } })
    yield* s.append("renewed", 1, { records: [], patch: { leaseUntil: 1001 } })
    assert.deepEqual(yield* s.claimed({ now: 999 }), [])
    assert.deepEqual(yield* s.claimed(), ["lapsed"])
    yield* s.append("released", 1, { records: [], patch: { leaseUntil: null } })
    assert.deepEqual(yield* s.claimed(), ["released"])
  }),

  rule("claim: takes only the given routes, as last patched", function* (s) {
    yield* s.createAll({ a: { dueAt: 5, route: "one" }, b: { dueAt: 5, route: "two" }, c: { dueAt: 1, route: "one" } })
    yield* s.append("c", 1, { patch: { route: "three" } })
    assert.deepEqual(yield* s.claimed({ routes: [] }), [])
    assert.deepEqual(yield* s.claimed({ routes: ["two", "one", "unknown", "one"] }), ["a", "b"])
    assert.deepEqual(yield* s.claimed({ routes: ["three"] }), ["c"])
  }),

  rule("claim: by name and exceptNames, before the limit is counted", function* (s) {
    yield* s.createAll(Object.fromEntries(["a", "b", "c", "d"].map((name, dueAt) => [name, { name, dueAt }])))
    assert.deepEqual(yield* s.claimed({ name: "a", exceptNames: ["a"] }), [])
    assert.deepEqual(yield* s.claimed({ exceptNames: ["a", "b"], limit: 1 }), ["c"])
    assert.deepEqual(yield* s.claimed({ name: "d", limit: 1 }), ["d"])
    assert.deepEqual(yield* s.claimed({ exceptNames: [] }), ["a", "b"])
  }),

  rule("claim: takes at most `limit`, first those that have been claimable longest", function* (s) {
    yield* s.createAll({
      fourth: { dueAt: 1, leaseUntil: 400 },
      second: { dueAt: 20, route: "other" },
      fifth: { dueAt: 500 },
      first: { dueAt: 9, name: "ship" },
      third: { dueAt: 300, leaseUntil: 2 }
    })
    const routes = ["main", "other"]
    assert.deepEqual(yield* s.claimed({ routes, limit: 2 }), ["first", "second"])
    for (const id of ["third", "fourth", "fifth"]) assert.deepEqual(yield* s.claimed({ routes, limit: 1 }), [id])
  }),

  rule("claim: moves dueAt to `until`, answers with that header, and changes nothing else", function* (s) {
    yield* s.create("a", { dueAt: 5, leaseUntil: 7, owner: "A" })
    const before = yield* s.whole("a")
    const header = { ...before.header, dueAt: 9000 }
    assert.deepEqual(yield* s.claim(), [header])
    assert.deepEqual(yield* s.whole("a"), { ...before, header })
    assert.equal(yield* s.append("a", 1), 2)
  }),

  rule("claim: a reserved stream comes due again at `until`, or when an append says so", function* (s) {
    yield* s.createAll({ idle: { dueAt: 5 }, woken: { dueAt: 5 }, finished: { dueAt: 5 } })
    assert.deepEqual(yield* s.claimed({ until: 2000 }), ["finished", "idle", "woken"])
    yield* s.append("idle", 1)
    yield* s.append("woken", "open", { patch: { wakeAt: 1500 } })
    yield* s.append("finished", 1, { patch: { dueAt: null } })
    assert.deepEqual(yield* s.claimed({ now: 1999 }), ["woken"])
    assert.deepEqual(yield* s.claimed({ now: 2000 }), ["idle"])
  }),

  rule("claim: concurrent claims never share a stream", function* (s) {
    yield* claimSideBySide(s, Arr.replicate(s, 8))
  })
]
