import { readdirSync, readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { Gates } from "../src/index.ts"
import { noted, project, run } from "./Harness.ts"

const gated = [{ id: "ok", approval: { message: "Go?", capture_response: true } }]
const picky = [
  { id: "a", bash: 'echo "$ARGUMENTS" >> ran; [ "$ARGUMENTS" != bad -o -e fixed ] && echo "<$ARGUMENTS>"' }
]

describe("a sub-run", () => {
  it("gets its text or its inputs, has its own artifacts, and yields its result", async () => {
    const { outputs, children } = await run({
      "main.yaml": [
        { id: "src", bash: `echo '{"n": 2}'; touch $ARTIFACTS_DIR/parents` },
        { id: "text", workflow: "picky", input: "n is $src.output.n" },
        {
          id: "typed",
          workflow: "typed",
          with: { n: "$src.output.n" },
          output_format: { properties: { n: {}, files: {}, other: {} } }
        },
        { id: "end", bash: "echo $typed.output.n/$typed.output.files/$typed.output.other" }
      ],
      "picky.yaml": picky,
      "typed.yaml": {
        inputs: { n: { required: true } },
        returns: "first",
        nodes: [
          { id: "first", bash: 'echo "{\\"n\\": $INPUTS.n, \\"files\\": \\"$(ls $ARTIFACTS_DIR)\\"}"' },
          { id: "last", bash: "echo other", depends_on: ["first"] }
        ]
      }
    })
    expect([outputs.text, outputs.end, children.length]).toEqual(["<n is 2>", "2//", 2])
  })

  it("fails its node on recursion, on a long chain, and on inputs that it refuses", async () => {
    const chain = Object.fromEntries([1, 2, 3, 4].map((n) => [`w${n}.yaml`, [{ id: "a", workflow: `w${n + 1}` }]]))
    const { errors, states } = await run({
      "main.yaml": [
        { id: "loop", workflow: "back" },
        { id: "six", workflow: "w1" },
        { id: "five", workflow: "w2" },
        { id: "inputs", workflow: "w5", with: { x: 1 } }
      ],
      "back.yaml": [{ id: "a", workflow: "main" }],
      ...chain,
      "w5.yaml": { inputs: {}, nodes: [noted("a")] }
    })
    expect(errors.loop).toContain("cannot start itself: main → back → main")
    expect(errors.six).toContain("at most 5 runs")
    expect(errors.inputs).toContain('no input "x"')
    expect(states.five).toBe("completed")
  })

  it("is resumed with its parent", async () => {
    const { start, resume, write, lines } = project({
      "main.yaml": [
        { id: "done", workflow: "picky", input: "good" },
        { id: "sub", workflow: "child", depends_on: ["done"] }
      ],
      "child.yaml": [noted("first"), noted("second", { bash: "[ -e fixed ]", depends_on: ["first"] })],
      "picky.yaml": picky
    })
    const failed = await start()
    write("fixed")
    expect(await resume()).toMatchObject({ status: "completed", children: failed.children })
    expect(lines("ran")).toEqual(["good", "first", "second", "second"])
  })

  const parent = { "main.yaml": [{ id: "sub", workflow: "child" }], "child.yaml": gated }

  it("pauses its parent at a gate, and continues it when that is answered", async () => {
    const { start, answer } = project(parent)
    expect((await start()).status).toBe("paused")
    expect((await answer("approve", "yes")).output).toBe("yes")
  })

  it("fails its node when it is rejected, also after a resume, until it is evicted", async () => {
    const { start, answer, resume, control } = project(parent)
    await start()
    expect((await answer("reject")).errors.sub).toContain("was cancelled")
    expect((await resume()).errors.sub).toContain("was cancelled")
    await control((each) => each.evict("run", "sub"))
    expect((await answer("approve")).status).toBe("completed")
  })

  it("outlasts its parent's `always_run` nodes", async () => {
    const { start, resume, answer } = project({
      ...parent,
      "main.yaml": [
        noted("count", { bash: "wc -l < ran", always_run: true }),
        { id: "sub", workflow: "child", depends_on: ["count"] }
      ]
    })
    const { children } = await start()
    await resume()
    expect(await answer("approve", "yes")).toMatchObject({ output: "yes", children })
  })
})

describe("a fan-out", () => {
  const fan = (fan_out, child = picky, more = {}) => ({
    "main.yaml": [{ id: "fan", workflow: "child", fan_out, ...more }],
    "child.yaml": child
  })

  it("yields its children's results in the order of the items", async () => {
    const child = [
      { id: "a", prompt: '{"item": $INPUTS.item, "all": "$INPUTS.all"}', output_format: { type: "object" } }
    ]
    const files = fan({ items: "$INPUTS.list", as: "item" }, child, { with: { all: "same" } })
    const { output } = await run(files, { inputs: { list: [1, { a: [2] }] } }, { agent: ({ prompt }) => prompt })
    expect(output).toEqual([
      { item: 1, all: "same" },
      { item: { a: [2] }, all: "same" }
    ])
  })

  it("takes an empty list, and nothing but a list", async () => {
    expect((await run(fan({ items: "[]" }))).outputs.fan).toEqual([])
    expect((await run(fan({ items: '{"a": 1}' }))).errors.fan).toContain("must be a JSON array")
  })

  it("marks the slots of children that did not complete", async () => {
    expect((await run(fan({ items: '["a", "bad"]' }))).output).toEqual([
      "<a>",
      { archon_failed: true, status: "failed", error: 'Node "a" failed: bash exited with code 1' }
    ])
  })

  it("with all_success runs every child, fails, and resumes only what failed", async () => {
    const { start, resume, write, lines } = project(
      fan({ items: '["bad", "b", "c"]', join: "all_success", max_parallel: 1 })
    )
    expect((await start()).errors.fan).toContain('Item 0, "bad"')
    write("fixed")
    expect((await resume()).output).toEqual(["<bad>", "<b>", "<c>"])
    expect(lines("ran")).toEqual(["bad", "b", "c", "bad"])
  })

  it("starts a new child for an item that a resume changed", async () => {
    const { start, resume, write, lines } = project({
      "main.yaml": [
        { id: "list", bash: "cat items", always_run: true },
        {
          id: "fan",
          workflow: "child",
          depends_on: ["list"],
          fan_out: { items: "$list.output", join: "all_success", max_parallel: 1 }
        }
      ],
      "child.yaml": picky,
      items: '["a", "b", "bad"]'
    })
    await start()
    write("items", '["a", "x", "y"]')
    expect((await resume()).output).toEqual(["<a>", "<x>", "<y>"])
    expect(lines("ran")).toEqual(["a", "b", "bad", "x", "y"])
  })

  it("slides its window over children that wait at gates", async () => {
    const { start, gates, call, resume } = project(
      fan({ items: "[0, 1, 2]", max_parallel: 2 }, [
        { id: "n", bash: "echo $ARGUMENTS" },
        { id: "ok", approval: { message: "$n.output" } }
      ])
    )
    const open = async () => (await gates()).map(({ message }) => message).sort()
    await start()
    expect(await open()).toEqual(["0", "1"])
    const second = (await gates()).find(({ message }) => message === "1")
    await call(Gates.answer(second, { decision: "approve" }))
    await resume(second.runId)
    expect(await open()).toEqual(["0", "2"])
  })

  it("is cancelled with its open children, and starts no more", async () => {
    const { start, cancel, resume, view } = project(fan({ items: "[0, 1, 2]", max_parallel: 2 }, gated))
    await start()
    await cancel()
    const { status, children } = await resume()
    const statuses = await Promise.all(children.map(async (id) => (await view(id)).status))
    expect([status, ...statuses]).toEqual(["cancelled", "cancelled", "cancelled"])
  })
})

it("runs the release example", async () => {
  const example = (name) => readFileSync(new URL(`../../../examples/release/${name}`, import.meta.url))
  const { start, answer, gates, problems, path } = project({
    "main.yaml": example("release.yaml"),
    "package.yaml": example("package.yaml")
  })
  expect(await problems()).toEqual([])
  expect((await start()).children).toHaveLength(3)
  expect((await gates())[0].message).toContain('Publish v1.4.0 with ["app-v1.4.0-linux-x64.tar",')
  expect((await answer("approve", "Ship it")).output).toBe("Published v1.4.0 (Ship it)")
  expect(readdirSync(path(".runfold/state/published/v1.4.0"))).toHaveLength(4)
})
