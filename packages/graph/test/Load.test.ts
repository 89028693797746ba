import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { Graph } from "../src/index.ts"
import { folder } from "./Folder.ts"

const HEAD = "name: main\ndescription: A test\n"
const echo = [{ id: "a", bash: "echo a" }]

describe("a bad file", () => {
  it("gets all its errors at once, with lines and suggestions", async () => {
    const { problems } = folder({
      "main.yaml": `${HEAD}returns: biuld
nodes:
  - id: build
    bash: make
    timeout: 5m
  - id: test
    depends_on: [build, biuld]
    trigger_rule: all_sucess
    bash: |
      echo start
      echo $buld.output
  - id: test
    bsh: make
  - id: ship
    when: $test.output = 'ok'
    workflow: deplyo
`,
      "deploy.yaml": [{ id: "a", bash: true }],
      "other.yaml": "- not a workflow"
    })
    expect(await problems()).toEqual([
      'main.yaml:3:1: error: There is no node "biuld". Did you mean "build"?',
      'main.yaml:7:5: error: "timeout" must be a whole number from 1 to 2147483647, not "5m"',
      'main.yaml:9:25: error: Node "test" depends on "biuld", which does not exist. Did you mean "build"?',
      expect.stringMatching(/^main.yaml:10:5: error: "trigger_rule" must be one of .*Did you mean "all_success"\?$/),
      'main.yaml:13:12: error: $buld.output refers to no node. Did you mean "build"?',
      expect.stringMatching(/^main.yaml:14:5: error: Node "test" needs one of bash, script/),
      'main.yaml:14:5: error: Two nodes have the id "test"',
      'main.yaml:15:5: warning: Unknown key "bsh". Did you mean "bash"?',
      expect.stringMatching(/^main.yaml:17:5: error: Cannot read the condition at "\$test.output = 'ok'"/),
      expect.stringMatching(/^main.yaml:18:5: error: There is no workflow "deplyo".*Did you mean "deploy"\?$/)
    ])
  })

  it("gets the errors of the files that it reaches, under their names", async () => {
    const { problems } = folder({
      "main.yaml": [
        { id: "a", workflow: "child" },
        { id: "b", include: "block" },
        { id: "c", include: "block" }
      ],
      "child.yaml": "name: child\nnodes:\n  - id: x\n    bash: true\n",
      "block.yaml": "name: block\nnodes: [\n"
    })
    expect(await problems()).toEqual([
      expect.stringMatching(/^main.yaml.*The file of workflow "block" cannot be read/),
      expect.stringMatching(/^main.yaml.*The file of workflow "block" cannot be read/),
      expect.stringMatching(/^block.yaml:3:1: error/),
      'child.yaml:1:1: error: The file needs "description"',
      'child.yaml:4:5: error: "bash" must be text that is not blank, not true. If that is text, put it in quotes'
    ])
  })

  const loop = { prompt: "go", until: "DONE", max_iterations: 2 }
  const group = (nodes) => ({ nodes, until: "DONE", max_iterations: 2 })
  it.each([
    ["must have at least one node", []],
    ['"INPUTS" is reserved', [{ id: "INPUTS", bash: ":" }]],
    ["it takes one kind", [{ id: "a", bash: ":", prompt: "go" }]],
    [
      "an id of ASCII letters",
      [
        { id: "café", bash: ":" },
        { id: "b", bash: "echo $café.output" }
      ]
    ],
    ["maxNameBytes", [{ id: "x".repeat(513), bash: ":" }]],
    ['needs "id"', [{ bash: ":" }]],
    ["must be a list", [...echo, { id: "b", bash: ":", depends_on: "a" }]],
    ['"a" depends on "a"', [{ id: "a", bash: ":", depends_on: ["a"] }]],
    [
      '"a" reads the output of "b", "b" depends on "a"',
      [
        { id: "a", bash: "echo $b.output" },
        { id: "b", bash: ":", depends_on: ["a"] }
      ]
    ],
    ['needs "runtime"', [{ id: "a", script: "print(1)" }]],
    [
      'with: { a: "$a.output" }` to the node, and read process.env.INPUTS_A',
      [...echo, { id: "b", script: "f($a.output)", runtime: "bun" }]
    ],
    ['os.environ["INPUTS_MY_KEY"]', [{ id: "b", script: "f($INPUTS.my-key)", runtime: "uv" }]],
    ["only if it depends on it", [...echo, { id: "b", script: "f()", runtime: "bun", with: { x: "$a.output" } }]],
    ["only if it depends on it", [...echo, { id: "b", workflow: "leaf", fan_out: { items: "$a.output" } }]],
    ['"from" must be one reference', [{ id: "b", workflow: "leaf", with: { x: { from: "$nothing" } } }]],
    [
      "is free text",
      [
        { id: "a", prompt: "go" },
        { id: "b", bash: ":", when: "$a.output == 'x'" }
      ]
    ],
    [
      "is free text",
      [
        { id: "g", loop_group: group(echo) },
        { id: "b", bash: ":", when: "$g.output == 'x'" }
      ]
    ],
    ["Cannot read the condition", [...echo, { id: "b", bash: ":", when: "($a.output == 'x')" }]],
    ["Cannot read the condition", [...echo, { id: "b", bash: ":", when: "$a.output == 'x' &&" }]],
    ["from 1 to 5", [{ id: "a", prompt: "go", retry: { max_attempts: 6 } }]],
    ['takes no "retry"', [{ id: "a", loop, retry: { max_attempts: 1 } }]],
    ['takes no "retry"', [{ id: "a", workflow: "leaf", retry: { max_attempts: 1 } }]],
    ['needs "max_iterations"', [{ id: "a", loop: { prompt: "go", until: "DONE" } }]],
    ["needs one of until", [{ id: "a", loop: { prompt: "go", max_iterations: 1 } }]],
    ['either "prompt" or "command"', [{ id: "a", loop: { until: "DONE", max_iterations: 1 } }]],
    ['needs "gate_message"', [{ id: "a", loop: { ...loop, interactive: true } }]],
    ["must be a required boolean", [{ id: "a", loop: { ...loop, until_field: "done" } }]],
    ["cannot hold a workflow node", [{ id: "g", loop_group: group([{ id: "w", workflow: "leaf" }]) }]],
    ["already used outside", [...echo, { id: "g", loop_group: group(echo) }]],
    ["is outside the loop", [...echo, { id: "g", loop_group: group([{ id: "b", bash: ":", depends_on: ["a"] }]) }]],
    ["of a loop_group around it", [...echo, { id: "b", bash: "echo $LOOP_PREV.a.output" }]],
    ['with the id "approve"', [{ id: "a", approval: { message: "?", decisions: [{ id: "yes" }] } }]],
    ["not both", [{ id: "a", approval: { message: "?", decisions: [{ id: "approve" }], on_reject: { prompt: "x" } } }]],
    ["not both", [{ id: "a", workflow: "leaf", input: "x", with: { y: 1 } }]],
    ["must be a name", [{ id: "a", command: "../secret" }]],
    ['no command "review"', [{ id: "a", command: "review" }]],
    ["is not a JSON Schema", [{ id: "a", prompt: "go", output_format: { type: "objekt" } }]],
    ["not valid bash", [...echo, { id: "b", bash: 'echo "$a.output' }]],
    ["including itself", [{ id: "a", include: "main" }]],
    ["must pass it", [{ id: "a", include: "leaf" }]],
    ["$a.output refers to no node", [...echo, { id: "b", include: "nosy" }]],
    [
      "neither may use ||",
      [...echo, { id: "b", include: "picky", when: "$a.output == 1 || $a.output == 2", with: { x: 1 } }]
    ],
    ["at most 3 deep", [{ id: "a", include: "deep1" }]],
    ['"ok" must be a required boolean', { nodes: echo, returns: "a", outcome_field: "ok" }]
  ])("is refused with: %s", async (message, workflow) => {
    const { problems } = folder({
      "main.yaml": workflow,
      "leaf.yaml": [{ id: "x", bash: "echo $INPUTS.x" }],
      "nosy.yaml": [{ id: "x", bash: "echo $a.output" }],
      "picky.yaml": [{ id: "x", bash: ":", when: "$INPUTS.x == 1" }],
      ...Object.fromEntries([1, 2, 3].map((n) => [`deep${n}.yaml`, [{ id: "x", include: `deep${n + 1}` }]])),
      "deep4.yaml": echo
    })
    expect((await problems()).filter((each) => each.includes(": error: "))).toEqual([expect.stringContaining(message)])
  })

  const laughs = (step: (previous: string) => string) =>
    Array.from({ length: 40 }, (_, n) => `x-${n + 1}: &a${n + 1} ${step(`*a${n}`)}`).join("\n")
  it.each([
    ["past the limit maxDefinitionBytes", `# ${"x".repeat(5 << 20)}`],
    ["aliases written out", `x-0: &a0 [lol]\n${laughs((a) => `[${a}, ${a}, ${a}]`)}`],
    ["aliases written out", `x-0: &a0 {k: v}\n${laughs((a) => `{<<: [${a}, ${a}, ${a}]}`)}`],
    ["inside its own anchor", "nodes: &self [*self]"],
    ["nests more than", `nodes: ${"[".repeat(20_000)}${"]".repeat(20_000)}`],
    ['"name" is given twice', `${HEAD}name: again`],
    ["a second YAML document", `${HEAD}---\n${HEAD}`],
    ["quote text", `${HEAD}nodes:\n  - id: a\n    bash: echo note: this\n`],
    ['begins with "!"', `${HEAD}nodes:\n  - id: a\n    bash: ! grep x y\n`],
    ["Save it as UTF-8", Buffer.from(`\uFEFF${HEAD}`, "utf16le")],
    ["The file is empty", "# To do"],
    ["must be a mapping", "- id: a"],
    ['"description" needs a value', "name: main\ndescription:\n"],
    ["Line 5 is indented with a tab", `${HEAD}nodes:\n  - id: a\n\tbash: make\n`],
    ["Line 1 has a no-break space", "name:\u00A0main\ndescription: A test\n"],
    ["is a Markdown fence", `\`\`\`yaml\n${HEAD}\`\`\`\n`],
    ["Take away the quotes", [{ id: "a", bash: ":", timeout: "5000" }]],
    ["at most 10000 nodes", Array.from({ length: 10_001 }, (_, n) => ({ id: `n${n}`, bash: ":" }))]
  ])("is refused as a whole with: %s", async (message, content) => {
    expect(await folder({ "main.yaml": content }).problems()).toContainEqual(expect.stringContaining(message))
  })

  it("is named if it is missing or a folder", async () => {
    const { problems } = folder({ "dir/main.yaml": echo })
    expect(await problems()).toEqual(["main.yaml: error: There is no such file"])
    expect(await problems("dir")).toEqual(["dir: error: This is not a file"])
  })
})

