import * as Effect from "effect/Effect"
import { readFileSync, truncateSync, writeFileSync } from "node:fs"
import { expect, it } from "vitest"
import { append, create, range, recordsOf } from "./Requests.ts"
import { newFile, observed, openingError, tamper, withStore } from "./Support.ts"

const filled = async () => {
  const filename = newFile()
  const records = range(300).map((index) => JSON.stringify({ amount: `${index} euros`, note: "x".repeat(100) }))
  await withStore({ filename }, (store) => Effect.zipRight(create(store, "a", records), create(store, "b")))
  return filename
}

const editBytes = (filename, edit) => {
  const bytes = readFileSync(filename)
  edit(bytes, bytes.indexOf('"150 euros"'))
  writeFileSync(filename, bytes)
}

const readBoth = (filename) =>
  withStore({ filename }, (store) =>
    Effect.all([Effect.flip(Effect.asVoid(recordsOf(store, "a"))), recordsOf(store, "b")])
  )

it("reports a changed byte by file, stream and position, and other streams work", async () => {
  const filename = await filled()
  editBytes(filename, (bytes, at) => bytes.write("9", at + 1))
  const message = `SQLite store ${filename} is damaged: record 151 of stream "a" is missing or changed`
  expect(await readBoth(filename)).toMatchObject([
    { _tag: "StoreCorrupt", streamId: "a", position: 151, message },
    ["1"]
  ])
})

it.each([1, 40, 300])("reports that record %i is missing", async (position) => {
  const filename = await filled()
  tamper(filename, `DELETE FROM records WHERE stream = 1 AND position = ${position}`)
  expect(await readBoth(filename)).toMatchObject([{ _tag: "StoreCorrupt", streamId: "a", position }, ["1"]])
})

it("reports a page that was overwritten", async () => {
  const filename = await filled()
  editBytes(filename, (bytes, at) => bytes.fill(0xff, at - (at % 4096), at - (at % 4096) + 4096))
  expect(await readBoth(filename)).toMatchObject([
    { _tag: "StoreCorrupt", message: expect.stringContaining(filename) },
    ["1"]
  ])
})

it("reports a file that was cut short", async () => {
  const filename = await filled()
  truncateSync(filename, 3 * 4096)
  expect(await openingError({ filename })).toMatchObject({ _tag: "StoreCorrupt" })
})

it("reports a missing table, and works again once it is back", async () => {
  const filename = await filled()
  tamper(filename, "ALTER TABLE records RENAME TO elsewhere")
  await withStore({ filename }, (store) =>
    Effect.gen(function* () {
      expect(yield* Effect.flip(recordsOf(store, "b"))).toMatchObject({ _tag: "StoreCorrupt" })
      tamper(filename, "ALTER TABLE elsewhere RENAME TO records")
      expect(yield* recordsOf(store, "b")).toEqual(["1"])
    })
  )
})

it("on a full disk fails only the append that does not fit, whole, and goes on when there is room", () =>
  Effect.gen(function* () {
    const { store, query } = yield* observed
    yield* Effect.all([create(store, "small"), create(store, "large")])
    const [[pages]] = yield* query("PRAGMA page_count")
    yield* query(`PRAGMA max_page_count = ${Number(pages)}`)

    const large = append(store, "large", ["2", `"${"x".repeat(100_000)}"`], { status: "running" })
    const answers = yield* Effect.all([append(store, "small"), Effect.flip(large), append(store, "small")], {
      concurrency: 3
    })
    expect(answers).toMatchObject([
      2,
      { _tag: "StoreUnavailable", message: expect.stringContaining("disk is full") },
      3
    ])
    expect(yield* store.list({ kind: "run", status: ["running"], limit: 9 })).toEqual([])
    expect(yield* recordsOf(store, "large")).toEqual(["1"])

    yield* query("PRAGMA max_page_count = 100000")
    expect(yield* large).toBe(3)
  }).pipe(Effect.scoped, Effect.runPromise))
