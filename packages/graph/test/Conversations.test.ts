import { SqliteStore } from "@runfold/adapter-sqlite"
import { RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import { dirname } from "node:path"
import { json } from "node:stream/consumers"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { AgentError } from "../src/index.ts"
import { folder } from "./Folder.ts"
import { project, run } from "./Harness.ts"

const ask = (id, depends_on = [], more = {}) => ({ id, prompt: `Do ${id}`, depends_on, ...more })
const bash = (id, depends_on = [], more = {}) => ({ id, bash: "echo ok", depends_on, ...more })
const loop = (id, depends_on = [], more = {}, outside = {}) => ({
  id,
  depends_on,
  loop: { prompt: "Again after $LOOP_PREV_OUTPUT", until: "DONE", max_iterations: 3, ...more },
  ...outside
})
const group = (id, nodes, more = {}) => ({ id, loop_group: { nodes, until: "DONE", max_iterations: 3, ...more } })

const agent = ({ stepId, iteration }) => (iteration === 3 ? "DONE" : `Did ${stepId}`)
const conversations = (requests) =>
  Object.fromEntries(requests.map(({ stepId, history }) => [stepId, history.map((each) => each.stepId).join(" ")]))

describe("a prompt's conversation", () => {
  it.each([
    ["goes along a chain", [ask("a"), ask("b", ["a"]), ask("c", ["a", "b"])], { a: "", b: "a", c: "a b" }],
    [
      "passes over other nodes, and skipped ones",
      [
        ask("a"),
        bash("x", ["a"]),
        ask("no", ["x"], { when: "$x.output == 'no'" }),
        ask("b", ["no"], { trigger_rule: "all_done" })
      ],
      { a: "", b: "a" }
    ],
    [
      "begins anew in parallel nodes, and where they join",
      [ask("a"), ask("b", ["a"]), ask("c", ["a"]), ask("d", ["b", "c"]), ask("e", ["d"])],
      { a: "", b: "", c: "", d: "", e: "d" }
    ],
    [
      "begins anew where it is told to",
      [ask("a"), ask("b", ["a"], { context: "fresh" }), ask("c", ["b"])],
      { a: "", b: "", c: "b" }
    ],
    [
      "is shared with a parallel node that asks for it",
      [ask("a"), ask("b", ["a"], { context: "shared" }), ask("c", ["a"])],
      { a: "", b: "a", c: "" }
    ],
    [
      "branches from the node that it resumes",
      [
        ask("a"),
        ask("b", ["a"]),
        ask("c", ["b"]),
        ask("d", ["c"], { context: { resume: "b" } }),
        ask("e", ["c"], { context: { resume: "a" } })
      ],
      { a: "", b: "a", c: "a b", d: "a b", e: "a" }
    ],
    ["ends at another provider", [ask("a"), ask("b", ["a"], { provider: "other" })], { a: "", b: "" }],
    [
      "goes through a loop's iterations, and on after it",
      [ask("a"), loop("l", ["a"]), ask("b", ["l"])],
      { a: "", "l/1": "", "l/2": "l/1", "l/3": "l/1 l/2", b: "l/1 l/2 l/3" }
    ],
    [
      "is each iteration's own under fresh_context",
      [ask("a"), loop("l", ["a"], { fresh_context: true }, { context: "shared" }), ask("b", ["l"])],
      { a: "", "l/1": "a", "l/2": "", "l/3": "", b: "l/3" }
    ],
    [
      "goes from the end of a group's body to its next iteration",
      [group("g", [bash("x"), ask("a", ["x"])])],
      { "g/1/a": "", "g/2/a": "g/1/a", "g/3/a": "g/1/a g/2/a" }
    ],
    [
      "stays in one iteration of a group under fresh_context",
      [group("g", [ask("a"), ask("b", ["a"])], { fresh_context: true })],
      { "g/1/a": "", "g/1/b": "g/1/a", "g/2/a": "", "g/2/b": "g/2/a", "g/3/a": "", "g/3/b": "g/3/a" }
    ],
    [
      "goes into an include, whose names are its own",
      [ask("a"), { id: "i", include: "block", depends_on: ["a"] }, ask("z", ["i"], { context: { resume: "i__a" } })],
      { a: "", i__a: "a", i__b: "", i__c: "a i__a", z: "a i__a" }
    ]
  ])("%s", async (_name, nodes, expected) => {
    const block = [ask("a"), ask("b", ["a"], { context: "fresh" }), ask("c", ["b"], { context: { resume: "a" } })]
    const { start, requests } = project({ "main.yaml": nodes, "block.yaml": block }, { agent })
    expect((await start()).status).toBe("completed")
    expect(conversations(requests)).toEqual(expected)
  })

  it("has what was asked and answered, in another engine, and after an output in a prompt has changed", async () => {
    const nodes = [
      { id: "clock", bash: "echo >> ticks; wc -l < ticks", always_run: true },
      { id: "hold", bash: "echo same", depends_on: ["clock"] },
      loop("l", ["hold"], { prompt: "At $clock.output after $LOOP_PREV_OUTPUT" }),
      ask("b", ["l"])
    ]
    const fails = (request) => (request.nodeId === "b" ? new AgentError({ message: "No" }) : agent(request))
    const first = project(nodes, { agent: fails, store: (root) => SqliteStore.layer({ filename: `${root}/runs.db` }) })
    await first.start()
    await first.close()
    const second = project({}, { agent, store: () => SqliteStore.layer({ filename: first.path("runs.db") }) })
    expect((await second.resume()).outputs.clock).toBe("2")
    expect(second.requests.map(({ history }) => history)).toEqual([
      [
        { nodeId: "l", stepId: "l/1", iteration: 1, prompt: "At 1 after ", reply: "Did l/1" },
        { nodeId: "l", stepId: "l/2", iteration: 2, prompt: "At 1 after Did l/1", reply: "Did l/2" },
        { nodeId: "l", stepId: "l/3", iteration: 3, prompt: "At 1 after Did l/2", reply: "DONE" }
      ]
    ])
  })

  it("fails its node if the one that it resumes did not complete", async () => {
    const nodes = [
      bash("x"),
      ask("a", ["x"], { when: "$x.output == 'no'" }),
      ask("b", ["a"], { trigger_rule: "all_done", context: { resume: "a" } })
    ]
    expect((await run(nodes, undefined, { agent })).errors.b).toContain('"a", which did not complete')
  })

  it("reaches a command in a file that is then deleted, with secrets that the log lacks", async () => {
    vi.stubEnv("DEPLOY_TOKEN", "hunter2-hunter2")
    onTestFinished(() => void vi.unstubAllEnvs())
    const nodes = [
      { id: "x", bash: "echo $DEPLOY_TOKEN" },
      ask("a", ["x"], { prompt: "Use $x.output" }),
      ask("b", ["a"])
    ]
    const { start, lines, call } = project(nodes, { agent: 'cp "$AGENT_HISTORY" "seen-$AGENT_NODE"; cat' })
    const { transcriptPath } = await start()
    const said = "Use hunter2-hunter2"
    expect([lines("seen-a"), JSON.parse(lines("seen-b")[0])]).toEqual([
      ["[]"],
      [{ nodeId: "a", stepId: "a", prompt: said, reply: said }]
    ])
    const events = await call(Effect.flatMap(RunQuery, (query) => Stream.runCollect(query.history("run"))))
    expect(JSON.stringify(events)).not.toContain("hunter2")
    expect(readdirSync(dirname(transcriptPath)).filter((name) => name.includes("-"))).toEqual([])
  })

  it("goes on when a secret that was said in it has since been replaced", async () => {
    vi.stubEnv("DEPLOY_TOKEN", "hunter2-hunter2")
    onTestFinished(() => void vi.unstubAllEnvs())
    const nodes = [ask("a"), { id: "gate", approval: { message: "Go?" }, depends_on: ["a"] }, ask("b", ["gate"])]
    const { start, answer, requests } = project(nodes, { agent: () => `Used ${process.env.DEPLOY_TOKEN}` })
    await start()
    vi.stubEnv("DEPLOY_TOKEN", "hunter3-hunter3")
    expect((await answer("approve")).errors.b).toBeUndefined()
    expect(requests[1].history).toMatchObject([{ reply: expect.stringMatching(/^Used <secret:DEPLOY_TOKEN:/) }])
  })

  it("reaches a model through the manual's agent script", async () => {
    const model = createServer(async (request, response) => {
      const { messages } = await json(request)
      const content = messages.map((message) => `${message.role}: ${message.content}`).join(", ")
      response.end(JSON.stringify({ choices: [{ message: { content: `(${content})` } }] }))
    })
    await once(model.listen(0, "127.0.0.1"), "listening")
    onTestFinished(() => void model.close())
    const manual = readFileSync(new URL("../../../docs/graphs.md", import.meta.url), "utf8")
    const files = { "main.yaml": [ask("a"), ask("b", ["a"])], "agent.mjs": /```js\n([^]*?)```/.exec(manual)[1] }
    const command = `MODEL_URL=http://127.0.0.1:${model.address().port} "${process.execPath}" agent.mjs`
    expect((await run(files, undefined, { agent: command })).output).toBe(
      "(user: Do a, assistant: (user: Do a), user: Do b)"
    )
  })

  it.each([
    [{ resume: "ghost" }, '"ghost", which does not exist'],
    [{ resume: "c" }, 'Node "b" can resume the conversation of "c" only if it depends on it'],
    [{ resume: "b" }, "only if it depends on it"],
    [{ resume: "a" }, '"a", which is no prompt, command or loop'],
    ["frsh", '"context" must be fresh, shared or { resume: NODE }, not "frsh"']
  ])("cannot be loaded with the context %j", async (context, message) => {
    const { problems } = folder({ "main.yaml": [bash("a"), ask("b", ["a"], { context }), ask("c", ["b"])] })
    expect(await problems()).toEqual([expect.stringMatching(/^main.yaml:1:\d+: error: /)])
    expect((await problems())[0]).toContain(message)
  })
})

describe("a reply that does not fit output_format", () => {
  const output_format = { type: "object", properties: { n: { type: "number" } }, required: ["n"] }
  const nodes = [ask("a", [], { output_format }), ask("b", ["a"])]

  it("is asked for again with the reason, and only the one that fits is kept", async () => {
    const replies = ["Sure!", " ", '{"n": "1"}', '{"n": 1.50}', "Fine"]
    const { start, requests } = project(nodes, { agent: () => replies.shift() })
    expect((await start()).outputs).toEqual({ a: { n: 1.5 }, b: "Fine" })
    expect(requests.slice(1, 4).map(({ prompt }) => prompt)).toEqual(
      ['not JSON, but "Sure!"', "reply is blank", "reply/n must be number"].map((why) =>
        expect.stringMatching(new RegExp(`^Do a\n[^]*${why}[^]*"required"`))
      )
    )
    expect(requests[3].history.map(({ reply }) => reply)).toEqual(["Sure!", " ", '{"n": "1"}'])
    expect(new Set(requests.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(5)
    expect(requests[4].history).toMatchObject([{ prompt: "Do a", reply: '{"n":1.50}' }])
  })

  it("fails its node after three more", async () => {
    const { start, requests } = project(nodes, { agent: () => "{}" })
    expect([(await start()).errors.a, requests.length]).toEqual([expect.stringContaining("(asked 4 times)"), 4])
  })
})

describe("config.yaml", () => {
  const CONFIG = `assistant: claude
assistants:
  claude: { model: sonnet, effort: low }
  codex: { model: gpt }
tiers:
  large: { provider: claude, model: opus, effort: max }
aliases:
  "@mini": { provider: pi, model: mini }
`
  it.each([
    [{}, {}, { provider: "claude", model: "sonnet", effort: "low" }],
    [{}, { model: "large" }, { provider: "claude", model: "opus", effort: "max" }],
    [{ effort: "high" }, { model: "large" }, { provider: "claude", model: "opus", effort: "high" }],
    [{ model: "large" }, { model: "haiku" }, { provider: "claude", model: "haiku", effort: "low" }],
    [{ model: "large", fallbackModel: "haiku" }, { provider: "codex" }, { provider: "codex", model: "gpt" }],
    [{ model: "opus" }, { provider: "claude" }, { provider: "claude", model: "opus", effort: "low" }],
    [{ model: "opus" }, { provider: "other" }, { provider: "other" }],
    [{ provider: "codex" }, { model: "@mini" }, { provider: "pi", model: "mini" }],
    [{ model: "@mini" }, { model: "maxi" }, { provider: "pi", model: "maxi" }],
    [{}, { model: "constructor", provider: "constructor" }, { provider: "constructor", model: "constructor" }]
  ])("gives a node of a workflow with %j and its own %j the settings %j", async (workflow, node, expected) => {
    const files = { "main.yaml": { ...workflow, nodes: [ask("a", [], node)] }, ".runfold/config.yaml": CONFIG }
    const { start, requests } = project(files, { agent })
    await start()
    expect(requests[0].settings).toEqual(expected)
  })

  it("gives the variables, which a run keeps when the file changes", async () => {
    const { start, answer, write, load } = project({
      "main.yaml": [
        { id: "gate", approval: { message: "Go?" } },
        { id: "a", bash: "echo $BASE_BRANCH $DOCS_DIR", depends_on: ["gate"] }
      ],
      ".archon/config.yaml": "worktree: { baseBranch: dev }\ndocs: { path: manual }"
    })
    const { version } = await start()
    write(".archon/config.yaml", "worktree: { baseBranch: main }")
    expect((await load()).definition.version).not.toBe(version)
    expect((await answer("approve")).output).toBe("dev manual")
  })

  it("warns once of each key that has no effect, and stores none", async () => {
    const { problems, load } = folder({
      "main.yaml": [{ id: "sub", workflow: "child" }, ask("a", [], { model: "@mnii" })],
      ".archon/workflows/child.yaml": [bash("a")],
      ".archon/config.yaml": `env: { KEY: hunter2 }
worktree: { basebranch: dev }
assistants: { pi: { env: { KEY: hunter2 } } }
aliases: { "@mini": { model: m, env: { KEY: hunter2 } } }
tiers: { large: { model: l, env: { KEY: hunter2 } } }`
    })
    expect(await problems()).toEqual([
      expect.stringMatching(/^main.yaml.*no alias "@mnii".*Did you mean "@mini"/),
      '.archon/config.yaml:1:1: warning: "env" has no effect in Runfold',
      '.archon/config.yaml:2:13: warning: "basebranch" has no effect in Runfold. Did you mean "baseBranch"?',
      expect.stringContaining('.archon/config.yaml:3:21: warning: "env" has no effect'),
      expect.stringContaining('.archon/config.yaml:4:33: warning: "env" has no effect'),
      expect.stringContaining('.archon/config.yaml:5:29: warning: "env" has no effect')
    ])
    expect(JSON.stringify(await load())).not.toContain("hunter2")
  })

  it.each([
    ["", undefined],
    ["# All is commented out\n", undefined],
    ["---\nworktree:\nassistants:\n  claude:\n", undefined],
    ["worktree:\n  baseBranch: 1.10", '2:3: error: "baseBranch" must be text'],
    ["worktree:\n  path: ../out", '2:3: error: "path" must be a path inside the repository'],
    ["worktree:\n  copyFiles: [.env, /etc/hosts]", '2:21: error: Item 2 of "copyFiles" must be a path inside'],
    ["worktree:\n  copyFiles: [./.git/config]", "must be a path inside"],
    ["aliases:\n  mini: { model: m }", '2:3: error: An alias begins with @, in quotes: "@mini"'],
    ["assistants:\n  claude: sonnet", '"claude" must be a mapping'],
    ["tiers:\n  small: haiku", '"small" must be a mapping'],
    ["- a", "The file must be a mapping"]
  ])("with the text %j has the problem %j", async (text, problem) => {
    const { problems } = folder({ "main.yaml": [ask("a", [], { model: "small" })], ".archon/config.yaml": text })
    expect(await problems()).toEqual(problem === undefined ? [] : [expect.stringContaining(problem)])
  })

  it("is not taken from Archon's folder in the user's home", async () => {
    const { root, load } = folder({ "work/main.yaml": [bash("a")], ".archon/config.yaml": "assistant: pi" })
    vi.stubEnv("HOME", root)
    onTestFinished(() => void vi.unstubAllEnvs())
    expect((await load("work/main.yaml")).definition.code).not.toContain("project")
  })
})
