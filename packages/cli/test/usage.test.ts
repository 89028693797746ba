import { readdirSync } from "node:fs"
import { describe, expect, it } from "vitest"
import manifest from "../package.json" with { type: "json" }
import { makeProgram } from "../src/program/Program.ts"
import { graph, project } from "./support/project.ts"

const ok = graph("ok", [{ id: "a", bash: "echo A" }])
const ESC = "\x1b"

describe("help", () => {
  it("has the version, and no colour when piped", async () => {
    const here = project()
    expect(await here.runfold("--version")).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: "" })
    const help = await here.runfold("help", "run")
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining("Examples:\n  runfold run release.yaml") })
    expect(help.stdout).not.toContain(ESC)
  })

  it("names a fixed port for the inspector, so that its links outlast a restart", async () => {
    expect((await project().runfold("help", "ui")).stdout).toMatch(/--port <port>.*default:\s+7353/s)
  })

  it("gives examples for every command that use only its own flags", () => {
    for (const command of makeProgram().commands.filter((each) => each.description() !== "")) {
      let help = ""
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp()
      const [, examples] = help.split("Examples:")
      expect(examples).toContain(`runfold ${command.name()}`)
      expect(command.options.map(({ long }) => long)).toEqual(
        expect.arrayContaining(examples!.match(/--[\w-]+/g) ?? [])
      )
    }
  })

  it("completes commands, flags, choices and run ids in bash", async () => {
    const here = project({ "ok.yaml": ok })
    await here.runfold("run", "ok.yaml", "--id", "nightly", "--store", "fs:runs")
    const lines = ["re", "list --st", "list --status p", "show --store fs:runs ", "run "]
    const { stdout } = await here.shell(
      `eval "$(runfold completion bash)"; for line in ${lines.map((line) => `'runfold ${line}'`).join(" ")}; do
        COMP_LINE=$line; COMP_POINT=\${#line}; _runfold; echo "\${COMPREPLY[@]}"; done`
    )
    expect(stdout.split("\n")).toEqual([
      "resume reject restart replay",
      "--status --store",
      "pending paused",
      "nightly",
      "",
      ""
    ])
  })
})

describe("bad usage exits 2 with one message, and creates nothing", () => {
  const files = {
    "ok.yaml": ok,
    "bad.yaml":
      "name: bad\ndescription: bad\nnodes:\n  - id: build\n    bash: make\n  - id: b\n    bash: x\n    depends_on: [biuld]\n",
    "notes.txt": "",
    "empty.mjs": "export const flows = []",
    "throws.mjs": 'throw new Error("no database")'
  }
  it.each([
    [["lst"], "Did you mean list?"],
    [["run", "ok.yaml", "--detatch"], "Did you mean --detach?"],
    [["run", "ok.yaml", "two", "words"], "too many arguments"],
    [["run", "ok.yaml", "--input", "{a:1}"], "--input is not JSON"],
    [["run", "ok.yaml", "--input", "@none.json"], 'Cannot read "none.json"'],
    [["run", "ok.yaml", "--store", "runs.db"], "sqlite:FILE"],
    [["run", "ok.yaml", "--store", "mysql://me:secret@host/db"], '"mysql://me:***@host/db" names no store'],
    [["run", "ok.yaml", "--store", "memory", "--detach"], "outlasts"],
    [["run", "ok.yaml", "--detach", "--store", "sqlite::memory:"], "names no store"],
    [["run", "ok.yaml", "--module", "empty.mjs"], "exports none of workflows"],
    [["run", "ok.yaml", "--module", "throws.mjs"], "no database"],
    [["run", "none.yaml"], 'There is no file "none.yaml"'],
    [["run", "bad.yaml"], /bad\.yaml:8:\d+: .*biuld.*build/],
    [["deploy", "notes.txt"], "Cannot tell what kind"],
    [["cancel", ""], "It is empty"],
    [["list", "--limit", "0"], "whole number"],
    [["purge"], "--older-than"],
    [["purge", "--older-than", "30"], "a number and a unit"]
  ])("%j", async (args, message) => {
    const here = project(files)
    const { code, stderr, stdout } = await here.runfold(...args)
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" })
    expect(stderr).toMatch(message)
    expect(stderr.match(/^error: /gm)).toHaveLength(1)
    expect(readdirSync(here.cwd).sort()).toEqual(Object.keys(files).sort())
  })

  it("validate judges every file", async () => {
    const here = project(files)
    const { code, stdout } = await here.runfold("validate", "bad.yaml", "ok.yaml", "none.yaml", "--json")
    expect([code, JSON.parse(stdout).map(({ valid }) => valid)]).toEqual([2, [false, true, false]])
    expect(await here.runfold("validate", "ok.yaml")).toMatchObject({ code: 0, stderr: "" })
    expect(here.exists(".runfold")).toBe(false)
  })
})

describe("--json", () => {
  it("keeps all that a module prints off stdout", async () => {
    const noisy = `import { log } from "node:console"
      console.log("global"); log("imported"); process.stdout.write("raw\\n")
      export const limits = {}`
    const here = project({ "ok.yaml": ok, "noisy.mjs": noisy })
    const { stderr, stdout } = await here.runfold("validate", "ok.yaml", "--module", "noisy.mjs", "--json")
    expect(stderr).toBe("global\nimported\nraw\n")
    expect(JSON.parse(stdout)).toMatchObject([{ valid: true }])
  })
})

