import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import * as kit from "./support/kit.ts"
import { claimed, everything, failure, fileOf, listed, numbered, open, recordsOf, run } from "./support/kit.ts"
import { addition, creation } from "./support/requests.ts"

/** Stream `a` has three appends, of records 1-2, 3-4 and 5-6. Stream `b` is a bystander. */
const prepare = async (padding = 0) => {
  const directory = kit.temporaryFolder()
  const store = await open(directory)
  const path = fileOf(directory, "a")
  const ends: Array<number> = []
  for (const request of [
    creation("a", numbered(1, 2, padding), { dueAt: 0, createdAt: 1 }),
    addition("a", numbered(3, 4, padding)),
    addition("a", numbered(5, 6, padding), { status: "running" })
  ]) {
    await run(store.append(request))
    ends.push(readFileSync(path).length)
  }
  await run(store.append(creation("b", ["1"], { dueAt: 0 })))
  const whole = readFileSync(path)
  /** As after a restart: no process has seen the file since it changed. */
  const reopen = (content: Buffer | string) => {
    rmSync(path)
    writeFileSync(path, content)
    return open(directory)
  }
  return { directory, store, path, whole, ends, reopen }
}

const withByte = (content: Buffer, offset: number, byte: number) => Buffer.from(content).fill(byte, offset, offset + 1)

const warningsOf = async (effect) => {
  const warnings: Array<string> = []
  const logger = Logger.make(({ message }) => void warnings.push(String(message)))
  await run(Effect.provide(effect, Logger.replace(Logger.defaultLogger, logger)))
  return warnings
}

describe("a torn last append", () => {
  it("cut at any byte is lost whole, and the stream goes on from before it", async () => {
    const { whole, ends, reopen } = await prepare()
    for (let length = ends[1]; length < whole.length; length++) {
      const store = await reopen(whole.subarray(0, length))
      expect((await run(store.read("a", everything))).value, `${length} bytes`).toMatchObject({
        header: { version: 4, status: "pending" },
        records: numbered(1, 4)
      })
      expect(await run(store.append(addition("a", ["0"])))).toBe(5)
      expect(await recordsOf(store, "a")).toEqual([...numbered(1, 4), "0"])
    }
  })

  it("that was the first leaves no stream, and the id is free", async () => {
    const { whole, ends, reopen } = await prepare()
    for (const length of [0, 1, 30, whole.indexOf("\n") + 1, ends[0] - 1]) {
      const store = await reopen(whole.subarray(0, length))
      expect([await recordsOf(store, "a"), await listed(store)]).toEqual([undefined, ["b"]])
      await run(store.append(creation("a", ["0"])))
      expect(await recordsOf(store, "a")).toEqual(["0"])
    }
  })

  it.each([0, 20_000])("with a hole anywhere is lost whole (records padded by %i)", async (padding) => {
    const { whole, ends, reopen } = await prepare(padding)
    const step = Math.ceil((whole.length - ends[1]) / 60)
    for (let from = ends[1]; from < whole.length; from += step) {
      const store = await reopen(Buffer.from(whole).fill(0, from, Math.min(from + 64, whole.length)))
      expect(await recordsOf(store, "a"), `from byte ${from}`).toEqual(numbered(1, 4, padding))
    }
  })
})

describe("damage", () => {
  it("to any one byte is reported with the file and the position", async () => {
    const { path, whole, reopen } = await prepare()
    for (let offset = 0; offset < whole.length; offset++) {
      const store = await reopen(withByte(whole, offset, whole[offset] ^ 1))
      const lineStart = whole.subarray(0, offset).lastIndexOf("\n") + 1
      const position = whole.subarray(0, lineStart).toString().split('{"position"').length
      expect(await failure(store.read("a", everything)), `byte ${offset}`).toMatchObject({
        _tag: "StoreCorrupt",
        streamId: "a",
        position,
        message: expect.stringContaining(`File ${path} is damaged at position ${position} (byte ${lineStart})`)
      })
    }
  })

  it("that looks like a hole, before the last append, is not taken for a torn write", async () => {
    const { whole, ends, reopen } = await prepare()
    for (const [from, to] of [
      [ends[0] + 5, ends[0] + 10],
      [ends[1] - 20, ends[1] + 20],
      [0, ends[1] + 20]
    ]) {
      const store = await reopen(Buffer.from(whole).fill(0, from, to))
      expect((await failure(store.read("a", everything)))._tag, `bytes ${from} to ${to}`).toBe("StoreCorrupt")
    }
  })

  it("by a line deleted, repeated or moved is reported", async () => {
    const { whole, reopen } = await prepare()
    const lines = whole.toString().split("\n")
    for (const [edited, position] of [
      [lines.toSpliced(3, 1), 3],
      [lines.toSpliced(7, 1), 6],
      [lines.toSpliced(3, 0, lines[3]), 4],
      [lines.toSpliced(3, 2, lines[4], lines[3]), 3]
    ]) {
      const store = await reopen(edited.join("\n"))
      expect(await failure(store.read("a", everything))).toMatchObject({
        position,
        message: expect.stringContaining("a record is missing or out of order")
      })
    }
  })

  it("leaves other streams working, and the damaged one listed", async () => {
    const { whole, ends, reopen } = await prepare()
    const store = await reopen(withByte(whole, ends[0] + 5, 0x58))
    expect(await run(store.append(addition("b", ["2"])))).toBe(2)
    expect([await recordsOf(store, "b"), await listed(store)]).toEqual([
      ["1", "2"],
      ["a", "b"]
    ])
    expect((await run(store.read("a", { after: 0, limit: 2 }))).value.records).toEqual(numbered(1, 2))
    expect((await run(store.read("a", { after: 3, limit: 9 }))).value.records).toEqual(numbered(4, 6))
  })

  it("to the last commit is not written over, and claims pass it with one warning", async () => {
    const { path, whole, reopen } = await prepare()
    const damaged = withByte(whole, whole.length - 40, 0x58)
    const store = await reopen(damaged)
    expect((await failure(store.append(addition("a"))))._tag).toBe("StoreCorrupt")
    expect((await failure(store.append(creation("a"))))._tag).toBe("StoreCorrupt")
    const poll = store.claim({ now: 0, until: 1, routes: ["any"], limit: 1 })
    expect(await warningsOf(Effect.repeatN(poll, 2))).toEqual([expect.stringContaining(`File ${path} is damaged`)])
    expect([await claimed(store, 1), await listed(store)]).toEqual([["b"], ["a", "b"]])
    expect(readFileSync(path)).toEqual(damaged)
  })

  it("by converted line endings is named as such", async () => {
    const { path, whole, reopen } = await prepare()
    const store = await reopen(whole.toString().replaceAll("\n", "\r\n"))
    expect((await failure(store.read("a", everything))).message).toContain("line endings were changed to CRLF")
    expect(await warningsOf(store.list({ kind: "run", limit: 9 }))).toEqual([expect.stringContaining(path)])
  })

  it("by one stream's file copied over another's is reported", async () => {
    const { directory, path, store } = await prepare()
    copyFileSync(fileOf(directory, "b"), path)
    expect((await failure(store.read("a", everything))).message).toContain(`File ${path} holds stream "b"`)
  })
})
