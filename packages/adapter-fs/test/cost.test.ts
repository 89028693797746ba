/** Costs as counts of bytes, files and names, which do not depend on the machine's speed. */
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { claimed, fileOf, listed, numbered, open, run, temporaryFolder } from "./support/kit.ts"
import { openMetered } from "./support/meter.ts"
import { addition, creation } from "./support/requests.ts"

const HOUR = 3_600_000
const times = <A>(length: number, make: (index: number) => A) => Array.from({ length }, (_, index) => make(index))
const appendAll = (store, requests) =>
  run(Effect.forEach(requests, (one) => store.append(one), { concurrency: "unbounded" }))

const LENGTH = 20_000
const withLongStream = async () => {
  const directory = temporaryFolder()
  const writer = await open(directory)
  await run(writer.append(creation("a", numbered(1, 1000, 100))))
  for (let n = 1000; n < LENGTH; n += 1000) await run(writer.append(addition("a", numbered(n + 1, n + 1000, 100))))
  await run(writer.append(addition("a", [])))
  return { ...(await openMetered(directory)), writer, size: statSync(fileOf(directory, "a")).size }
}

describe("in a long stream", () => {
  it("an append reads only the end, and syncs once", async () => {
    const { store, measure } = await withLongStream()
    expect((await measure(() => run(store.append(addition("a"))))).bytesRead).toBeLessThanOrEqual(4096)
    const next = await measure(() => run(store.append(addition("a"))))
    expect(next).toMatchObject({ syncs: 1, namesListed: 0, opened: [expect.any(String)] })
    expect(next.bytesRead).toBeLessThan(512)
  })

  it("reading every page reads the file about once", async () => {
    const { store, measure, size } = await withLongStream()
    const records: Array<string> = []
    const { bytesRead, syncs } = await measure(async () => {
      while (records.length < LENGTH) {
        records.push(...(await run(store.read("a", { after: records.length, limit: 500 }))).value.records)
      }
    })
    expect(records).toEqual(numbered(1, LENGTH, 100))
    expect(bytesRead).toBeLessThan(size * 2)
    expect(syncs).toBe(1)
  })

  it("any record is found without reading those before it", async () => {
    const { store, measure, size } = await withLongStream()
    const random = Random.make(1)
    for (const after of [
      0,
      999,
      1000,
      LENGTH - 1,
      ...times(50, () => Effect.runSync(random.nextIntBetween(0, LENGTH)))
    ]) {
      const { bytesRead } = await measure(async () => {
        expect((await run(store.read("a", { after, limit: 1 }))).value.records).toEqual(
          numbered(after + 1, after + 1, 100)
        )
      })
      expect(bytesRead).toBeLessThan(size / 30)
    }
  })

  it("a reader's place in a removed stream does not mislead it in the next", async () => {
    const { store, writer } = await withLongStream()
    await run(store.read("a", { after: 0, limit: 10 }))
    await run(writer.remove({ streamId: "a", incarnation: "first", version: LENGTH }))
    await run(writer.append(creation("a", numbered(1, 100))))
    expect((await run(store.read("a", { after: 10, limit: 2 }))).value.records).toEqual(numbered(11, 12))
  })
})

it("a page of large records is cut short, but never to nothing", async () => {
  const store = await open(temporaryFolder())
  const records = [...numbered(1, 1, 16 << 20), ...numbered(2, 9, 1 << 20)]
  await run(store.append(creation("a", records)))
  const page = async (after: number) => (await run(store.read("a", { after, limit: 100 }))).value.records
  const pages = [await page(5), await page(0), await page(1)]
  expect(pages.map(({ length }) => length)).toEqual([4, 1, 4])
  expect([pages[1], pages[2], pages[0]].flat().join() === records.join()).toBe(true)
})

