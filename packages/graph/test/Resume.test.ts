import { describe, expect, it } from "vitest"
import { noted, project } from "./Harness.ts"

const gate = (id, more = {}, approval = {}) => ({ id, approval: { message: "Go?", ...approval }, ...more })
const flaky = (id, more = {}) => noted(id, { bash: "[ -e fixed ]", ...more })
/** Its output differs each time. */
const stamp = noted("stamp", { bash: "grep -c stamp ran", always_run: true })

describe("the resume of a paused run", () => {
  it("runs failed nodes again, under the same key, and what was skipped behind them", async () => {
    const { start, resume, answer, write, lines } = project([
      { id: "test", bash: "echo $STEP_IDEMPOTENCY_KEY >> keys; [ -e fixed ]" },
      noted("after", { depends_on: ["test"] }),
      gate("ok")
    ])
    await start()
    expect(await resume()).toMatchObject({ status: "paused", states: { test: "failed", after: "skipped" } })
    write("fixed")
    expect(await answer("approve")).toMatchObject({ status: "completed", states: { after: "completed" } })
    expect([lines("keys").length, new Set(lines("keys")).size]).toEqual([3, 1])
  })

  it("goes on with failed loops and children where they were, and not with a cancelled child", async () => {
    const replies = ["1", "2", "DONE"]
    const { start, answer, write, lines, requests } = project(
      {
        "main.yaml": [
          { id: "loop", loop: { prompt: "[$LOOP_PREV_OUTPUT]", until: "DONE", max_iterations: 2 } },
          { id: "sub", workflow: "child" },
          { id: "stopped", workflow: "quits" },
          gate("ok")
        ],
        "child.yaml": [noted("first"), flaky("second", { depends_on: ["first"] })],
        "quits.yaml": [{ id: "a", cancel: "No" }]
      },
      { agent: () => replies.shift() }
    )
    const { children } = await start()
    write("fixed")
    expect(await answer("approve")).toMatchObject({
      children,
      states: { loop: "completed", sub: "completed", stopped: "failed" }
    })
    expect([lines("ran"), requests.map(({ prompt }) => prompt)]).toEqual([
      ["first", "second", "second"],
      ["[]", "[1]", "[1]"]
    ])
  })

  it("runs nothing again for a rejection that cancels, and does not lose it", async () => {
    const { start, answer, lines } = project([
      stamp,
      gate("ok", { depends_on: ["stamp"], when: "$stamp.output == 1" }),
      noted("ship", { depends_on: ["stamp", "ok"], trigger_rule: "none_failed_min_one_success" })
    ])
    await start()
    expect([(await answer("reject")).status, lines("ran")]).toEqual(["cancelled", ["stamp"]])
  })

  it("is a resume after a rejection that does not cancel", async () => {
    const decisions = [{ id: "approve" }, { id: "reject" }]
    const { start, answer, lines } = project([stamp, gate("ok", {}, { decisions })])
    await start()
    expect([(await answer("reject")).status, lines("ran")]).toEqual(["completed", ["stamp", "stamp"]])
  })

  it("asks a later gate again after an earlier one has been", async () => {
    const { start, resume, answer, gates } = project([
      stamp,
      gate("first", { depends_on: ["stamp"] }),
      gate("second", { depends_on: ["first"] })
    ])
    await start()
    await answer("approve")
    const [old] = await gates()
    await resume()
    expect(await gates()).toMatchObject([{ nodeId: "first" }])
    await answer("approve")
    expect(await gates()).toMatchObject([{ nodeId: "second", key: expect.not.stringContaining(old.key) }])
    expect((await answer("approve")).status).toBe("completed")
  })

  it("is not what the end of a retry's delay is, though a gate is open", async () => {
    const retry = { max_attempts: 1, delay_ms: 1000, on_error: "all" }
    const { start, resume, advance, lines, write } = project(
      [stamp, noted("bad", { bash: "false" }), flaky("again", { retry }), gate("ok")],
      { virtualTime: true }
    )
    await start()
    write("fixed")
    await advance(1000)
    expect((await resume()).states.again).toBe("completed")
    expect(lines("ran").sort()).toEqual(["again", "again", "bad", "stamp"])
  })

  it("is not what the end of a child's delay is", async () => {
    const retry = { max_attempts: 1, delay_ms: 1000, on_error: "all" }
    const { start, resume, advance, lines, write } = project(
      {
        "main.yaml": [
          stamp,
          noted("deploy", { depends_on: ["stamp"] }),
          { id: "sub", workflow: "child", depends_on: ["deploy"] }
        ],
        "child.yaml": [flaky("verify", { retry })]
      },
      { virtualTime: true }
    )
    await start()
    write("fixed")
    await advance(1000)
    expect([(await resume()).status, lines("ran")]).toEqual(["completed", ["stamp", "deploy", "verify", "verify"]])
  })

  it("follows an answer to a descendant's gate", async () => {
    const { start, answer, lines, write } = project({
      "main.yaml": [stamp, flaky("test"), { id: "sub", workflow: "child" }],
      "child.yaml": [{ id: "sub", workflow: "asks" }],
      "asks.yaml": [{ id: "g", loop_group: { nodes: [gate("ok")], until_bash: ":", max_iterations: 1 } }]
    })
    await start()
    write("fixed")
    expect([(await answer("approve")).status, lines("ran").sort()]).toEqual([
      "completed",
      ["stamp", "stamp", "test", "test"]
    ])
  })
})

describe("a cancelled child", () => {
  it("fails its node again, though a dependency has changed", async () => {
    const { start, resume } = project({
      "main.yaml": [stamp, { id: "sub", workflow: "quits", depends_on: ["stamp"] }],
      "quits.yaml": [{ id: "a", cancel: "No" }]
    })
    const { children } = await start()
    expect(await resume()).toMatchObject({ status: "failed", children, outputs: { stamp: "2" } })
  })
})

describe("a loop group that resumes", () => {
  const count = noted("count", { bash: "n=$LOOP_PREV.count.output; echo $((n + 1))" })
  const check = { id: "check", bash: "[ $count.output = 1 -o -e fixed ]" }
  const group = (...nodes) => ({
    id: "g",
    loop_group: { nodes, max_iterations: 3, until_bash: "[ $count.output = 2 ]" }
  })

  it("runs the `always_run` nodes of the iteration that it reached", async () => {
    const { start, resume, write, lines } = project([group({ ...count, always_run: true }, check)])
    await start()
    write("fixed")
    expect([(await resume()).status, lines("ran").length]).toEqual(["completed", 3])
  })

  it("leaves the iterations before as they were", async () => {
    const late = { id: "late", bash: "echo $count.output >> late", when: "$stamp.output == 2" }
    const { start, resume, write, lines } = project([stamp, group(count, check, late)])
    await start()
    write("fixed")
    expect([(await resume()).status, lines("late")]).toEqual(["completed", ["2"]])
  })
})
