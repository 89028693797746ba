/** Two instances on one folder, with one of them held at the worst moment. */
import * as Effect from "effect/Effect"
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { SharedCalls } from "../src/disk/SharedCalls.ts"
import { kernelLock } from "../src/disk/Locks.ts"
import {
  build,
  claimed,
  fileOf,
  layerOn,
  listed,
  nodeFs,
  open,
  recordsOf,
  run,
  temporaryFolder
} from "./support/kit.ts"
import { addition, creation } from "./support/requests.ts"

const HOUR = 3_600_000
const removal = { streamId: "a", incarnation: "first", version: 1 }

/** An Effect that does this the first time it is run, and nothing after. */
const once = (meanwhile: () => Promise<unknown>) => Effect.runSync(Effect.once(Effect.promise(meanwhile)))

it("an append whose file is removed before it gets the lock goes to the file that replaced it", async () => {
  const directory = temporaryFolder()
  const other = await open(directory)
  await run(other.append(creation("a", ['"old"'])))
  const replace = once(() => run(Effect.zipRight(other.remove(removal), other.append(creation("a", ['"new"'])))))
  const tryLock = (file, mode) => Effect.zipRight(replace, kernelLock(file, mode))

  await run((await build(layerOn(nodeFs, { directory, tryLock }))).append(addition("a", ['"late"'])))
  expect(await recordsOf(other, "a")).toEqual(['"new"', '"late"'])
})

it("a sleeper that arrives as its hour's folder is being removed stays due", async () => {
  const directory = temporaryFolder()
  const other = await open(directory)
  await run(other.append(creation("a", ["1"], { dueAt: HOUR })))
  await run(other.remove(removal))
  const arrive = once(() => run(other.append(creation("b", ["1"], { dueAt: HOUR + 1 }))))
  const fs = { ...nodeFs, remove: (path, options) => Effect.zipRight(arrive, nodeFs.remove(path, options)) }

  expect(await claimed(await build(layerOn(fs, { directory })), HOUR)).toEqual([])
  expect(await claimed(other, HOUR + 1)).toEqual(["b"])
})

it("a leftover entry is not removed from under a stream that is being created with the same one", async () => {
  const directory = temporaryFolder()
  const other = await open(directory, { lockTimeout: 0 })
  const create = other.append(creation("a", ["1"], { dueAt: 0 }))
  await run(create)
  rmSync(fileOf(directory, "a"))
  const interfere = once(() => run(Effect.ignore(create)))
  const fs = { ...nodeFs, remove: (path, options) => Effect.zipRight(interfere, nodeFs.remove(path, options)) }

  expect(await claimed(await build(layerOn(fs, { directory })), 0)).toEqual([])
  expect([readdirSync(join(directory, "streams")), readdirSync(join(directory, "index/due"))]).toEqual([[], []])
  await run(create)
  expect(await claimed(other, 0)).toEqual(["a"])
})

it("leftover entries neither repeat a stream nor wake it early", async () => {
  const directory = temporaryFolder()
  const store = await open(directory)
  await run(store.append(creation("a", ["1"], { dueAt: 0, createdAt: 7 })))
  const entries = readdirSync(join(directory, "index"), { recursive: true }).filter((path) => path.includes(".a-"))
  await run(store.remove(removal))
  await run(store.append(creation("a", ["1"], { dueAt: 5 })))
  for (const path of entries) writeFileSync(join(directory, "index", path), "")
  const before = readFileSync(fileOf(directory, "a"))

  expect(entries).toHaveLength(3)
  for (const filter of [{}, { dueBy: 5 }, { status: ["pending"] }]) expect(await listed(store, filter)).toEqual(["a"])
  expect([await listed(store, { dueBy: 4 }), await claimed(store, 4)]).toEqual([[], []])
  expect(readFileSync(fileOf(directory, "a"))).toEqual(before)
  expect(readdirSync(join(directory, "index/due"))).toHaveLength(1)
})

it("a caller shares only a call that began after it asked, and gets that call's failure", async () => {
  const shared = new SharedCalls()
  const calls = []
  const call = Effect.async((resume) => void calls.push(resume))
  const ask = () => run(Effect.merge(shared.run("folder", call)))
  const answers = [ask(), ask(), ask()]
  calls[0](Effect.void)
  await vi.waitFor(() => expect(calls).toHaveLength(2))
  answers.push(ask())
  calls[1](Effect.fail("second"))
  await vi.waitFor(() => expect(calls).toHaveLength(3))
  calls[2](Effect.fail("third"))
  expect(await Promise.all(answers)).toEqual([undefined, "second", "second", "third"])
})
