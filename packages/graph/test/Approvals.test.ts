/** What a person approved is what the run goes on with. */
import { describe, expect, it } from "vitest"
import { Gates } from "../src/index.ts"
import { noted, project, until } from "./Harness.ts"

/** Its output differs each time. */
const build = noted("build", { bash: "grep -c build ran", always_run: true })
const test = noted("test", { depends_on: ["build"] })
const gate = (more = {}) => ({ id: "ok", approval: { message: "Ship build $build.output?" }, ...more })
const ship = (after) => ({ id: "ship", depends_on: [after], bash: "echo $build.output >> shipped" })
const verify = { id: "verify", depends_on: ["ship"], bash: "[ -e fixed ]" }
const group = (nodes, more = {}) => ({ id: "g", loop_group: { nodes, max_iterations: 2, until_bash: ":", ...more } })
const asks = [
  { id: "ok", approval: { message: "Ship build $n.output?" } },
  { id: "n", bash: "echo $INPUTS.n" }
]

const shapes = {
  "right after it": [build, gate({ depends_on: ["build"] }), ship("ok")],
  "further down": [build, test, gate({ depends_on: ["test"] }), ship("ok")],
  "that only reads it": [build, gate(), ship("ok")],
  "inside a later group": [build, test, { ...group([gate()]), depends_on: ["test"] }, ship("g")],
  "of a later loop": [
    build,
    group([{ id: "x", bash: ":" }], { interactive: true, gate_message: "Ship build $build.output?" }),
    ship("g")
  ],
  "in the same iteration": [group([build, test, gate({ depends_on: ["test"] }), ship("ok")])]
}
const subRun = [build, test, { id: "sub", depends_on: ["test"], workflow: "asks", with: { n: "$build.output" } }]
const inSubRun = [...subRun, ship("sub")]

const shipping = (nodes) => {
  const here = project({ "main.yaml": nodes, "asks.yaml": asks, "plain.yaml": [noted("plain")] })
  return { ...here, questions: async () => (await here.gates()).map(({ message }) => message) }
}

describe("an answer runs nothing upstream of its gate again", () => {
  it.each(Object.entries({ ...shapes, "in a sub-run": inSubRun }))("with a gate %s", async (_, nodes) => {
    const { start, answer, questions, lines } = shipping(nodes)
    await start()
    expect(await questions()).toEqual(["Ship build 1?"])
    expect([(await answer("approve")).status, lines("shipped")]).toEqual(["completed", ["1"]])
  })

  it("nor a node whose failure the gate asked about", async () => {
    const { start, answer, lines } = shipping([
      noted("test", { bash: "false" }),
      gate({ approval: { message: "Ship anyway?" }, depends_on: ["test"], trigger_rule: "all_done" }),
      noted("ship", { depends_on: ["ok"] })
    ])
    await start()
    await answer("approve")
    expect(lines("ran")).toEqual(["test", "ship"])
  })

  it("nor upstream of another gate, while it does run the other `always_run` nodes", async () => {
    const other = { id: "other", approval: { message: "And this?" } }
    const { start, answer, lines } = shipping([build, gate(), ship("ok"), other, noted("poll", { always_run: true })])
    await start()
    await answer("approve", "", "ok")
    expect([(await answer("approve")).status, lines("shipped")]).toEqual(["completed", ["1"]])
    expect(lines("ran").sort()).toEqual(["build", "poll", "poll", "poll"])
  })

  it("nor when the turn that took the answer was cut off", async () => {
    const slow = { ...ship("ok"), bash: "touch began; [ -e go ] || sleep 100; echo $build.output >> shipped" }
    const other = { id: "other", approval: { message: "And this?" } }
    const { start, resume, call, has, write, lines } = shipping([build, gate(), slow, other])
    await start()
    await call(Gates.answer(await call(Gates.find("run", "ok")), { decision: "approve" }))
    const stop = new AbortController()
    const turn = resume("run", stop.signal).catch(() => {})
    await until(() => has("began"))
    stop.abort()
    await turn
    write("go")
    await resume()
    expect([lines("ran"), lines("shipped")]).toEqual([["build"], ["1"]])
  })

  it("nor does a resume while a sub-run asks", async () => {
    const { start, resume, answer, lines } = shipping(inSubRun)
    await start()
    await resume()
    expect([(await answer("approve")).status, lines("shipped")]).toEqual(["completed", ["1"]])
  })
})

describe("a resume that changes an output upstream of a gate asks again", () => {
  it.each(Object.entries(shapes))("with an open gate %s", async (_, nodes) => {
    const { start, resume, answer, questions, lines } = shipping(nodes)
    await start()
    await resume()
    expect(await questions()).toEqual(["Ship build 2?"])
    expect([(await answer("approve")).status, lines("shipped")]).toEqual(["completed", ["2"]])
  })

  it.each([
    ["further down", [...shapes["further down"], verify]],
    ["inside a later group", [...shapes["inside a later group"], verify]],
    ["inside a group that then failed", [build, group([gate(), ship("ok"), verify])]],
    ["in a sub-run", [...inSubRun, verify]]
  ])("with an answered gate %s, and acts on the new answer", async (_, nodes) => {
    const { start, resume, answer, questions, lines, write } = shipping(nodes)
    await start()
    expect((await answer("approve")).status).toBe("failed")
    write("fixed")
    await resume()
    expect([await questions(), lines("shipped")]).toEqual([["Ship build 2?"], ["1"]])
    expect([(await answer("approve")).status, lines("shipped")]).toEqual(["completed", ["1", "2"]])
  })

  it("in a sub-run that failed after its answer", async () => {
    const { start, resume, answer, questions, write } = shipping(inSubRun)
    write("asks.yaml", [...asks, { ...verify, depends_on: ["ok"] }])
    await start()
    await answer("approve")
    await resume()
    expect(await questions()).toEqual(["Ship build 2?"])
  })

  it("under a key that an answer to the old question does not fit", async () => {
    const { start, resume, gates } = shipping(shapes["right after it"])
    await start()
    const [old] = await gates()
    await resume()
    expect((await gates())[0].key).not.toBe(old.key)
  })

  it("but not if the output is the same, nor for a sub-run that has no gate", async () => {
    const plain = { id: "plain", workflow: "plain", depends_on: ["test"] }
    const steady = noted("steady", { always_run: true })
    const sub = { id: "ship", workflow: "asks", depends_on: ["steady"], with: { n: 1 } }
    const { start, resume, answer, lines, write } = shipping([build, test, plain, steady, sub, verify])
    await start()
    await answer("approve")
    write("fixed")
    expect((await resume()).status).toBe("completed")
    expect(lines("ran").filter((id) => id === "plain")).toHaveLength(1)
  })
})
