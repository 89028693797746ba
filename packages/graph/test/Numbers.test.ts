import { describe, expect, it } from "vitest"
import { project, run } from "./Harness.ts"

const BIG = "1234567890123456789"
const yaml = (name, body) => `name: ${name}\ndescription: A test\n${body}`
const echo = (inputs = "") => yaml("echo", `${inputs}\nnodes: [{ id: a, bash: 'echo "$INPUTS.v|$INPUTS_V"' }]`)
const printing = (json) => ({ id: "a", bash: `echo '${json}'` })

describe("a number reaches a node as it was written", () => {
  const spellings = [BIG, "1.10", "1.0", "1e3", "-0", "0.1234567890123456789012", "1e999"]
  const yamlOnly = ["007", "0x1F", "+1", ".5", "1.", ".inf"]

  it.each([...spellings, ...yamlOnly])("%s, under `with` and as a default", async (v) => {
    const { outputs } = await run({
      "main.yaml": yaml(
        "main",
        `inputs: { v: { default: ${v} } }
x-shared: &shared { v: ${v} }
nodes:
  - { id: own, bash: 'echo "$INPUTS.v|$INPUTS_V"', timeout: 6.0e4 }
  - { id: sub, workflow: echo, with: { v: ${v} } }
  - { id: passed, workflow: echo, with: { v: $INPUTS.v } }
  - { id: in, include: echo, with: { <<: *shared } }
  - { id: never, bash: ":", when: "$own.output == 'no'" }
  - { id: other, workflow: echo, with: { v: { from: $never.output, if_skipped: ${v} } } }`
      ),
      "echo.yaml": echo()
    })
    const { own, sub, passed, in__a, other } = outputs
    expect([own, sub, passed, in__a, other]).toEqual(Array(5).fill(`${v}|${v}`))
  })

  it.each(spellings)("%s, from the run's inputs, a node's JSON and a fan-out's items", async (v) => {
    const files = {
      "main.yaml": [
        printing(`{"v": ${v}, "list": [${v}, {"v": ${v}}]}`),
        { id: "read", bash: "echo $INPUTS.v $a.output.v $a.output.list" },
        { id: "each", workflow: "echo", depends_on: ["a"], fan_out: { items: "$a.output.list", as: "v" } }
      ],
      "echo.yaml": echo()
    }
    expect((await run(files, { inputs: `{"v": ${v}}` })).outputs).toMatchObject({
      read: `${v} ${v} [${v},{"v":${v}}]`,
      each: [`${v}|${v}`, `{"v":${v}}|{"v":${v}}`]
    })
  })

  it("from a sub-run's structured reply, after a pause, while an application reads numbers", async () => {
    const properties = { id: { type: "integer" }, price: { type: "number", minimum: 1.05 }, $: {} }
    const { start, answer } = project(
      {
        "main.yaml": [
          { id: "sub", workflow: "asks" },
          { id: "ok", depends_on: ["sub"], approval: { message: "Go?" } },
          { id: "read", depends_on: ["ok"], bash: "echo $sub.output" }
        ],
        "asks.yaml": [{ id: "a", prompt: "?", output_format: { type: "object", properties } }]
      },
      { agent: () => `{"id": ${BIG}, "price": 1.10, "$": {"$": "number", "v": "2"}}` }
    )
    expect((await start()).outputs.sub).toEqual({ id: BigInt(BIG), price: 1.1, $: { $: "number", v: "2" } })
    expect((await answer("approve")).output).toBe(`{"id":${BIG},"price":1.10,"$":{"$":"number","v":"2"}}`)
  })

  it("from an application's BigInt, and as a key", async () => {
    const main = yaml("main", "nodes: [{ id: a, workflow: echo, with: { v: { 1.10: [2.50] } } }]")
    expect((await run({ "main.yaml": echo() }, { inputs: { v: BigInt(BIG) } })).output).toBe(`${BIG}|${BIG}`)
    expect((await run({ "main.yaml": main, "echo.yaml": echo() })).output).toBe('{"1.10":[2.50]}|{"1.10":[2.50]}')
  })

  it("and inputs that are no object, or nest too deep, are refused", async () => {
    const { start } = project({ "main.yaml": echo() })
    await expect(start({ inputs: "1.10" })).rejects.toThrow("an object of JSON values")
    await expect(start({ inputs: '{"v":' })).rejects.toThrow("an object of JSON values")
    await expect(start({ inputs: `{"v":${"[".repeat(2000)}${"]".repeat(2000)}}` })).rejects.toThrow("maxValueDepth")
  })
})

