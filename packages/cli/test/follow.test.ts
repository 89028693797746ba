import { describe, expect, it } from "vitest"
import { treeLines } from "../src/follow/TreeLines.ts"
import { plan, runsToCancel } from "../src/follow/TurnPlan.ts"
import { RunTree } from "../src/follow/RunTree.ts"
import { plain } from "../src/terminal/Style.ts"
import { duration } from "../src/terminal/Time.ts"

/** Events by run, parents first. Every run but `top` is its child. */
const treeOf = (runs: Record<string, ReadonlyArray<object>>) => {
  const tree = new RunTree("top")
  for (const [runId, events] of Object.entries(runs)) {
    const created = {
      _tag: "RunCreated",
      runId,
      workflow: runId,
      parent: runId === "top" ? undefined : { runId: "top" }
    }
    for (const [index, event] of [created, ...events].entries())
      tree.add(runId, { position: index + 1, at: 0, ...event })
  }
  return tree
}

const step = (_tag: string, stepId: string, rest = {}) => ({
  _tag,
  stepId,
  nodeId: stepId,
  nodeName: stepId,
  attempt: 1,
  ...rest
})
const ownedBy = (id: string) => ({ _tag: "TurnStarted", owner: { id } })
const paused = { _tag: "RunPaused" }
const gate = step("StepWaiting", "gate", { wait: { kind: "signal", signal: "go", dueAt: 900 } })
const timer = step("StepWaiting", "nap", { wait: { kind: "sleep", dueAt: 500 } })
const child = step("ChildStarted", "sub", { childRunId: "kid" })
const done = { _tag: "RunCompleted", output: null }

describe("a signal cancels", () => {
  it.each([
    ["our run, though a branch of it waits at a gate", { top: [ownedBy("mine"), gate] }, ["top"]],
    ["a run whose owner is dead", { top: [ownedBy("dead")] }, ["top"]],
    ["the top run, when we execute its child", { top: [child, paused], kid: [ownedBy("mine")] }, ["top"]],
    ["the top run, when its child waits out a timer", { top: [child, paused], kid: [timer, paused] }, ["top"]],
    [
      "our run, though another process has its child",
      { top: [ownedBy("mine"), child], kid: [ownedBy("alive")] },
      ["top"]
    ],
    ["nothing while another process has the child", { top: [child, paused], kid: [ownedBy("alive")] }, []],
    ["nothing while a child waits at a gate", { top: [child, timer, paused], kid: [gate, paused] }, []],
    ["nothing that has ended", { top: [done] }, []]
  ])("%s", (_name, runs, expected) => {
    expect(runsToCancel(treeOf(runs), ({ id }) => id).map(({ runId }) => runId)).toEqual(expected)
  })
})

describe("a command that stays with a run", () => {
  const planAt = (now: number, runs, attempts = {}) =>
    plan({
      tree: treeOf(runs),
      now,
      busy: new Set(),
      unrunnable: new Set(),
      lastResumes: new Map(Object.entries(attempts))
    })

  it("waits for a timer, and not for a signal's timeout", () => {
    expect(planAt(0, { top: [timer, paused] })).toEqual({ resume: [], wakeAt: 500, settled: false })
    expect(planAt(500, { top: [timer, paused] })).toMatchObject({ resume: ["top"], settled: false })
    expect(planAt(0, { top: [gate, paused] })).toMatchObject({ settled: true })
  })

  it("asks for another's run only now and then", () => {
    expect(planAt(10, { top: [ownedBy("alive")] }, { top: { position: 1, at: 0 } })).toEqual({
      resume: [],
      wakeAt: 1000,
      settled: false
    })
  })

  it("wakes a parent that was never told of its child's end, once", () => {
    const runs = { top: [child, paused], kid: [done] }
    expect(planAt(0, runs)).toMatchObject({ resume: ["kid"], settled: false })
    expect(planAt(0, runs, { kid: { position: 2, at: 0 } })).toMatchObject({ resume: [], settled: true })
  })
})

describe("the tree", () => {
  const draw = (runs, height: number) => treeLines(treeOf(runs), { now: 1500, height, paint: plain, live: false })

  it("puts steps and sub-runs under what started them", () => {
    const top = [ownedBy("mine"), step("StepStarted", "loop"), child, step("StepCompleted", "loop/1/lint", { at: 20 })]
    expect(
      draw({ top, kid: [timer, paused].with(0, { ...timer, wait: { kind: "sleep", dueAt: 61_500 } }) }, 20)
    ).toEqual([
      "  ● loop  1.5s",
      "    ✔ loop/1/lint  0ms",
      "  ◆ sub  1.5s  kid kid",
      "    ◆ nap  1.5s  wakes in 1m 0s",
      "● running  1.5s · 1 completed · 1 running · 2 waiting"
    ])
  })

  it("keeps what runs and what failed on a small screen", () => {
    const many = Array.from({ length: 1000 }, (_, index) => step("StepCompleted", `s${index}`))
    const failed = step("StepFailed", "bad", { error: { message: "no" } })
    expect(draw({ top: [ownedBy("mine"), step("StepStarted", "slow"), failed, ...many] }, 6)).toEqual([
      "  … 998 more steps",
      "  ● slow  1.5s",
      "  ✘ bad  0ms  no",
      "  ✔ s998  0ms",
      "  ✔ s999  0ms",
      "● running  1.5s · 1000 completed · 1 failed · 1 running"
    ])
  })

  it("words durations", () => {
    expect([-5, 999.6, 59_999, 3_599_999, 90_000_000].map(duration)).toEqual([
      "0ms",
      "1.0s",
      "59.9s",
      "59m 59s",
      "1d 1h"
    ])
  })
})
