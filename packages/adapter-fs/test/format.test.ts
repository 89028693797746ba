import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { crc32 } from "node:zlib"
import { describe, expect, it } from "vitest"
import { FsStore } from "../src/index.ts"
import { claimed, everything, failure, fileOf, listed, open, recordsOf, run, temporaryFolder } from "./support/kit.ts"
import { addition, creation } from "./support/requests.ts"

/** Those that are part of the format. */
const filesIn = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(directory, path)).isFile() && ![".gitignore", "index/reserve"].includes(path))
    .sort()
const contentsOf = (directory: string) =>
  filesIn(directory).map((path) => `--- ${path}\n${readFileSync(join(directory, path), "utf8")}`)
const openingError = (options) => failure(Effect.scoped(Layer.build(FsStore.layer(options))))

describe("what is on disk", () => {
  it("is format 1, byte for byte", async () => {
    const directory = temporaryFolder()
    const store = await open(directory)
    await run(store.append(creation("run/Order 42", ['{"_tag":"One"}', '{"_tag":"Two"}'], { dueAt: 5 })))
    await run(store.append(creation("run/sleeper", ['"é"'])))
    await run(store.append(addition("run/sleeper", [], { dueAt: 9_000_000, status: "completed", open: false })))
    await expect(contentsOf(directory).join("")).toMatchFileSnapshot("fixtures/format-1.txt")
  })

  it("is JSON Lines that any tool can read, while records come back with their text unchanged", async () => {
    const directory = temporaryFolder()
    const records = [
      JSON.stringify({ nul: "a\0b", lone: "\ud800 and \udfff", separator: "\u2028", emoji: "😀" }),
      '{ "spaced" : 1.50, "big": 12345678901234567890, "crc32":"00000000"}',
      '{"commit":{"version":9},"bytes":0,"format":1}',
      "null"
    ]
    await run((await open(directory)).append(creation("run/a", records)))

    const lines = readFileSync(fileOf(directory, "run/a"), "utf8").trimEnd().split("\n")
    expect(lines.slice(0, -1).map((line) => JSON.parse(line).record)).toEqual(records.map((text) => JSON.parse(text)))
    expect(JSON.parse(lines.at(-1)).commit).toMatchObject({ streamId: "run/a", version: 4 })
    expect(await recordsOf(await open(directory), "run/a")).toEqual(records)
  })

  it("keeps awkward ids apart, in portable names inside the store", async () => {
    const parent = temporaryFolder()
    const directory = join(parent, "store")
    const long = "x".repeat(1023)
    const ids = ["../x", "../../x", "/x", "a/b", "a_b", "a\\b", "A", "a", "CON", "%", ".", "..", "é", "e\u0301", "😀"]
    ids.push("", " ", "x".repeat(512), `${long}a`, `${long}b`)
    const store = await open(directory)
    for (const id of ids) await run(store.append(creation(id, [JSON.stringify(id)], { name: id, dueAt: 0 })))

    for (const id of ids) expect(await recordsOf(store, id)).toEqual([JSON.stringify(id)])
    expect((await listed(store)).sort()).toEqual(ids.toSorted())
    expect((await claimed(store, 0)).sort()).toEqual(ids.toSorted())
    expect(await listed(store, { idPrefix: "a/" })).toEqual(["a/b"])
    expect(readdirSync(parent)).toEqual(["store"])
    expect(readdirSync(join(directory, "streams"))).toHaveLength(ids.length)
    for (const path of filesIn(directory)) expect(path).toMatch(/^([a-z0-9]+\/)*[a-z0-9_.-]{1,143}$/)
  })

  it("holds nothing of a removed stream", async () => {
    const directory = temporaryFolder()
    const store = await open(directory)
    const empty = filesIn(directory)
    await run(store.append(creation("a", ["1"], { dueAt: 1 })))
    await run(store.remove({ streamId: "a", incarnation: "first", version: 1 }))
    expect(filesIn(directory)).toEqual(empty)
  })

  it("may include files that the store did not make", async () => {
    const directory = temporaryFolder()
    await run((await open(directory)).append(creation("a", ["1"], { dueAt: 1 })))
    cpSync(fileOf(directory, "a"), `${fileOf(directory, "a")}~`)
    rmSync(join(directory, "index/complete"))
    for (const folder of ["", "streams", "index/due", "index/status", "index/later", "index/all/0"]) {
      writeFileSync(join(directory, folder, ".DS_Store"), "junk")
    }
    const store = await open(directory)
    expect([await listed(store), await listed(store, { open: false })]).toEqual([["a"], []])
    expect(await claimed(store, 1)).toEqual(["a"])
  })
})

