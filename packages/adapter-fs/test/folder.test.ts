import { execFileSync } from "node:child_process"
import { chmodSync, cpSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { everything, failure, fileOf, listed, open, run, temporaryFolder } from "./support/kit.ts"
import { addition, creation } from "./support/requests.ts"

const HOUR = 3_600_000

it.each([
  ["deleted", "deleted", (directory) => rmSync(directory, { recursive: true })],
  ["deleted and made anew", "replaced", (directory) => (rmSync(directory, { recursive: true }), open(directory))],
  [
    "replaced by a copy",
    "replaced",
    (directory) => {
      renameSync(directory, `${directory}.old`)
      cpSync(`${directory}.old`, directory, { recursive: true })
    }
  ]
])("answers nothing but StoreUnavailable once its folder is %s", async (_, reason, harm) => {
  const directory = join(temporaryFolder(), "store")
  const store = await open(directory)
  await run(store.append(creation("a")))
  await Promise.resolve(harm(directory))
  for (const operation of [
    store.append(creation("b")),
    store.append(addition("a")),
    store.read("a", everything),
    store.list({ kind: "run", limit: 1 }),
    store.claim({ now: 1, until: 2, routes: ["any"], limit: 1 }),
    store.remove({ streamId: "a", incarnation: "first", version: 1 })
  ]) {
    expect(await failure(operation)).toMatchObject({
      _tag: "StoreUnavailable",
      message: expect.stringContaining(`it was ${reason}`)
    })
  }
})

it("makes its files and folders private to their owner", async () => {
  const parent = temporaryFolder()
  const store = await open(join(parent, "new/store"))
  await run(store.append(creation("a", ["1"], { dueAt: HOUR })))
  const paths = readdirSync(parent, { recursive: true, encoding: "utf8" })
  expect(paths.length).toBeGreaterThan(20)
  expect(paths.filter((path) => statSync(join(parent, path)).mode & 0o077)).toEqual([])
})

it("keeps a store shared that its group may write to", async () => {
  const umask = process.umask(0o002)
  onTestFinished(() => void process.umask(umask))
  const directory = temporaryFolder()
  await open(directory)
  chmodSync(join(directory, "streams"), 0o770)
  await run((await open(directory)).append(creation("a")))
  expect(statSync(fileOf(directory, "a")).mode & 0o777).toBe(0o660)
})

it("has git ignore its files and no others", async () => {
  const project = temporaryFolder()
  const git = (...args) => execFileSync("git", args, { cwd: project, encoding: "utf8", stdio: "pipe" })
  git("init")
  const store = await open(join(project, ".runfold"))
  await run(store.append(creation("a")))
  writeFileSync(join(project, ".runfold/config.yaml"), "")
  git("add", "-A")
  expect(git("ls-files")).toBe(".runfold/config.yaml\n")
  git("clean", "-fdq")
  expect(await listed(store)).toEqual(["a"])
})
