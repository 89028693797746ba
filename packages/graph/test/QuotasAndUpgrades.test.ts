/** What a graph gets from the engine for runs that share a store, or outlive their file: quotas and upgrades. */
import { RunControl, RunQuery, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Graph } from "../src/index.ts"
import { folder } from "./Folder.ts"
import { noted, project, run, until } from "./Harness.ts"

describe("a quota", () => {
  const quota = { name: "llm", key: "$INPUTS.tenant", concurrency: 1 }

  /** An agent that holds each run's first prompt until it is let go. */
  const holding = () => {
    const latch = Effect.unsafeMakeLatch()
    return { agent: () => latch.whenOpen(Effect.succeed("DONE")), letGo: () => latch.unsafeOpen() }
  }

  it.each([
    ["a prompt", { prompt: "Go" }],
    ["a loop's iteration", { loop: { prompt: "Go", until: "DONE", max_iterations: 2 } }],
    ["a sub-run", { workflow: "child" }],
    ["a fan-out's child", { workflow: "child", fan_out: { items: "[1]" } }]
  ])("holds back %s of another run with the same key", async (_name, node) => {
    const { agent, letGo } = holding()
    const files = { "main.yaml": [{ id: "a", quota, ...node }], "child.yaml": [{ id: "a", prompt: "Go" }] }
    const { call, load, start, resume, requests, view } = project(files, { agent })
    await call(Graph.deploy(await load()))
    const submit = (tenant) =>
      call(Effect.flatMap(WorkflowEngine, (each) => each.submit("main", { inputs: { tenant } })))
    const others = [submit("acme"), submit("zenith")]
    await until(() => requests.length === 2)
    expect([(await start({ inputs: { tenant: "acme" } })).status, requests.length]).toEqual(["paused", 2])
    const { quotas } = await call(Effect.flatMap(RunQuery, (query) => query.quotas()))
    expect(quotas.map(({ key }) => key).sort()).toEqual(["acme", "zenith"])
    letGo()
    await Promise.all(others)
    await until(async () => (await view()).status === "completed" || (await resume()).status === "completed")
    expect(requests).toHaveLength(3)
  })

  it("paces bash nodes, keeps what runs in the background, and is no resume beside an open gate", async () => {
    const paced = { quota: [{ name: "api", rate: { max: 1, per_ms: 60_000 } }] }
    const { start, advance, lines, view } = project(
      [
        noted("a", { ...paced, always_run: true, bash: "sleep 600 >/dev/null 2>&1 & echo $!" }),
        noted("b", { ...paced, depends_on: ["a"], bash: "ps -o state= -p $a.output | grep -qv Z" }),
        { id: "gate", approval: { message: "Go?" } }
      ],
      { virtualTime: true, worker: true }
    )
    expect([(await start()).pending.map(({ kind }) => kind).sort(), lines("ran")]).toEqual([["quota", "signal"], ["a"]])
    await advance(61_000)
    await until(async () => /completed|failed/.test((await view()).states.b))
    expect([(await view()).states.b, lines("ran")]).toEqual(["completed", ["a", "b"]])
  })

  it("fails its node if its key is empty", async () => {
    expect((await run([{ id: "a", bash: ":", quota }], { inputs: { tenant: "" } })).errors.a).toContain("its key")
  })

  it.each([
    [{ name: "llm" }, "needs `concurrency`, `rate` or both"],
    [[quota, { name: "llm", concurrency: 0 }], '"concurrency" must be a whole number from 1'],
    [{ ...quota, key: "$ghost.output" }, "refers to no node"],
    ["llm", '"quota" must be a mapping']
  ])("%j is a load error", async (given, message) => {
    const { problems } = folder({ "main.yaml": [{ id: "a", bash: ":", quota: given }] })
    expect(await problems()).toEqual([expect.stringContaining(message)])
  })
})

describe("an upgrade to a changed file", () => {
  const [a, b] = [noted("a"), { id: "b", prompt: "Plan", depends_on: ["a"] }]
  const gate = { id: "gate", approval: { message: "Go?" }, depends_on: ["b"] }
  const last = noted("last", { depends_on: ["gate"] })

  const upgraded = async (before, after) => {
    const made = project(before, {
      agent: ({ prompt, history }) => [...history.map((each) => each.prompt), prompt].join()
    })
    await made.start()
    for (const [name, content] of Object.entries(after)) made.write(name, content)
    const loaded = await made.load()
    await made.call(Graph.deploy(loaded))
    const { version } = loaded.definition
    const { refused } = await made.call(Effect.flatMap(RunControl, (each) => each.upgrade("run", { version })))
    return { ...made, refusal: refused[0]?.reason }
  }

  it("runs the new nodes with the new defaults, and keeps what was done and said", async () => {
    const nodes = [
      noted("a", { bash: "echo other" }),
      { ...b, prompt: "Plan anew" },
      gate,
      { id: "build", prompt: "Build $a.output $INPUTS.mode", depends_on: ["gate"] }
    ]
    const workflow = { worktree: { enabled: true }, inputs: { mode: { default: "fast" } }, nodes }
    const { refusal, answer, lines } = await upgraded([a, b, gate, last], { "main.yaml": workflow })
    expect([refusal, (await answer("approve")).output, lines("ran")]).toEqual([undefined, "Plan,Build a fast", ["a"]])
  })

  it.each([
    ["renames a completed node", [noted("z"), { ...b, depends_on: ["z"] }, gate, last], "diverges"],
    [
      "puts a node before the open gate",
      [a, b, noted("z", { depends_on: ["b"] }), { ...gate, depends_on: ["z"] }],
      "diverges"
    ],
    ["changes a completed node's dependencies", [a, { ...b, depends_on: [] }, gate, last], "repeats"],
    ["needs a new input", { inputs: { mode: { required: true } }, nodes: [a, b, gate, last] }, "input"]
  ])("is refused if it %s, and the run ends on its own", async (_name, workflow, reason) => {
    const { refusal, answer, lines } = await upgraded([a, b, gate, last], { "main.yaml": workflow })
    expect([refusal, (await answer("approve")).status, lines("ran")]).toEqual([reason, "completed", ["a", "last"]])
  })

  it("leaves a sub-run on its version, and its gate guarding what is upstream", async () => {
    const child = (text) => [
      { id: "gate", approval: { message: "Go?" } },
      { id: "say", bash: `echo ${text}`, depends_on: ["gate"] }
    ]
    const main = [
      noted("a", { always_run: true }),
      { id: "sub", workflow: "child", depends_on: ["a"] },
      { id: "own", approval: { message: "And?" } }
    ]
    const { refusal, answer, lines } = await upgraded(
      { "main.yaml": main, "child.yaml": child("old") },
      { "child.yaml": child("new") }
    )
    await answer("approve", "", "own")
    expect([refusal, (await answer("approve")).output, lines("ran")]).toEqual([undefined, "old", ["a"]])
  })
})