describe("opening", () => {
  it("with create: false refuses a missing store and makes nothing", async () => {
    const parent = temporaryFolder()
    for (const directory of [parent, join(parent, "missing")]) {
      expect(await openingError({ directory, create: false })).toMatchObject({
        _tag: "StoreUnavailable",
        message: `There is no store at ${directory}`
      })
    }
    expect(readdirSync(parent)).toEqual([])
  })

  it("with create: false reads an existing store and changes nothing", async () => {
    const directory = temporaryFolder()
    await run((await open(directory)).append(creation("a", ["1"], { dueAt: 1 })))
    appendFileSync(fileOf(directory, "a"), '{"position":2,"rec')
    const before = contentsOf(directory)
    const store = await open(directory, { create: false })
    expect([await recordsOf(store, "a"), await recordsOf(store, "b")]).toEqual([["1"], undefined])
    expect(await listed(store, { dueBy: 1 })).toEqual(["a"])
    expect(contentsOf(directory)).toEqual(before)
  })

  it("says what is wrong with the directory", async () => {
    const directory = join(temporaryFolder(), "runs.db")
    writeFileSync(directory, "")
    expect((await openingError({ directory })).message).toBe(`${directory} is not a folder, so it cannot hold a store`)
  })

  it("refuses bad options as invalid input, and makes nothing", async () => {
    const folder = temporaryFolder()
    for (const directory of ["", undefined]) {
      expect(await openingError({ directory })).toMatchObject({
        _tag: "InvalidInput",
        message: "FsStore needs a directory"
      })
    }
    expect(await openingError({ directory: folder, lockTimeout: "30s" })).toMatchObject({
      _tag: "InvalidInput",
      message: 'lockTimeout must be a duration, such as "30 seconds"'
    })
    expect(readdirSync(folder)).toEqual([])
  })

  it("rebuilds a deleted index, so a copy of the streams is a backup", async () => {
    const [directory, copy] = [temporaryFolder(), temporaryFolder()]
    const store = await open(directory)
    await run(store.append(creation("ended", ["1"], { createdAt: 3, open: false })))
    await run(store.append(creation("queued", ["1"], { createdAt: 2, dueAt: 1 })))
    await run(store.append(creation("asleep", ["1"], { createdAt: 1, dueAt: 9_000_000 })))
    cpSync(directory, copy, { recursive: true, filter: (path) => !path.endsWith("/index") })

    const restored = await open(copy, { create: false })
    expect(await listed(restored)).toEqual(["ended", "queued", "asleep"])
    expect(await claimed(restored, 9_000_000)).toEqual(["queued", "asleep"])
  })

  it("accepts a manifest that an editor has saved", async () => {
    const directory = temporaryFolder()
    await run((await open(directory)).append(creation("a")))
    writeFileSync(join(directory, "runfold-store.json"), '\ufeff{\r\n  "format": 1\r\n}')
    expect(await listed(await open(directory))).toEqual(["a"])
  })

  it.each(["", "{", '{"format":"1"}', '{"format":0}'])("refuses the manifest %j, untouched", async (text) => {
    const directory = temporaryFolder()
    writeFileSync(join(directory, "runfold-store.json"), text)
    const error = await openingError({ directory })
    expect(error).toMatchObject({ _tag: "StoreCorrupt", message: expect.stringContaining("runfold-store.json") })
    expect(readdirSync(directory)).toEqual(["runfold-store.json"])
  })
})

describe("newer data", () => {
  it("in a store is refused, untouched", async () => {
    const directory = temporaryFolder()
    writeFileSync(join(directory, "runfold-store.json"), '{"format":2,"more":true}')
    expect(await openingError({ directory })).toMatchObject({ _tag: "UnsupportedFormat", found: 2, supported: 1 })
    expect(contentsOf(directory)).toEqual(['--- runfold-store.json\n{"format":2,"more":true}'])
    expect(existsSync(join(directory, "streams"))).toBe(false)
  })

  it("in a file is refused, untouched, by a process that already has the store open", async () => {
    const directory = temporaryFolder()
    const store = await open(directory)
    await run(store.append(creation("a", ["1"], { dueAt: 0 })))
    await run(store.append(creation("b", ["1"], { dueAt: 0 })))
    const body = '{"novelty":true,"format":2'
    appendFileSync(fileOf(directory, "a"), `${body},"crc32":"${crc32(body).toString(16).padStart(8, "0")}"}\n`)
    const before = readFileSync(fileOf(directory, "a"))

    const calls = [
      store.read("a", everything),
      store.append(addition("a")),
      store.append(creation("a")),
      store.remove({ streamId: "a", incarnation: "first", version: 1 })
    ]
    for (const call of calls) expect(await failure(call)).toMatchObject({ _tag: "UnsupportedFormat", found: 2 })
    expect(await claimed(store, 0)).toEqual(["b"])
    expect(readFileSync(fileOf(directory, "a"))).toEqual(before)
    expect(Option.isSome(await run(store.read("b", everything)))).toBe(true)
  })
})