describe("a good file", () => {
  it("loads with warnings about what has no effect", async () => {
    const { load, problems } = folder({
      "main.yaml": {
        container: { enabled: true },
        "x-shared": {},
        nodes: [
          { id: "a", bash: "echo # $ghost.output", dependsOn: [], retry: { max_attempts: 1 } },
          { id: "b", approval: { message: "Ship $INPUTS.version?" }, timeout: 5 }
        ]
      }
    })
    await load()
    expect((await problems()).map((each) => each.replace(/.*?warning: /, ""))).toEqual([
      "Runfold makes no containers",
      'Unknown key "dependsOn". Did you mean "depends_on"?',
      'A failed or timed-out process is retried only with "on_error: all"',
      expect.stringContaining("$INPUTS.version is not replaced here"),
      '"timeout" has no effect on a node of kind approval'
    ])
  })

  it("gives one definition however it was saved, and wherever", async () => {
    const text = `${HEAD}nodes:\n  - id: café\n    bash: |\n      echo é\n      echo b\n  - id: b\n    command: révise\n`
    const saved = (as: (text: string) => string, name = "révise") =>
      folder({ "main.yaml": as(text), [`.archon/commands/${name}.md`]: as("Look\nagain\n") }).load()
    const clean = await saved((same) => same)
    expect(await saved((each) => `\uFEFF${each.replaceAll("\n", "\r\n")}`)).toEqual(clean)
    expect(await saved((each) => each.replace("nodes:", "# A comment\nnodes:"), "révise".normalize("NFD"))).toEqual(
      clean
    )
  })

  it("may share one anchor among hundreds of nodes", async () => {
    const nodes = Array.from({ length: 300 }, (_, n) => `  - { id: n${n}, <<: *base }`).join("\n")
    const { definition, warnings } = await folder({
      "main.yaml": `${HEAD}x-base: &base { bash: ":" }\nnodes:\n${nodes}`
    }).load()
    expect(warnings).toEqual([])
    expect(Either.getOrThrow(Graph.outline(definition)).nodes).toHaveLength(300)
  })

  it("has a version that follows everything that it reaches, and nothing else", async () => {
    const { load, write } = folder({
      "main.yaml": [
        { id: "a", include: "block" },
        { id: "b", workflow: "child" }
      ],
      "block.yaml": [{ id: "x", command: "review" }],
      "child.yaml": [
        { id: "x", script: "count", runtime: "bun" },
        { id: "back", workflow: "main" }
      ],
      ".runfold/commands/review.md": "Review",
      ".runfold/scripts/tools/count.py": "print(1)"
    })
    const versions = [(await load()).definition.version]
    for (const [file, content] of [
      [".runfold/commands/unused.md", "Other"],
      [".runfold/commands/review.md", "Review well"],
      [".runfold/scripts/tools/count.py", "print(2)"],
      ["block.yaml", echo]
    ]) {
      write(file, content)
      versions.push((await load()).definition.version)
    }
    expect(versions.map((version) => versions.indexOf(version))).toEqual([0, 0, 2, 3, 4])
    expect((await load()).subWorkflows).toEqual([(await load("child.yaml")).definition])
  })
})

