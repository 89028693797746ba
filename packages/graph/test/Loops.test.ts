import { describe, expect, it } from "vitest"
import { hasEndWord, withoutEndWords } from "../src/run/UntilWord.ts"
import { noted, project, run } from "./Harness.ts"

const loop = (more, node = {}) => [
  { id: "l", ...node, loop: { prompt: "[$LOOP_PREV_OUTPUT|$LOOP_USER_INPUT]", max_iterations: 4, ...more } }
]
const replies = (...texts) => ({ agent: () => texts.shift() })
const prompts = (requests) => requests.map(({ prompt }) => prompt)

describe("the word that ends a loop", () => {
  it.each([
    ["<promise>DONE</promise> and more", true],
    ["<Status> done </STATUS>", true],
    ["<a>DONE</b> and more", false],
    ["first\n  DONE \r\nmore", true],
    ["All is well.\nDONE.\n", true],
    ["I have not DONE.", false],
    ["All is DONE", false],
    ["DONE?", false],
    ["UNDONE", false],
    ["not DONE yet", false],
    ["done", false]
  ])("in %j is %s", (output, expected) => expect(hasEndWord(output, "DONE", 2)).toBe(expected))

  it("is no pattern, and is taken out of the output when it is in tags", () => {
    expect([hasEndWord("axb", "a.b", 2), hasEndWord("a.b", "a.b", 2)]).toEqual([false, true])
    expect(withoutEndWords(" x <promise>any\n</promise>y <s>DONE</s> <b>z</b> DONE\n", "DONE")).toBe(
      "x y  <b>z</b> DONE"
    )
  })
})

describe("a loop", () => {
  it("feeds each iteration the last one's output, until the word", async () => {
    const { start, requests } = project(
      loop({ until: "DONE" }),
      replies("one\n", "two", "three <promise>DONE</promise>")
    )
    expect((await start()).output).toBe("three")
    expect(prompts(requests)).toEqual(["[|]", "[one|]", "[two|]"])
  })

  it("goes on after a reply that merely ends with the word", async () => {
    const agent = replies("I have not FINISHED.", "All done.\nFINISHED")
    expect((await run(loop({ until: "FINISHED" }), undefined, agent)).output).toBe("All done.\nFINISHED")
  })

  it.each([
    ["./missing.sh", "missing.sh"],
    ["./not-executable.sh", "not-executable.sh"],
    ["no-such-program | grep -q ok", "no-such-program"],
    ['[ -z "$(./missing.sh)" ]', "missing.sh"],
    ["sh missing.sh", "missing.sh"],
    ["python3 missing.py", "missing.py"],
    ["node ./missing.js", "missing.js"],
    ["python3 -u missing.py", "missing.py"],
    ["CI=1 env -u A node --no-warnings missing.js", "missing.js"],
    ["if true; then", "syntax error"]
  ])("fails at once if its script cannot run: %s", async (until_bash, cause) => {
    const files = { "main.yaml": loop({ until_bash }), "not-executable.sh": "true" }
    const { start, requests } = project(files, { agent: () => "Working" })
    const { status, error } = await start()
    expect([status, requests.length]).toEqual(["failed", 1])
    expect(error.message).toContain("until_bash could not run")
    expect(error.message).toContain(cause)
  })

  it.each([
    "grep -q ok result",
    "cat result",
    "sh check.sh",
    "sh -e check.sh result",
    "[ -x ./later.sh ] && ./later.sh"
  ])("goes on while its script finds nothing yet: %s", async (until_bash) => {
    const files = { "main.yaml": loop({ until_bash, max_iterations: 2 }), "check.sh": "cat < result" }
    expect((await run(files, undefined, { agent: () => "Working" })).errors.l).toContain("max_iterations (2)")
  })

  it("checks the same iteration again once its script is there", async () => {
    const { start, resume, write, requests } = project(loop({ until_bash: "bash check.sh" }), replies("Working"))
    await start()
    write("check.sh", "true")
    expect([(await resume()).status, requests.length]).toEqual(["completed", 1])
  })

  it("ends on a field", async () => {
    const output_format = { type: "object", properties: { done: { type: "boolean" } }, required: ["done"] }
    const agent = replies('{"done": false}', '{"done": true, "n": 2}')
    expect((await run(loop({ until_field: "done" }, { output_format }), undefined, agent)).output).toEqual({
      done: true,
      n: 2
    })
  })

  it("ends on a script, which runs only if nothing else ended it", async () => {
    const until_bash = 'echo "$LOOP_PREV_OUTPUT>"$l.output"${INPUTS_X-}" >> checks; [ $l.output = $INPUTS.x ]'
    const { start, lines } = project(loop({ until_bash, until: "DONE" }), replies("a", "b b"))
    expect((await start({ inputs: { x: "b b" } })).output).toBe("b b")
    expect(lines("checks")).toEqual([">a", "a>b b"])
    const early = project(loop({ until_bash, until: "DONE" }), replies("DONE"))
    expect([(await early.start()).status, early.has("checks")]).toEqual(["completed", false])
  })

  it("resumes at the iteration that failed, and at the last if it ran out", async () => {
    const { start, resume, requests } = project(
      loop({ until: "DONE", max_iterations: 3 }),
      replies("1", " ", "2", "3", "3b", "DONE")
    )
    expect((await start()).errors.l).toContain("blank")
    expect((await resume()).errors.l).toContain("max_iterations (3)")
    expect((await resume()).status).toBe("failed")
    expect((await resume()).output).toBe("DONE")
    expect(prompts(requests)).toEqual(["[|]", "[1|]", "[1|]", "[2|]", "[2|]", "[2|]"])
  })
})

