import { exec } from "node:child_process"
import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"

const root = new URL("../../../", import.meta.url)

it("pnpm mutants catches every broken store and engine, and has a mutant for every rule", async () => {
  const { scripts } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"))
  const { error, stdout } = await new Promise((resolve) => {
    exec(scripts.mutants, { cwd: fileURLToPath(root) }, (error, stdout) => resolve({ error, stdout }))
  })
  expect(stdout.split("\n").filter((line) => /SURVIVED|NO MUTANT/.test(line))).toEqual([])
  expect(error).toBeNull()
  const caught = Array.from(stdout.matchAll(/^(\w+) contract: (\d+) of \2 mutants caught/gm), ([, port, count]) => [
    port,
    count >= 12
  ])
  expect(caught).toEqual([
    ["EventStore", true],
    ["WorkflowEngine", true]
  ])
}, 600_000)
