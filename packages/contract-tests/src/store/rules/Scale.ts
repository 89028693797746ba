/** Sizes at which a store may lose data with no error: a capped query, a window of recent rows, a narrow counter. */
import type { ClaimRequest, StreamFilter, StreamHeader } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { type Driver, idsOf, type NewHeader } from "../Driver.ts"
import { rule, type StoreRule } from "../Subject.ts"

export const LONG_STREAM = "scale: a stream of 300,000 records has each at its position, and none once it is removed"
export const MANY_STREAMS = "scale: among 3,000 streams, lists and claims find the old ones, and miss none"

const RECORDS = 300_000
const RECORDS_AN_APPEND = 10_000
const STREAMS = 3000

/** A store that makes a round trip for each record is slow here, and still right. */
const slow = (slowRule: StoreRule): StoreRule => ({ ...slowRule, timeoutFactor: 10 })

/** The record at each position is that number. */
const recordsAfter = (after: number, count: number): Array<string> =>
  Arr.makeBy(count, (index) => `${after + index + 1}`)

/** Yields how many records the page had. It names the first wrong one, where a diff would print them all. */
const checkPage = (s: Driver, after: number, limit: number) =>
  Effect.map(s.page("long", after, limit), ({ header, records }) => {
    assert.equal(header.version, RECORDS)
    assert.ok(records.length > 0, `Records remain after ${after}, so the page may not be empty`)
    const wrong = records.findIndex((record, index) => record !== `${after + index + 1}`)
    assert.ok(wrong < 0, `Position ${after + wrong + 1} should hold that number, and holds ${records[wrong]}`)
    return records.length
  })

const longStream = rule(LONG_STREAM, function* (s) {
  yield* s.create("long", {}, { records: recordsAfter(0, RECORDS_AN_APPEND) })
  for (let at = RECORDS_AN_APPEND; at < RECORDS; at += RECORDS_AN_APPEND) {
    const version = yield* s.append("long", at, { records: recordsAfter(at, RECORDS_AN_APPEND) })
    assert.equal(version, at + RECORDS_AN_APPEND)
  }
  let read = 0
  while (read < RECORDS) read += yield* checkPage(s, read, RECORDS)
  assert.equal(read, RECORDS)
  for (const edge of [2 ** 15, 2 ** 16, 100_000, 2 ** 18, RECORDS]) yield* checkPage(s, edge - 2, 4)

  yield* s.remove("long", RECORDS)
  yield* s.create("long", {}, { incarnation: "second", records: ['"new"'] })
  assert.deepEqual((yield* s.page("long", 0, 10)).records, ['"new"'])
  assert.deepEqual((yield* s.page("long", RECORDS - 1, 10)).records, [])
})

/** Each is the one match of a query. By id, `createdAt` and the order of writing, they are the last that a list reaches. */
const OLD: ReadonlyArray<readonly [Partial<NewHeader>, Partial<StreamFilter>]> = [
  [{ kind: "definition" }, { kind: "definition" }],
  [{ name: "rare" }, { name: "rare" }],
  [{ status: "failed" }, { status: ["failed"] }],
  [{ status: "paused" }, { status: ["paused", "running"] }],
  [{ parent: "rare" }, { parent: "rare" }],
  [{ parent: null }, { parent: null }],
  [{ root: "rare" }, { root: "rare" }],
  [{ open: false }, { open: false }],
  [{ createdAt: 1 }, { updatedBefore: 2 }],
  [{ dueAt: 1 }, { dueBy: 1 }]
]

/** The crowd is due before these, so each is also the last that a claim reaches. */
const LATE: ReadonlyArray<readonly [Partial<NewHeader>, Partial<ClaimRequest>]> = [
  [{ dueAt: 900, route: "rare" }, { routes: ["rare"] }],
  [{ dueAt: 900, name: "wanted" }, { name: "wanted" }],
  [{ dueAt: 900, name: "other" }, { exceptNames: ["order", "wanted"] }]
]

const checkAllListed = (found: ReadonlyArray<StreamHeader>, expected: ReadonlyArray<string>) => {
  const ids = new Set(idsOf(found))
  const missing = expected.filter((id) => !ids.has(id))
  assert.ok(
    missing.length === 0,
    `${missing.length} of ${expected.length} streams are not listed, such as ${missing[0]}`
  )
  assert.equal(found.length, expected.length, "Each stream should be listed once")
}

const manyStreams = rule(MANY_STREAMS, function* (s) {
  const usual = { parent: "top", root: "top", createdAt: 10 }
  const oldId = (index: number) => `a-old-${index}-`
  const lateId = (index: number) => `a-late-${index}`
  yield* Effect.forEach(OLD, ([fields], index) => s.create(oldId(index), { ...usual, ...fields }))
  yield* Effect.forEach(LATE, ([fields], index) => s.create(lateId(index), { ...usual, ...fields }))
  const crowd = Arr.makeBy(STREAMS, (index) => `crowd-${index}`)
  // Side by side, so that a store can share its commits. Ties in `createdAt` straddle the pages.
  yield* Effect.forEach(crowd, (id, index) => s.create(id, { ...usual, createdAt: 100 + (index % 7), dueAt: 500 }), {
    concurrency: 100
  })

  for (const [index, [, filter]] of OLD.entries())
    assert.deepEqual(yield* s.listed({ ...filter, limit: 5 }), [oldId(index)])
  assert.deepEqual(yield* s.listed({ idPrefix: oldId(1), limit: 5 }), [oldId(1)])

  const all = [...crowd, ...Arr.makeBy(OLD.length, oldId).slice(1), ...Arr.makeBy(LATE.length, lateId)]
  const first = yield* s.list({ limit: STREAMS - 500 })
  assert.equal(first.length, STREAMS - 500, "A list has `limit` headers while that many match")
  checkAllListed([...first, ...(yield* s.list({ after: first.at(-1) as StreamHeader }))], all)

  for (const [index, [, request]] of LATE.entries()) {
    assert.deepEqual(yield* s.claimed({ ...request, limit: 5 }), [lateId(index)])
  }
  // One of the oldest streams and one of the newest have been claimable longest.
  yield* s.append(`crowd-${STREAMS - 1}`, 1, { patch: { wakeAt: 2 } })
  assert.deepEqual(yield* s.claimed({ limit: 2 }), [oldId(OLD.length - 1), `crowd-${STREAMS - 1}`])
})

export const scaleRules = [longStream, manyStreams].map(slow)
