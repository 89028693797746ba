import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import assert from "node:assert/strict"
import { type Driver, outcome, record, records, together } from "../Driver.ts"
import { rule } from "../Subject.ts"

/** Lets the event loop go round, so that a store that never waits still takes turns. */
export const breathe: Effect.Effect<void> = Effect.async((resume) => void setImmediate(() => resume(Effect.void)))

/** Each writer tries to create one stream, and then to be next on it. */
export const raceForOneStream = (writers: ReadonlyArray<Driver>, streamId: string) =>
  Effect.gen(function* () {
    const winners: Array<string> = []
    for (const version of [0, 1, 2]) {
      const answers = yield* together(
        writers.map((s, index) => {
          const write = { records: [record(index)] }
          return outcome(version === 0 ? s.create(streamId, {}, write) : s.append(streamId, version, write))
        })
      )
      assert.deepEqual(
        answers.filter((answer) => answer !== "conflict"),
        [version + 1]
      )
      winners.push(record(answers.indexOf(version + 1)))
    }
    for (const s of new Set(writers)) assert.deepEqual((yield* s.whole(streamId)).records, winners)
  })

/** Each writer adds two records to an open stream. */
export const appendSideBySide = (writers: ReadonlyArray<Driver>, streamId: string) =>
  Effect.gen(function* () {
    const versions = yield* together(
      writers.map((s, i) => s.append(streamId, "open", { records: records(2, `${i}-`) }))
    )
    for (const s of new Set(writers)) {
      const all = (yield* s.whole(streamId)).records
      assert.equal(all.length, 1 + 2 * writers.length)
      versions.forEach((version, i) => assert.deepEqual(all.slice(version - 2, version), records(2, `${i}-`)))
    }
  })

/** One writer appends batches of three, each with a patch that tells its version, while a reader keeps looking. */
export const readBesideWriter = (reader: Driver, writer: Driver) =>
  Effect.gen(function* () {
    const all = records(90)
    yield* writer.create("a", { status: "3" }, { records: all.slice(0, 3) })
    let acknowledged = 3
    const write = Effect.gen(function* () {
      while (acknowledged < all.length) {
        const end = acknowledged + 3
        const batch = { records: all.slice(acknowledged, end), patch: { status: String(end) } }
        acknowledged = yield* writer.append("a", acknowledged, batch)
        yield* breathe
      }
    })
    const read = Effect.gen(function* () {
      for (let atLeast = 0; atLeast < all.length; yield* breathe) {
        atLeast = acknowledged
        const { header, records: found } = yield* reader.page("a", 0, 1000)
        assert.ok(header.version >= atLeast, `Version ${atLeast} was acknowledged, but a read has ${header.version}`)
        assert.equal(
          header.status,
          String(header.version),
          "The patch and the records of an append should come together"
        )
        assert.ok(found.length <= header.version, "A page should have no record beyond its header's version")
        assert.deepEqual(found, all.slice(0, found.length))
      }
    })
    yield* together([write, read])
  })

export const concurrencyRules = [
  rule("concurrency: of appends that expect the same thing, exactly one wins", function* (s) {
    yield* raceForOneStream(Arr.replicate(s, 12), "a")
  }),

  rule("concurrency: Open appends all land, each whole and where its answer says", function* (s) {
    yield* s.create("a")
    yield* appendSideBySide(Arr.replicate(s, 30), "a")
  }),

  rule("concurrency: a conflict fails only its own append", function* (s) {
    const ids = Arr.makeBy(20, (index) => `run-${index}`)
    yield* together(ids.map((id) => s.create(id)))
    const stale = (index: number) => index % 3 === 1
    const answers = yield* together(ids.map((id, index) => outcome(s.append(id, stale(index) ? 7 : 1))))
    for (const [index, id] of ids.entries()) {
      assert.deepEqual([answers[index], (yield* s.header(id)).version], stale(index) ? ["conflict", 1] : [2, 2])
    }
  }),

  rule("concurrency: a reader sees every acknowledged append, and never half of one", function* (s) {
    yield* readBesideWriter(s, s)
  }),

  rule("concurrency: an interrupted append is whole or absent, and the store goes on", function* (s) {
    for (const rounds of [0, 1, 2, 3, 5, 8, 13]) {
      const id = `run-${rounds}`
      yield* s.create(id)
      const append = outcome(s.append(id, 1, { records: records(4, "batch"), patch: { status: "running" } }))
      const fiber = yield* Effect.fork(append)
      yield* Effect.replicateEffect(breathe, rounds)
      yield* Fiber.interrupt(fiber)
      // The engine sends it again, as it does whenever it cannot know the outcome.
      yield* append
      const { header, records: all } = yield* s.whole(id)
      assert.deepEqual([header.status, all], ["running", [...records(1), ...records(4, "batch")]])
    }
  }),

  rule("concurrency: no Open append lands after the append that closes the stream", function* (s) {
    for (let round = 0; round < 20; round++) {
      const id = `run-${round}`
      yield* s.create(id)
      const end = outcome(s.append(id, 1, { records: [record("end")], patch: { open: false } }))
      const cancel = outcome(s.append(id, "open", { records: [record("cancel")] }))
      const answers = yield* together(round % 2 === 0 ? [end, cancel] : [cancel, end])
      assert.deepEqual(answers.map(String).sort(), ["2", "conflict"])
      const { header, records: all } = yield* s.whole(id)
      assert.deepEqual(all.slice(1), [record(header.open ? "cancel" : "end")])
    }
  }),

  rule("concurrency: an Open append lands while an owner appends at full speed", function* (s) {
    yield* s.create("a")
    let landed = 0
    const owner = Effect.gen(function* () {
      let version = 1
      for (let appends = 0; landed < 5; appends++) {
        assert.ok(appends < 5000, "The owner should not keep an outsider waiting")
        const answer = yield* outcome(s.append("a", version))
        version = answer === "conflict" ? (yield* s.header("a")).version : answer
        yield* breathe
      }
    })
    const outsider = Effect.gen(function* () {
      for (; landed < 5; landed++)
        yield* Effect.zipRight(breathe, s.append("a", "open", { records: [record("cancel")] }))
    })
    yield* together([owner, outsider])
    assert.equal((yield* s.whole("a")).records.filter((text) => text === record("cancel")).length, 5)
  })
]
