import assert from "node:assert/strict"
import { outcome, records, together } from "../Driver.ts"
import { rule } from "../Subject.ts"

export const removeRules = [
  rule("remove: the stream is gone from read, list and claim, and no other is", function* (s) {
    yield* s.createAll({ a: { dueAt: 5 }, "a/child": { dueAt: 5, parent: "a", root: "a" } })
    yield* s.remove("a", 1)
    assert.equal(yield* s.exists("a"), false)
    assert.deepEqual(yield* s.listed(), ["a/child"])
    assert.deepEqual(yield* s.claimed(), ["a/child"])
    assert.deepEqual((yield* s.whole("a/child")).records, records(1))
  }),

  rule("remove: conflicts at another version or incarnation, and if the stream is absent", function* (s) {
    yield* s.create("a", {}, { records: records(2) })
    for (const version of [1, 3]) yield* s.refuses("a", s.remove("a", version), `Removing at version ${version} of 2`)
    yield* s.refuses("a", s.remove("a", 2, "second"), "Removing another incarnation")
    assert.equal(yield* outcome(s.remove("absent", 0)), "conflict")
    yield* s.remove("a", 2)
    assert.equal(yield* outcome(s.remove("a", 2)), "conflict")
  }),

  rule("remove: the id can be used again, and none of the old records return", function* (s) {
    yield* s.create("a", { name: "old" }, { records: records(5, "old") })
    yield* s.whole("a")
    yield* s.remove("a", 5)
    assert.equal(yield* s.create("a", {}, { incarnation: "second", records: records(2, "new") }), 2)
    const { header, records: all } = yield* s.whole("a")
    assert.deepEqual([header.name, header.incarnation, all], ["order", "second", records(2, "new")])
  }),

  rule("remove: of a remove and an append at one version, exactly one wins", function* (s) {
    for (let round = 0; round < 10; round++) {
      const id = `run-${round}`
      yield* s.create(id)
      const [remove, append] = [outcome(s.remove(id, 1)), outcome(s.append(id, 1))]
      const answers = yield* together<unknown, unknown>(round % 2 === 0 ? [remove, append] : [append, remove])
      assert.equal(answers.filter((answer) => answer === "conflict").length, 1)
      assert.equal(yield* s.exists(id), answers.includes(2))
    }
  })
]
