import { createHash } from "node:crypto"
import { appendFileSync, existsSync, statSync } from "node:fs"
import { expect, it } from "vitest"
import { graph, project } from "./support/project.ts"

const HEAP_MB = 96

/** An export whose one run has this many more completed steps, of 1 MB each, after its first turn began. */
const writeLarge = (file, small, steps) => {
  const hash = createHash("sha256")
  const write = (line) => {
    hash.update(`${line}\n`)
    appendFileSync(file, `${line}\n`)
  }
  for (const line of small.trimEnd().split("\n").slice(0, -1)) {
    const parsed = JSON.parse(line)
    write(parsed.run ? JSON.stringify({ ...parsed, events: parsed.events + steps }) : line)
    for (let n = 0; parsed._tag === "StepCompleted" && n < steps; n++)
      write(JSON.stringify({ ...parsed, stepId: `more-${n}`, output: "x".repeat(1024 * 1024) }))
  }
  write(JSON.stringify({ sha256: hash.copy().digest("hex") }))
}

const finished = async () => {
  const here = project({ "a.yaml": graph("a", [{ id: "a", bash: "true" }]) })
  await here.runfold("run", "a.yaml", "--id", "r")
  return here
}

it("imports and exports a run that is larger than the heap", { timeout: 120_000 }, async () => {
  const here = await finished()
  writeLarge(here.path("in.jsonl"), (await here.runfold("export", "r")).stdout, 1.25 * HEAP_MB)
  const moved = await here.shell(`export NODE_OPTIONS=--max-old-space-size=${HEAP_MB}
    cat in.jsonl | runfold import - --store sqlite:big.db &&
    runfold export r --store sqlite:big.db --output out.jsonl &&
    diff <(grep -F '"_tag"' in.jsonl | cksum) <(grep -F '"_tag"' out.jsonl | grep -vF RunImported | cksum)`)
  expect(moved).toMatchObject({ code: 0, stdout: expect.stringContaining("Imported 1 run") })
})

it("writes an export that only its owner can read", async () => {
  const here = await finished()
  await here.shell("umask 022; runfold export r --output run.jsonl")
  expect(statSync(here.path("run.jsonl")).mode & 0o777).toBe(0o600)
})

it.runIf(existsSync("/dev/full"))(
  "fails an export to a full disk, and not one whose reader has had enough",
  async () => {
    const here = await finished()
    expect(await here.shell("runfold export r > /dev/full")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no space left")
    })
    expect(await here.shell("set -o pipefail; runfold export r | true")).toMatchObject({ code: 0, stderr: "" })
  }
)