describe("reading", () => {
  it("never creates a store", async () => {
    const here = project()
    const commands = [
      "show r",
      "history r",
      "watch r",
      "resume r",
      "cancel r",
      "verify",
      "export r",
      "replay --all",
      "ui"
    ]
    for (const command of commands) {
      expect(await here.runfold(...command.split(" "))).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("no store")
      })
    }
    expect([await here.json("list"), await here.json("list", "--store", "fs:runs")]).toEqual([[], []])
    expect(readdirSync(here.cwd)).toEqual([])
  })

  it("exits 1 on a file that is no store, and leaves it alone", async () => {
    const here = project({ "notes.db": "Not a database, but long enough to be taken for the header of one." })
    const before = here.read("notes.db")
    expect(await here.runfold("list", "--store", "sqlite:notes.db")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("notes.db")
    })
    expect(here.read("notes.db")).toBe(before)
  })

  it("lists, shows and purges", async () => {
    const here = project({ "ok.yaml": ok, "fail.yaml": graph("fail", [{ id: "a", bash: "exit 3" }]) })
    await here.runfold("run", "ok.yaml", "--id", "ab")
    await here.runfold("run", "fail.yaml", "--id", "abc1")
    await here.runfold("run", "ok.yaml", "--id", "abd", "--detach")
    const ids = async (...flags: Array<string>) => (await here.json("list", ...flags)).map(({ runId }) => runId)
    expect(await here.json("show", "ab")).toMatchObject({
      runId: "ab",
      workflow: "ok",
      version: expect.any(String),
      status: "completed",
      output: "A",
      children: [],
      steps: [{ stepId: "a", status: "completed", output: "A" }]
    })
    expect((await here.runfold("show", "abc1")).stdout).toMatch(/Run +abc1\n[^]*✘ a +failed/)
    expect((await here.runfold("show", "ab", "--step", "a")).stdout).toContain("Output (text)\n  A\n")
    expect(await here.runfold("show", "x")).toMatchObject({ code: 2, stderr: 'error: There is no run "x"\n' })
    expect(await ids("--limit", "2")).toEqual(["abd", "abc1"])
    expect(await ids("--status", "failed", "completed", "--workflow", "ok")).toEqual(["ab"])
    expect(await here.json("purge", "--older-than", "1h")).toEqual({ purged: [] })
    expect((await here.runfold("purge", "abd")).code).toBe(2)
    expect(await here.json("purge", "abc1")).toEqual({ purged: ["abc1"] })
    expect(await here.json("purge", "--older-than", "0s")).toEqual({ purged: ["ab"] })
    expect(await ids()).toEqual(["abd"])
  })
})

describe("users' text", () => {
  const hostile = `${ESC}]0;title\x07${ESC}[5m\x9b2J\u202e\rx`
  const files = {
    "a.yaml": graph(`name${hostile}`, [
      { id: "say", bash: 'printf %s "$ARGUMENTS"' },
      { id: "fail", bash: 'printf %s "$ARGUMENTS" >&2; exit 1' },
      { id: "ask", approval: { message: "$say.output" }, depends_on: ["say"] }
    ])
  }
  const isActive = (text: string) =>
    [`${ESC}]`, `${ESC}[5m`, "\x07", "\x9b", "\u202e", "\rx"].some((part) => text.includes(part))

  it("stays text in every command, and is exact in JSON", async () => {
    const here = project(files)
    const id = `id${hostile}`
    const paused = await here.runfold("run", "a.yaml", hostile, "--id", id)
    const commands = [
      ["list"],
      ["show", id],
      ["show", id, "--step", "say"],
      ["history", id],
      ["show", id, "--json"],
      ["show", hostile],
      [hostile]
    ]
    const results = [paused, ...(await Promise.all(commands.map((args) => here.runfold(...args))))]
    for (const { stderr, stdout } of results) {
      expect(stdout + stderr).toContain("\\u001b]0;title")
      expect(isActive(stdout + stderr) || (stdout + stderr).includes(ESC)).toBe(false)
    }
    expect((await here.json("show", id, "--step", "say")).output).toBe(hostile)
    expect((await here.shell(/runfold reject .*/.exec(paused.stdout)![0])).code).toBe(4)
  })

  it("stays text in the coloured tree and at the question", async () => {
    const run = project(files).inTerminal("run", "a.yaml", hostile)
    await run.says("Decision")
    expect(run.output()).toContain(`${ESC}[32m✔`)
    expect(run.output()).toContain("\\u001b]0;title")
    expect(isActive(run.output())).toBe(false)
  })

  it("has no colour on a terminal under NO_COLOR", async () => {
    const { stdout } = await project({ "ok.yaml": ok }, { env: { NO_COLOR: "1" } }).inTerminal("run", "ok.yaml").done
    expect(stdout).toContain("✔ a")
    expect(stdout).not.toMatch(new RegExp(`${ESC}\\[\\d+m`))
  })
})
