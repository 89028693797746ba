import { execFile } from "node:child_process"
import { createHash } from "node:crypto"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { afterAll, expect, it } from "vitest"

const cwd = mkdtempSync(join(tmpdir(), "runfold demo "))
afterAll(() => rmSync(cwd, { recursive: true }))

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const demo = (folder) =>
  promisify(execFile)(
    process.execPath,
    [
      "--conditions=runfold-source",
      "--import",
      path("../node_modules/tsx/dist/loader.mjs"),
      path("../examples/index-files/demo.ts"),
      folder
    ],
    { cwd, env: { ...process.env, INIT_CWD: cwd } }
  )

it("indexes a folder across a SIGKILL, and redoes no finished step", async () => {
  mkdirSync(join(cwd, "files/é b"), { recursive: true })
  for (let n = 0; n < 120; n++) writeFileSync(join(cwd, "files/é b", `${n}.txt`), `file ${n}`)
  const { stdout } = await demo("files")
  const [, finished] = /Killed with SIGKILL\. The log holds (\d+) finished/.exec(stdout)
  expect(Number(finished)).toBeGreaterThan(50)
  expect(stdout).toContain(`read ${120 - Number(finished)} files. Finished steps done again: 0.`)
  expect(stdout).toMatch(/taking over[^]*SignalReceived[^]*RunCompleted/)
  const index = JSON.parse(readFileSync(join(cwd, ".runfold/index.json"), "utf8"))
  expect(index).toHaveLength(120)
  expect(index[0]).toEqual({ path: "é b/0.txt", bytes: 6, sha256: createHash("sha256").update("file 0").digest("hex") })
})

it("says so when the folder is missing", async () => {
  await expect(demo("nowhere")).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no such file.*nowhere/)
  })
})