describe("among many streams", () => {
  it("a claim opens only what it takes, and sees no name of an ended, waiting or long-sleeping one", async () => {
    const directory = temporaryFolder()
    const { store, measure } = await openMetered(directory)
    const fates = [{ open: false, dueAt: null }, { dueAt: null }, { held: true }, { dueAt: 5 * HOUR }]
    await appendAll(
      store,
      times(100, (n) => creation(`idle-${n}`, ["1"], { dueAt: 0 }))
    )
    await appendAll(
      store,
      times(100, (n) => addition(`idle-${n}`, ["2"], fates[n % 4]))
    )
    expect(await measure(() => claimed(store, HOUR))).toMatchObject({ opened: [], namesListed: 1 })

    await appendAll(store, [
      creation("foreign", ["1"], { dueAt: 0, route: "elsewhere" }),
      creation("capped", ["1"], { dueAt: 0, name: "capped" }),
      creation("leased", ["1"], { dueAt: 0, leaseUntil: 11 }),
      creation("first", ["1"], { dueAt: 1 }),
      creation("second", ["1"], { dueAt: 2 })
    ])
    const used = await measure(async () => {
      expect(await claimed(store, 10, { limit: 1, exceptNames: ["capped"] })).toEqual(["first"])
    })
    expect(used.streamsOpened).toBe(1)
  })

  it("an hour's folder goes once its sleepers have woken", async () => {
    const directory = temporaryFolder()
    const store = await open(directory)
    await run(store.append(creation("a", ["1"], { dueAt: 2 * HOUR + 5 })))
    expect([await claimed(store, 2 * HOUR), await claimed(store, 2 * HOUR + 5)]).toEqual([[], ["a"]])
    await claimed(store, 2 * HOUR + 6)
    expect(readdirSync(join(directory, "index/later"))).toEqual([])
  })

  it("a list opens about as many files as it returns", async () => {
    const { store, measure } = await openMetered(temporaryFolder())
    const fields = (n: number) => ({
      createdAt: n,
      root: `tree-${n % 50}`,
      parent: `tree-${n % 50}`,
      name: `w${n % 50}`
    })
    await appendAll(
      store,
      times(200, (n) => creation(`run-${n}`, ["1"], fields(n)))
    )
    const cost = (filter) => measure(() => listed(store, filter))

    expect((await cost({ limit: 10, after: { createdAt: 100, streamId: "run-100" } })).streamsOpened).toBeLessThan(20)
    for (const filter of [{ root: "tree-7" }, { parent: "tree-7" }, { name: "w7" }]) {
      expect((await cost(filter)).streamsOpened).toBe(4)
    }
    expect((await cost({ idPrefix: "run-199" })).streamsOpened).toBe(1)
    expect((await cost({ root: "tree-7" })).namesListed).toBeLessThan(50)
    expect(await cost({ dueBy: HOUR })).toMatchObject({ opened: [], namesListed: 0 })
  })

  it("a look for running streams, or for those that ended long ago, opens no others", async () => {
    const { store, measure } = await openMetered(temporaryFolder())
    const fates = [{ status: "running" }, { status: "paused" }, { status: "completed", open: false }]
    await appendAll(
      store,
      times(60, (n) => creation(`run-${n}`, ["1"], { status: "running" }))
    )
    await appendAll(
      store,
      times(60, (n) => ({ ...addition(`run-${n}`, ["2"], fates[n % 3]), now: n }))
    )

    expect(await measure(() => listed(store, { status: ["running"] }))).toMatchObject({
      streamsOpened: 20,
      namesListed: 23
    })
    expect((await measure(() => listed(store, { open: false, updatedBefore: 9 }))).streamsOpened).toBe(3)
  })

  it("a burst of appends keeps few files open, and none afterwards", async () => {
    const { store, measure } = await openMetered(temporaryFolder())
    const used = await measure(() =>
      appendAll(
        store,
        times(300, (n) => creation(`run-${n}`, ["1"], { dueAt: HOUR }))
      )
    )
    expect(used.mostOpen).toBeLessThanOrEqual(160)
    expect(used.stillOpen).toBe(0)
  })

  it("streams that are created together share the syncs of their folders", async () => {
    const { store, measure } = await openMetered(temporaryFolder())
    const create = (label, count) => () =>
      appendAll(
        store,
        times(count, (n) => creation(`${label}-${n}`, ["1"], { dueAt: 0 }))
      )
    await create("first", 1)()
    expect((await measure(create("alone", 1))).syncs).toBe(5)
    expect((await measure(create("together", 100))).syncs).toBeLessThan(350)
  })
})