describe("an interactive loop", () => {
  const asking = (more = {}) => loop({ until: "DONE", interactive: true, gate_message: "Is $l.output good?", ...more })

  it("asks between iterations, and gives a comment to the next one only", async () => {
    const { start, answer, requests, gates } = project(asking(), replies("a", "b", "DONE"))
    await start()
    expect(await gates()).toMatchObject([{ nodeId: "l", message: "Is a good?" }])
    await answer("approve", "shorter")
    expect((await answer("approve")).status).toBe("completed")
    expect(prompts(requests)).toEqual(["[|]", "[a|shorter]", "[b|]"])
  })

  it.each([
    ["approve", undefined, "completed", 1],
    ["approve", "again", "completed", 2],
    ["reject", undefined, "cancelled", 1]
  ])("asks after a first iteration that is done: %s %j", async (decision, text, status, iterations) => {
    const { start, answer, requests } = project(asking(), { agent: () => "DONE" })
    expect((await start()).status).toBe("paused")
    expect([(await answer(decision, text)).status, requests.length]).toEqual([status, iterations])
  })

  it("does not ask then with signal_completes", async () => {
    expect((await run(asking({ signal_completes: true }), undefined, replies("DONE"))).status).toBe("completed")
  })
})

describe("a loop group", () => {
  const count = { id: "count", bash: `n=$LOOP_PREV.count.output.n; echo "{\\"n\\": $((n + 1))}"` }
  const group = (nodes, more = {}) => ({
    id: "g",
    loop_group: { nodes, max_iterations: 5, until_bash: "[ $count.output.n = 3 ]", ...more }
  })

  it("repeats its graph, which sees outer and previous outputs", async () => {
    const { output, steps } = await run([
      group([
        count,
        { id: "blank", bash: "echo", depends_on: ["count"] },
        { id: "say", bash: "echo $LOOP_PREV.say.output$outer.output$count.output.n", depends_on: ["count"] }
      ]),
      { id: "outer", bash: "echo -" },
      { id: "end", bash: "echo $g.output", depends_on: ["g", "outer"] }
    ])
    expect(output).toBe("-1-2-3")
    expect(steps.find(({ stepId }) => stepId === "g/2/say")).toMatchObject({
      nodeId: "say",
      nodeName: "g.say",
      meta: { iteration: 2 }
    })
  })

  it("nests, and takes includes", async () => {
    const inner = {
      id: "inner",
      loop_group: {
        nodes: [{ id: "in", include: "block", with: { n: "$count.output.n" } }],
        until: "DONE",
        max_iterations: 1
      }
    }
    const { outputs, steps } = await run({
      "main.yaml": [group([count, inner])],
      "block.yaml": [{ id: "count", bash: "echo $INPUTS.n; echo DONE" }]
    })
    expect(outputs["g/3/inner"]).toBe("3\nDONE")
    expect(steps.find(({ stepId }) => stepId === "g/3/inner/1/in__count").nodeName).toBe("g.inner.in__count")
  })

  it("resumes inside the iteration that failed", async () => {
    const { start, resume, lines, write } = project([
      group([
        noted("count", count),
        noted("check", { bash: "[ $count.output.n = 1 -o -e fixed ]", depends_on: ["count"] }),
        noted("after", { depends_on: ["check"] })
      ])
    ])
    expect((await start()).states).toMatchObject({ g: "failed", "g/2/after": "skipped" })
    write("fixed")
    expect((await resume()).status).toBe("completed")
    expect(lines("ran").join(" ")).toBe("count check after count check check after count check after")
  })

  it("holds gates, and passes its own gate's comment to bash as data", async () => {
    const { start, answer, lines } = project([
      group(
        [
          count,
          { id: "ok", approval: { message: "Round $count.output.n" } },
          { id: "log", bash: "echo '<$LOOP_USER_INPUT>' >> said", depends_on: ["ok"] }
        ],
        {
          interactive: true,
          gate_message: "More?",
          until_bash: "[ $count.output.n = 2 ]"
        }
      )
    ])
    await start()
    await answer("approve", "", "ok")
    await answer("approve", "it's $(fine)", "g")
    expect((await answer("approve", "", "g/2/ok/1")).status).toBe("completed")
    expect(lines("said")).toEqual(["<>", "<it's $(fine)>"])
  })
})