describe("a condition on a number", () => {
  it.each([
    [BIG, `== ${BIG}`, "completed"],
    [BIG, "== 1234567890123456788", "skipped"],
    [BIG, "> 1234567890123456788", "completed"],
    [`"${BIG} rows"`, "> 1234567890123456788", "completed"],
    ["1.10", "== '1.10'", "completed"],
    ["1.10", "== '1.1'", "skipped"],
    ["1.0", "== 1", "completed"],
    ["1.50", "!= 1.5", "skipped"],
    ['"1.10"', "== 1.1", "skipped"],
    ['" +.5e1 s"', ">= 5", "completed"]
  ])("%s %s leaves the node %s", async (v, comparison, status) => {
    const { states } = await run([printing(`{"v": ${v}}`), { id: "b", bash: ":", when: `$a.v ${comparison}` }])
    expect(states.b).toBe(status)
  })
})

describe("null counts as not given", () => {
  const [optional, required] = ["inputs: { v: { default: 7 } }", "inputs: { v: { required: true } }"]

  it("in a run's inputs and as a default", async () => {
    const given = { inputs: { v: null } }
    expect((await run({ "main.yaml": echo(optional) }, given)).output).toBe("7|7")
    expect((await run({ "main.yaml": echo("inputs: { v: { default: null } }") })).output).toBe("|")
    await expect(run({ "main.yaml": echo(required) }, given)).rejects.toThrow('needs the input "v"')
  })

  it.each([
    ["workflow", null],
    ["workflow", "$a.output.v"],
    ["include", null],
    ["include", "$a.output.v"]
  ])("under the `with` of a %s, as %s", async (kind, v) => {
    const main = [printing('{"v": null}'), { id: "b", depends_on: ["a"], [kind]: "echo", with: { v } }]
    expect((await run({ "main.yaml": main, "echo.yaml": echo(optional) })).output).toBe("7|7")
    expect((await run({ "main.yaml": main, "echo.yaml": echo(required) })).error.message).toContain(
      'needs the input "v"'
    )
  })

  it("under the `with` of a command", async () => {
    const files = {
      "main.yaml": [{ id: "a", command: "say", with: { v: null, w: null } }],
      ".runfold/commands/say.md": "[$INPUTS.v] [$INPUTS.w]"
    }
    expect((await run(files, { inputs: { v: 7 } }, { agent: ({ prompt }) => prompt })).output).toBe("[7] []")
  })
})

describe("a condition on a list or an object", () => {
  it.each([
    ['["bug"]', "== 'bug'", "a list"],
    ["[]", "!= ''", "a list"],
    ["[3]", "> 2", "a list"],
    ['{"ok": true}', "== true", "an object"],
    ["{}", "== '[]'", "an object"]
  ])("fails the node: %s %s", async (v, comparison, what) => {
    const { status, errors } = await run([printing(`{"v": ${v}}`), { id: "b", bash: ":", when: `$a.v ${comparison}` }])
    expect(status).toBe("failed")
    expect(errors.b).toContain(`$a.v is ${what}`)
  })

  it.each([
    ["[]", "== '[]'", "completed"],
    ["[1]", "== '[]'", "skipped"],
    ['{"a": [1, 2]}', `== '{ "a": [1, 2] }'`, "completed"]
  ])("compares it with JSON of its kind: %s %s", async (v, comparison, status) => {
    const { states } = await run([printing(`{"v": ${v}}`), { id: "b", bash: ":", when: `$a.v ${comparison}` }])
    expect(states.b).toBe(status)
  })
})