describe("names", () => {
  it("are looked up beside the file, then in the nearest project folder", async () => {
    const { load, root } = folder({
      "ci/main.yaml": [
        { id: "a", workflow: "near" },
        { id: "b", workflow: "far" }
      ],
      "ci/.runfold/runs.db": "",
      "ci/any-name.yml": { name: "near", description: "Beside", nodes: echo },
      ".archon/workflows/near.yaml": echo,
      ".archon/workflows/team/far.yaml": echo
    })
    const { subWorkflows } = await load("ci/main.yaml")
    expect(subWorkflows.map(({ name, code }) => [name, code.includes("Beside")])).toEqual([
      ["near", true],
      ["far", false]
    ])
    const found = await Effect.runPromise(Graph.discover({ cwd: `${root}/ci` }))
    expect(found.map(({ name }) => name)).toEqual(["near", "far"])
  })

  it("must be unique", async () => {
    const { problems } = folder({
      "main.yaml": [{ id: "a", workflow: "twin" }],
      "one.yaml": { name: "twin", nodes: echo },
      "two.yaml": { name: "twin", nodes: echo }
    })
    expect(await problems()).toEqual([expect.stringContaining('Both one.yaml and two.yaml are the workflow "twin"')])
  })

  it("are a packaged workflow's own", async () => {
    const { problems } = folder({
      ".archon/workflows/pack/flow/main.yaml": [
        { id: "a", command: "own" },
        { id: "b", command: "projects" }
      ],
      ".archon/workflows/pack/flow/commands/own.md": "Mine",
      ".archon/commands/projects.md": "Not mine"
    })
    expect(await problems(".archon/workflows/pack/flow/main.yaml")).toEqual([
      expect.stringContaining('no command "projects"')
    ])
  })
})
