import { RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { describe, expect, it } from "vitest"
import { noted, project, run } from "./Harness.ts"

const ok = { id: "ok", bash: "echo fine" }
const bad = { id: "bad", bash: "echo why >&2; exit 3" }
const off = { id: "off", bash: ":", when: "$ok.output == 'other'" }

describe("scheduling", () => {
  it("follows the table of trigger rules", async () => {
    const rules = ["all_success", "one_success", "none_failed_min_one_success", "all_done"]
    const table = { ok: "RRRR", ok_off: "-RRR", ok_bad: "-R-R", ok_bad_off: "-R-R", bad_off: "---R", off: "---R" }
    const joins = Object.keys(table).flatMap((row) =>
      rules.map((rule) => ({ id: `${row}-${rule}`, prompt: "go", depends_on: row.split("_"), trigger_rule: rule }))
    )
    const { states, status, error } = await run([ok, bad, off, ...joins], undefined, { agent: () => "done" })
    const row = (name) => rules.map((rule) => ({ completed: "R", skipped: "-" })[states[`${name}-${rule}`]]).join("")
    expect(Object.fromEntries(Object.keys(table).map((name) => [name, row(name)]))).toEqual(table)
    expect([status, error.message]).toEqual(["failed", 'Node "bad" failed: bash exited with code 3: why'])
  })

  it("starts a node as soon as its own dependencies have settled", async () => {
    const { status } = await run([
      { id: "slow", bash: "until [ -e second ]; do sleep 0.02; done" },
      { id: "first", bash: ":" },
      { id: "second", bash: "touch second", depends_on: ["first"] }
    ])
    expect(status).toBe("completed")
  })

  it("waits for a node whose output it reads", async () => {
    const { outputs } = await run([
      { id: "reader", bash: "echo got $late.output" },
      ok,
      { id: "late", bash: "echo it", depends_on: ["ok"] }
    ])
    expect(outputs.reader).toBe("got it")
  })

  it("runs no more nodes at once than its concurrency", async () => {
    const nodes = ["a", "b", "c"].map((id) => ({ id, bash: "mkdir held && sleep 0.05 && rmdir held" }))
    expect((await run(nodes, undefined, { concurrency: 1 })).status).toBe("completed")
  })

  it("fails a run in which nothing completed", async () => {
    const { status, error } = await run([{ id: "a", bash: ":", when: "$INPUTS.go == true" }], { inputs: { go: false } })
    expect([status, error.message]).toEqual(["failed", "Every node was skipped"])
  })

  it("cancels the run at a cancel node, and starts nothing after it", async () => {
    const { start, lines } = project([
      ok,
      { id: "stop", cancel: "It is $ok.output" },
      noted("after", { depends_on: ["stop"] })
    ])
    expect(await start()).toMatchObject({
      status: "cancelled",
      error: { message: "It is fine" },
      outputs: { stop: "It is fine" }
    })
    expect(lines("ran")).toEqual([])
  })
})

describe("conditions", () => {
  it("compare text and numbers, with && before ||", async () => {
    const conditions = {
      "$scan.output.hits > 2 && $INPUTS.mode == 'full'": "completed",
      "$scan.hits>=3": "completed",
      "$scan.hits < 3": "skipped",
      "$scan.hits <= -1.5": "skipped",
      "$scan.hits == 3.0": "skipped",
      "$scan.size > 11": "completed",
      "$scan.ok == true && $scan.name != 'a || b'": "skipped",
      "$scan.name == 'a || b'": "completed",
      "$scan.ok == true || $scan.hits == 0 && $scan.missing == 1": "completed",
      "$scan.ok == false && $scan.missing == 1": "skipped",
      "$scan.name > 1 || $scan.ok == true": "skipped",
      "$scan.missing == 1": "failed",
      "$INPUTS.other == 1": "failed"
    }
    const scan = { id: "scan", prompt: '{"hits": 3, "ok": true, "name": "a || b", "size": "12 kB"}' }
    const nodes = Object.keys(conditions).map((when) => ({ id: when, when, prompt: "go" }))
    const named = nodes.map((node, index) => ({ ...node, id: `n${index}` }))
    const { states, steps } = await run(
      [scan, ...named],
      { inputs: { mode: "full" } },
      { agent: ({ prompt }) => prompt }
    )
    expect(Object.fromEntries(named.map(({ id, when }) => [when, states[id]]))).toEqual(conditions)
    expect(steps.find(({ stepId }) => stepId === "n10").skipped).toContain("does not compare two numbers")
  })
})

describe("references", () => {
  it("follow the table of producers", async () => {
    const schema = { type: "object", properties: { a: {}, none: {}, absent: {} } }
    const producers = [
      ok,
      bad,
      off,
      { id: "text", prompt: 'So:\n```json\n{"a": {"b": [1]}, "s": "x"}\n```\n' },
      { id: "typed", prompt: '{"a": 1, "none": null, "extra": 2}', output_format: schema }
    ]
    const expected = {
      "$bad.output": "that node failed",
      "$off.output": "<>",
      "$off.output.a": "that node was skipped",
      "$typed.output": '<{"a":1,"none":null,"extra":2}>',
      "$typed.output.a $typed.output.none $typed.output.absent": "<1  >",
      "$typed.output.extra": "declares no such field",
      "$text.output.a $text.output.s.txt": '<{"b":[1]} x.txt>',
      "$text.output.constructor": "has no such field",
      "$ok.output.a": "not a JSON object",
      "$ok.outputs ${ok.output} $ok.output. $ok.output-$ok.output": "<$ok.outputs ${ok.output} fine. fine-fine>"
    }
    const readers = Object.keys(expected).map((text, index) => ({ id: `n${index}`, prompt: `<${text}>` }))
    const { outputs, errors } = await run([...producers, ...readers], undefined, { agent: ({ prompt }) => prompt })
    expect(readers.map(({ id }) => errors[id] ?? outputs[id])).toEqual(
      Object.values(expected).map((text) => expect.stringContaining(text))
    )
  })

  it("are replaced once", async () => {
    const { output } = await run(
      [
        ok,
        { id: "p", prompt: "$ARGUMENTS|$INPUTS.a-$INPUTS.a-b|$ARGUMENTS_2|${ARGUMENTS}|$DOCS_DIR", depends_on: ["ok"] }
      ],
      { arguments: "$ok.output $& $INPUTS.a", inputs: { a: "$WORKFLOW_ID", "a-b": [1] } },
      { agent: ({ prompt }) => prompt }
    )
    expect(output).toBe("$ok.output $& $INPUTS.a|$WORKFLOW_ID-[1]|$ARGUMENTS_2|${ARGUMENTS}|docs/")
  })
})

describe("a run", () => {
  const inputs = { name: { required: true }, count: { default: 2 }, note: {} }
  const greet = { "main.yaml": { inputs, nodes: [{ id: "a", bash: "echo $INPUTS.name/$INPUTS_COUNT/$INPUTS.note" }] } }

  it("fills in the defaults of its inputs", async () => {
    expect((await run(greet, { inputs: { name: "Ada" } })).output).toBe("Ada/2/")
  })

  it.each([
    [{ inputs: { nmae: "Ada" } }, /no input "nmae". Did you mean "name"\?\n.*needs the input "name"/],
    [{ inputs: [1] }, /object of JSON values/],
    [{ inputs: { name: new Date(0) } }, /object of JSON values/],
    [{ name: "Ada" }, /"name" does not fit/],
    [7, /7 does not fit/]
  ])("refuses the input %j, and starts nothing", async (input, message) => {
    const { start, view } = project(greet)
    await expect(start(input)).rejects.toThrow(message)
    await expect(view()).rejects.toThrow("There is no run")
  })

  it("yields the node that `returns` names, with its verdict apart from its status", async () => {
    const format = { type: "object", properties: { green: { type: "boolean" } }, required: ["green"] }
    const nodes = [
      { id: "judge", prompt: "go", output_format: format },
      { ...ok, depends_on: ["judge"] }
    ]
    const files = { "main.yaml": { nodes, returns: "judge", outcome_field: "green" } }
    expect(await run(files, undefined, { agent: () => '{"green": false, "$": 1}' })).toMatchObject({
      status: "completed",
      output: { green: false, $: 1 },
      outputs: { "#outcome": "failed" }
    })
  })

  it("fails without its evidence, and completes once that is there", async () => {
    const nodes = [{ id: "a", bash: "echo $ARTIFACTS_DIR" }]
    const { start, resume, root, write } = project({ "main.yaml": { nodes, evidence_policy: { required: true } } })
    const first = await start()
    expect(first).toMatchObject({ status: "failed", error: { message: expect.stringContaining("evidence.json") } })
    write(`${first.outputs.a.slice(root.length)}/evidence.json`, "{}")
    expect((await resume()).status).toBe("completed")
  })

  it("saves an output as an artifact before its dependents start", async () => {
    const { output } = await run([
      { ...ok, id: "../ok", output_type: "note" },
      { id: "b", bash: "cd $ARTIFACTS_DIR/nodes; grep -r fine .", depends_on: ["../ok"] }
    ])
    expect(output).toBe("./..%2Fok.md:fine")
  })
})

describe("resume", () => {
  const flaky = (id, more = {}) => noted(id, { bash: "[ -e fixed ]", ...more })

  it("keeps completed nodes, and reconsiders failed and skipped ones", async () => {
    const { start, resume, lines, write } = project([
      noted("a"),
      flaky("b", { depends_on: ["a"] }),
      noted("c", { depends_on: ["b"] }),
      noted("tidy", { depends_on: ["c", "b"], trigger_rule: "all_done" })
    ])
    expect((await start()).states).toEqual({ a: "completed", b: "failed", c: "skipped", tidy: "completed" })
    expect((await resume()).status).toBe("failed")
    write("fixed")
    expect((await resume()).status).toBe("completed")
    expect(lines("ran").join(" ")).toBe("a b tidy b tidy b c tidy")
  })

  it("runs `always_run` nodes again, and what follows them only if their output changed", async () => {
    const { start, resume, lines, write } = project([
      noted("probe", { bash: "cat value", always_run: true }),
      noted("use", { bash: "echo same", depends_on: ["probe"] }),
      noted("when", { depends_on: ["probe"], when: "$probe.output == 1" }),
      noted("far", { depends_on: ["use"] }),
      flaky("last", { depends_on: ["far", "when"], trigger_rule: "all_done" })
    ])
    const ranIn = async (turn) => {
      write("ran")
      await turn()
      return lines("ran").sort().join(" ")
    }
    write("value", "1")
    expect(await ranIn(start)).toBe("far last probe use when")
    expect(await ranIn(resume)).toBe("last probe")
    write("value", "2")
    write("fixed")
    expect(await ranIn(resume)).toBe("last probe use")
    expect(await resume()).toMatchObject({ status: "completed", states: { when: "skipped" } })
  })

  it("forgets a chain of skipped nodes in one event", async () => {
    const chain = Array.from({ length: 50 }, (_, n) => ({ id: `n${n + 1}`, prompt: "go", depends_on: [`n${n}`] }))
    const { start, resume, write, call } = project([flaky("n0"), ...chain], { agent: ({ nodeId }) => nodeId })
    await start()
    write("fixed")
    expect((await resume()).output).toBe("n50")
    const history = await call(Effect.flatMap(RunQuery, (query) => Stream.runCollect(query.history("run"))))
    expect([...history].filter(({ _tag }) => _tag === "StepsForgotten")).toHaveLength(1)
  })

  it("runs the definition that the run started with", async () => {
    const { start, resume, write } = project(
      { "main.yaml": [flaky("a"), { id: "b", command: "say", depends_on: ["a"] }], ".runfold/commands/say.md": "old" },
      { agent: ({ prompt }) => prompt }
    )
    await start()
    write(".runfold/commands/say.md", "new")
    write("fixed")
    expect((await resume()).output).toBe("old")
  })

  it("follows evict and restart", async () => {
    const { start, control, lines } = project([
      noted("a"),
      noted("b", { depends_on: ["a"] }),
      noted("c", { depends_on: ["b"] })
    ])
    await start()
    await control((each) => each.evict("run", "b"))
    expect((await control((each) => each.restart("run"))).status).toBe("completed")
    expect(lines("ran").join("")).toBe("abcbcabc")
  })
})

describe("an include", () => {
  const block = {
    inputs: { word: { required: true }, times: { default: 2 } },
    returns: "say",
    nodes: [
      { id: "say", bash: `echo '$INPUTS.word' "$INPUTS_TIMES"` },
      { id: "check", bash: "echo $say.output!", depends_on: ["say"], when: "$INPUTS.times == 2" },
      noted("tidy", { depends_on: ["check"], trigger_rule: "all_done" })
    ]
  }

  it("runs the block's nodes under its prefix, with its inputs as data", async () => {
    const { outputs } = await run({
      "main.yaml": [
        { id: "say", bash: `echo "it's \\$(on)"` },
        { id: "one", include: "block", with: { word: "$say.output; `x`" } },
        { id: "two", include: "outer", depends_on: ["one"] },
        { id: "end", bash: "echo $one.output/$two.output/$one__check.output", depends_on: ["two"] }
      ],
      "block.yaml": block,
      "outer.yaml": [{ id: "in", include: "block", with: { word: "deep", times: 3 } }]
    })
    expect(outputs).toMatchObject({ one__tidy: "tidy", two__in__say: "deep 3" })
    expect(outputs.end).toBe("it's $(on); `x` 2/deep 3/it's $(on); `x` 2!")
  })

  it.each([
    [{ when: "$ok.output == 'other'" }, []],
    [{ depends_on: ["bad"] }, []],
    [{ depends_on: ["bad", "ok"], trigger_rule: "one_success" }, ["tidy"]]
  ])("behind %j runs %j", async (gate, ran) => {
    const { start, lines } = project({
      "main.yaml": [ok, bad, { id: "qa", include: "block", with: { word: "x" }, ...gate }],
      "block.yaml": block
    })
    await start()
    expect(lines("ran")).toEqual(ran)
  })
})
