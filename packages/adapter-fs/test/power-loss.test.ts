/** What SIGKILL cannot test: the store on a disk that drops, tears and reorders whatever was not synced. */
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { Auditor, firstProcess, nextProcess, persistentProcess } from "./power/trial.ts"

const auditor = new Auditor()

/** Each place in the source that syncs, as `file:line`. `Disk.ts` only defines `syncFolder`. */
const source = join(import.meta.dirname, "../src")
const syncLines = readdirSync(source, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts") && file !== "disk/Disk.ts")
  .flatMap((file) =>
    readFileSync(join(source, file), "utf8")
      .split("\n")
      .flatMap((text, index) => (/(?<!Effect)\.sync\b|syncFolder\(/.test(text) ? [`${file}:${index + 1}`] : []))
  )

/** The line that is asking for a sync, and what kind of file or folder it is for. */
const askingSync = (path: string): string => {
  const frames = [...new Error().stack!.matchAll(/adapter-fs\/src\/(\S+?:\d+)/g)].map((match) => match[1])
  const kind = path.replace(/[^/]+\.(jsonl|tmp)$/, "*.$1").replace(/\/(all|status|later)\/\w+$/, "/$1/*")
  return `${frames.find((frame) => !/^disk\/(Disk|Modes)\.ts/.test(frame))} ${kind}`
}

describe("after a power cut, each acknowledged append is there, listed and due", { timeout: 600_000 }, () => {
  it("with the cut after any operation", async () => {
    expect(await auditor.firstLoss(await firstProcess({}))).toBeUndefined()
  })

  it("with a kill after any operation, and the cut after any operation of the next process", async () => {
    for (const killed of await firstProcess({})) {
      expect(await auditor.firstLoss(await nextProcess(killed, {}))).toBeUndefined()
    }
  })

  it("with any one operation failing, and the cut while the caller recovers", async () => {
    let operations = 0
    await persistentProcess({ fails: () => (operations++, false) })
    for (let failing = 1; failing <= operations; failing++) {
      let count = 0
      const moments = await persistentProcess({ fails: () => ++count === failing })
      // Up to the second acknowledgement: the call that failed, and one that builds on it.
      const rest = moments.slice(failing - 1)
      const last = rest.filter(({ story }) => story.endsWith("(an acknowledgement)"))[1]
      const recovery = last ? rest.slice(0, rest.indexOf(last) + 1) : rest
      expect(await auditor.firstLoss(recovery), `operation ${failing} failed`).toBeUndefined()
    }
  })
})

describe("every sync is needed", async () => {
  // Some syncs are only for what a killed writer leaves behind.
  const midWrite = (moments) => moments.filter(({ story }) => story.includes("(write "))
  const syncs = new Set<string>()
  const listening = { skipsSync: (path: string) => (syncs.add(askingSync(path)), false) }
  for (const killed of midWrite(await firstProcess(listening))) await nextProcess(killed, listening)

  it("the trials reach each sync in the source", () => {
    expect(new Set([...syncs].map((sync) => sync.split(" ")[0]))).toEqual(new Set(syncLines))
  })

  it.each([...syncs])("without %s, a power cut loses something", async (removed) => {
    const hooks = { skipsSync: (path: string) => askingSync(path) === removed }
    const tainted = (moments) => moments.filter((moment) => moment.tainted)
    const moments = await firstProcess(hooks)
    let loss = await auditor.firstLoss(tainted(moments))
    for (const killed of midWrite(moments)) loss ??= await auditor.firstLoss(tainted(await nextProcess(killed, hooks)))
    expect(loss).toMatch(/^A power cut after/)
  })
})
