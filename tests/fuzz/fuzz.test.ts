import { afterAll, expect, it } from "vitest"
import { closeEngines, withChecksum } from "./Stored.ts"
import { verdictOf } from "./Target.ts"
import { targets } from "./Targets.ts"

afterAll(closeEngines)

const SEEDS = {
  values: 300,
  records: 200,
  exports: 30,
  cursors: 200,
  conditions: 200,
  quoting: 100,
  outputs: 200,
  files: 50
}

it.each(Object.keys(targets))("gives a value or a tagged error for each of the first inputs of %s", async (name) => {
  const verdicts = []
  for (let seed = 0; seed < SEEDS[name]; seed++) verdicts.push({ seed, ...(await verdictOf(targets[name], seed)) })
  const failures = verdicts.filter(({ failure }) => failure)
  expect(failures.map(({ seed, failure }) => `pnpm fuzz ${name} --seed ${seed}\n${failure}`)).toEqual([])
  // Inputs that were all refused, or all taken, would try little.
  expect(new Set(verdicts.map(({ isAccepted }) => isAccepted)).size).toBe(2)
})

const nested = (open, close = "") => `${open.repeat(3000)}1${close.repeat(3000)}`
const record = (event) => JSON.stringify({ at: 1, v: 1, ...event })
const RUN = { runId: "r", workflow: "w", version: "1", runner: "effect", input: null, seed: "s", nonce: "n" }
const created = (more = {}) => record({ _tag: "RunCreated", ...RUN, ...more })
const STEP = { _tag: "StepWaiting", kind: "sleep", nodeId: "a", nodeName: "a", attempt: 1 }
const waiting = (more) => record({ ...STEP, stepId: "a", wait: { kind: "sleep", dueAt: 1 }, ...more })
const exported = (...records) =>
  withChecksum(['{"format":"runfold-export","version":1}', `{"run":"r","events":${records.length}}`, ...records])
const FEED = { _tag: "Chunks", feed: "f", stepId: "a", generation: 1, logPosition: 1, offset: 0 }
const withFeed = (chunks) =>
  withChecksum([...exported(created()).trim().split("\n").slice(0, -1), record({ ...FEED, chunks })])

it.each([
  ["records", "a malformed value", false, created({ input: [{ $: "Map", v: 1 }] })],
  ["exports", "a time that is no date", false, exported(created({ at: 9e15 }))],
  ["records", "a deep list for a number", false, created({ rules: JSON.parse(nested("[", "]")) })],
  ["exports", "a malformed chunk", false, withFeed([{ $: "Set" }])],
  ["exports", "a sound chunk", true, withFeed([{ $: "Set", v: [] }])],
  ["exports", "a run that is sound", true, exported(created(), waiting({}))],
  ["exports", "a step that is its own parent", true, exported(created(), waiting({ parent: "a" }))],
  ["exports", "a name with NUL", false, exported(created({ workflow: "a\0" }))],
  ["exports", "a time with a fraction", false, exported(created({ at: 1.5 }))],
  [
    "conditions",
    "an output that is too deep to print",
    false,
    `$a.v == 1\n${JSON.stringify(`{"v":${nested('{"a":', "}")}}`)}`
  ],
  ["quoting", "arithmetic that is too deep", false, `echo $a.output $((${"1+".repeat(20_000)}1))`],
  ["quoting", "a million backslashes", true, `echo ${"\\".repeat(1_000_000)} $a.output`],
  ["quoting", "text that looks like its own marks", true, "echo $a.output \uFDD01\uFDD1"]
])("%s: is %s accepted? %j", async (name, _what, isAccepted, input) => {
  expect(await targets[name].check(input)).toBe(isAccepted)
})
