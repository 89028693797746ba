import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import assert from "node:assert/strict"
import { createHash } from "node:crypto"
import { record, records } from "../Driver.ts"
import { rule } from "../Subject.ts"

/** Text that does not compress, since a database may compress a value to fit it in an index. */
const noise = (length: number): string =>
  createHash("shake256", { outputLength: length }).update("noise").digest("base64url").slice(0, length)

const awkwardIds = [
  ["a", "A", "a ", " a", "a.", "a/b", "a%2Fb", "a\\b", "a/", "/a", "a:b", "a\nb", "a.jsonl"],
  [".", "..", "../x", "CON", "nul", "%", "%25", "_", "*", "'", '"', "1", "01", "1.0", "__proto__", "constructor"],
  ["\u00e9", "e\u0301", "e", "\u00df", "ss", "\u{1f600}", "\u{1f601}", "\ufeffa"],
  [noise(512), "\u00e9".repeat(512), `${noise(1023)}a`, `${noise(1023)}b`]
].flat()

export const readRules = [
  rule("read: a stream that does not exist is None", function* (s) {
    yield* s.create("ab")
    for (const limit of [0, 10]) assert.equal((yield* s.store.read("a", { after: 0, limit }))._tag, "None")
  }),

  rule("read: records come in order, from the position above `after`", function* (s) {
    const all = records(120)
    yield* s.create("a", {}, { records: all.slice(0, 7) })
    yield* s.create("b", {}, { records: records(9, "other") })
    yield* s.append("a", 7, { records: all.slice(7, 110) })
    yield* s.append("a", 110, { records: all.slice(110) })
    for (const after of [0, 1, 6, 7, 8, 99, 119]) {
      const page = yield* s.page("a", after, 1000)
      assert.ok(page.records.length > 0, `Records remain after ${after}, so the page may not be empty`)
      assert.deepEqual(page.records, all.slice(after, after + page.records.length))
    }
  }),

  rule("read: a page has at most `limit` records, and 0 reads the header alone", function* (s) {
    yield* s.create("a", {}, { records: records(5) })
    for (const limit of [0, 1, 3]) {
      const page = yield* s.page("a", 1, limit)
      assert.equal(page.header.version, 5)
      assert.ok(page.records.length <= limit, `${page.records.length} records for a limit of ${limit}`)
      assert.equal(page.records.length > 0, limit > 0)
    }
  }),

  rule("read: at or past the end there is the header and no record", function* (s) {
    yield* s.create("a", {}, { records: records(2) })
    const header = yield* s.header("a")
    for (const after of [2, 3, 1_000_000]) assert.deepEqual(yield* s.page("a", after, 10), { header, records: [] })
  }),

  rule("read: a record comes back unchanged, character for character", function* (s) {
    const texts = [
      record("NUL \0, a lone surrogate \ud800, a line\r\nbreak"),
      record("\u00e9 e\u0301 \u{1f600} \u2028 \u2029 \ufeff \ufffd \uffff"),
      record(`'); DROP TABLE records; -- $1 ? \\ %s`),
      '{"b":1,"a":2,"a":3,"__proto__":{}}',
      '{ "spaces" : [ 1.0, -0, 1e400, 12345678901234567890, "\\u0041\\/" ] }',
      '"text"',
      "7.0",
      "null",
      "[]"
    ]
    yield* s.create("a", {}, { records: texts })
    yield* s.append("a", texts.length, { records: texts })
    assert.deepEqual((yield* s.whole("a")).records, [...texts, ...texts])
  }),

  rule("read: a record of 17 MiB and an append of 20,000 records come back whole", function* (s) {
    const large = record(noise(1024 * 1024).repeat(17))
    yield* s.create("large", {}, { records: [record(1), large, record(3)] })
    const back = (yield* s.whole("large")).records
    assert.ok(back.length === 3 && back[1] === large, "The large record should come back as it was")

    const many = records(20_000)
    assert.equal(yield* s.create("many", {}, { records: many }), many.length)
    assert.ok((yield* s.whole("many")).records.join() === many.join(), "All records should come back, in order")
  }),

  rule("read: a page is not changed by later appends, nor the store by the caller's array", function* (s) {
    const given = records(2)
    yield* s.create("a", {}, { records: given })
    given.fill(record("changed"))
    const page = Option.getOrThrow(yield* s.store.read("a", { after: 0, limit: 10 }))
    const length = page.records.length
    yield* s.append("a", 2, { patch: { status: "running" } })
    assert.deepEqual([page.header.version, page.header.status, page.records.length], [2, "pending", length])
    assert.deepEqual((yield* s.whole("a")).records.slice(0, 2), records(2))
  }),

  rule("ids are compared exactly, whatever they look like, up to 1,024 bytes", function* (s) {
    yield* Effect.forEach(awkwardIds, (id) => s.create(id, {}, { records: [record(id)] }))
    for (const id of awkwardIds) {
      const { header, records: found } = yield* s.whole(id)
      assert.deepEqual([header.streamId, header.root, found], [id, id, [record(id)]])
    }
    assert.deepEqual(yield* s.listed(), awkwardIds.toSorted())
    yield* Effect.forEach(awkwardIds, (id) => s.remove(id, 1))
    assert.deepEqual(yield* s.listed(), [])
  }),

  rule("other header texts are kept and compared exactly, up to 4,096 bytes", function* (s) {
    const texts = ["x", "X", "x ", "1", "01", `%_'"\\{,}\n\u{1f600}`, `${noise(4095)}a`, `${noise(4095)}b`]
    const fieldsOf = (text: string) => ({ name: text, status: text, route: text, owner: text, dueAt: 1 })
    for (const [index, text] of texts.entries()) {
      yield* s.create(`run-${index}`, fieldsOf(text), { incarnation: text })
      yield* s.create(`kind-${index}`, { kind: text })
    }
    for (const [index, text] of texts.entries()) {
      const id = `run-${index}`
      const header = yield* s.header(id)
      assert.deepEqual(header, { ...header, ...fieldsOf(text), incarnation: text })
      assert.deepEqual(yield* s.listed({ kind: text }), [`kind-${index}`])
      assert.deepEqual(yield* s.listed({ name: text }), [id])
      assert.deepEqual(yield* s.listed({ status: [text] }), [id])
      assert.deepEqual(yield* s.claimed({ routes: [text] }), [id])
    }
  })
]
