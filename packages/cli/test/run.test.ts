import { describe, expect, it, onTestFinished } from "vitest"
import { hasPostgres, query, startPostgres } from "../../../tests/support/postgres.ts"
import { app } from "./support/binary.ts"
import { graph, holdAt, project } from "./support/project.ts"

const greet = (word = "Hello") =>
  graph("greet", [{ id: "say", bash: `echo ${word} "$ARGUMENTS" $INPUTS.mark` }], {
    inputs: { mark: { default: "!" } }
  })

describe("run", () => {
  it.each(["sqlite:deep/er/runs.db", "fs:runs", "memory"])("completes a graph on %s", async (store) => {
    const here = project({ "greet.yaml": greet() }, { env: { RUNFOLD_STORE: store } })
    const { code, stderr, stdout } = await here.runfold("run", "greet.yaml", "world", "--id", "r")
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" })
    expect(
      stdout
        .replace(/ {2}[\d.]+m?s$/gm, "  TIME")
        .replace(/transcript .*/, "transcript PATH")
        .split("\n")
    ).toEqual([
      "started   greet (run r)  transcript PATH",
      "started   say",
      "completed say  TIME",
      "completed greet (run r)  TIME",
      "",
      "Hello world !",
      ""
    ])
    expect(here.read(/transcript (.*)/.exec(stdout)![1]!.slice(here.cwd.length))).toContain("Hello world !")
    expect((await here.json("list")).length).toBe(store === "memory" ? 0 : 1)
    expect(here.exists(".runfold/runs.db")).toBe(false)
  })

  it.runIf(hasPostgres())("is followed and cancelled from other processes on PostgreSQL", async () => {
    const postgres = await startPostgres()
    onTestFinished(postgres.close)
    const here = project(
      { "a.yaml": graph("a", [{ id: "work", bash: holdAt("work") }]) },
      { env: { RUNFOLD_STORE: await postgres.createDatabase() } }
    )
    expect((await here.runfold("list")).code).toBe(1)
    const run = here.start("run", "a.yaml", "--id", "r")
    await here.reached("work")
    const watch = here.start("watch", "r")
    await watch.says("started   work")
    await here.runfold("cancel", "r")
    expect(await watch.done).toEqual({ ...(await run.done), code: 4 })
  })

  it.runIf(hasPostgres())("takes the schema and hints of a PostgreSQL store from its URL", async () => {
    const postgres = await startPostgres()
    onTestFinished(postgres.close)
    const url = `${postgres.url}?schema=public&application_name=mine`
    const here = project(
      { "a.yaml": graph("a", [{ id: "work", bash: holdAt("work") }]) },
      { env: { RUNFOLD_STORE: `${url}&runfold_schema=tenant%20a&runfold_hints=false` } }
    )
    here.start("run", "a.yaml")
    await here.reached("work")
    expect(await query(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'runfold_format'")).toEqual([
      { schemaname: "tenant a" }
    ])
    const sessions = await query(postgres.url, "SELECT query FROM pg_stat_activity WHERE application_name = 'mine'")
    expect(sessions).not.toEqual([])
    expect(JSON.stringify(sessions)).not.toMatch(/LISTEN|pg_notify/)
    for (const wrong of ["runfold_hints=off", "runfold_shema=a"]) {
      expect(await here.runfold("list", "--store", `${url}&${wrong}`)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("runfold_hints")
      })
    }
  })

  it("reads the input from a flag, a file with a byte order mark, or stdin", async () => {
    const here = project({ "greet.yaml": greet(), "in.json": '\ufeff{\r\n"mark": "é"}\r\n' })
    expect((await here.json("run", "greet.yaml", "a", "--input", '{"mark":"?"}')).output).toBe("Hello a ?")
    expect((await here.json("run", "greet.yaml", "b", "--input", "@in.json")).output).toBe("Hello b é")
    expect((await here.shell("runfold run greet.yaml c --input @- < in.json")).stdout).toMatch(/Hello c é\n$/)
  })

  it("exits 1 on a failure, and resume runs only what failed", async () => {
    const here = project({
      "a.yaml": graph("a", [
        { id: "first", bash: "echo ran >> first.log" },
        { id: "second", bash: "cat needed", depends_on: ["first"] }
      ])
    })
    const failed = await here.runfold("run", "a.yaml", "--id", "r")
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: .*second[^]*runfold resume r\n$/) })
    here.write("needed", "here")
    here.write("a.yaml", "The run has pinned its file")
    expect(await here.json("resume", "r")).toMatchObject({ status: "completed", output: "here" })
    expect(here.read("first.log")).toBe("ran\n")
    expect((await here.runfold("watch", "r")).code).toBe(0)
  })

  it("stays through a sub-run's retry while the parent is busy, and watch later prints the same", async () => {
    const retry = { max_attempts: 1, delay_ms: 1000, on_error: "all" }
    const here = project({
      "child.yaml": graph("child", [
        { id: "flaky", bash: "[ -e tried ] || { touch tried; exit 1; }; touch busy.go", retry }
      ]),
      "parent.yaml": graph("parent", [
        { id: "sub", workflow: "child" },
        { id: "busy", bash: holdAt("busy") }
      ])
    })
    const ran = await here.runfold("run", "parent.yaml", "--id", "r")
    expect(ran).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/retrying {2}sub › flaky[^]*completed sub › flaky/)
    })
    // Runs that go on side by side have no order between them.
    expect((await here.runfold("watch", "r")).stdout.split("\n").sort()).toEqual(ran.stdout.split("\n").sort())
    const events = (await here.runfold("watch", "r", "--json")).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
    expect(new Set(events.map(({ runId }) => runId)).size).toBe(2)
  })

  it("starts nothing new for a known id", async () => {
    const here = project({ "a.yaml": graph("a", [{ id: "once", bash: "echo ran >> log" }]), "greet.yaml": greet() })
    const twice = await Promise.all([1, 2].map(() => here.runfold("run", "a.yaml", "--id", "r")))
    expect([twice.map(({ code }) => code), here.read("log")]).toEqual([[0, 0], "ran\n"])
    const other = await here.runfold("run", "greet.yaml", "--id", "r")
    expect(other).toEqual({ code: 2, stdout: "", stderr: 'error: The id "r" belongs to a run of workflow "a"\n' })
  })

  it("finishes when its reader has gone", async () => {
    const here = project({ "a.yaml": graph("a", [{ id: "work", bash: holdAt("work") }]) })
    const run = here.start("run", "a.yaml", "--id", "r")
    await run.says("started   work")
    run.child.stdout.destroy()
    here.release("work")
    expect([(await run.done).code, await here.status("r")]).toEqual([0, "completed"])
  })

  it("gives prompts to the agent, and starts nothing without one", async () => {
    const here = project({
      "a.yaml": graph("a", [{ id: "ask", prompt: "shout $ARGUMENTS on $BASE_BRANCH: $CONTEXT" }])
    })
    expect(await here.runfold("run", "a.yaml")).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("agent")
    })
    expect(await here.json("list")).toEqual([])
    const flags = ["--base-branch", "main", "--context", "urgent", "--agent", "tr a-z A-Z"]
    expect((await here.json("run", "a.yaml", "this", ...flags)).output).toBe("SHOUT THIS ON MAIN: URGENT")
  })

  it("says where a graph's worktree is, and makes none under --no-worktree", async () => {
    const here = project({ ".archon/workflows/a.yaml": graph("a", [{ id: "ask", prompt: "hello" }]) })
    const commit = "git init -q; git -c user.name=Test -c user.email=test@example.com commit -qm first --allow-empty"
    const agent = ["--agent", "git branch --show-current"]
    const { output } = await here.json("run", "a", "--agent", `${commit}; pwd`)
    const { stdout, stderr } = await here.runfold("run", "a", "--id", "r", ...agent)
    expect(stdout + stderr).toContain(`Worktree: ${output.trim()}/.runfold/worktrees/r-`)
    expect((await here.json("run", "a", "--no-worktree", ...agent)).output).not.toContain("runfold/")
  })

  it("forgets no reply on a restart that has no agent to ask again", async () => {
    const here = project({ "a.yaml": graph("a", [{ id: "ask", prompt: "hello" }]) })
    expect((await here.runfold("run", "a.yaml", "--id", "r", "--agent", "cat")).code).toBe(0)
    expect(await here.runfold("restart", "r")).toMatchObject({ code: 2, stderr: expect.stringContaining("--agent") })
    expect(await here.json("show", "r")).toMatchObject({ status: "completed", output: "hello" })
    expect(await here.json("restart", "r", "--agent", "tr a-z A-Z")).toMatchObject({ output: "HELLO" })
  })

  it("forgets steps on evict and restart", async () => {
    const nodes = [
      { id: "a", bash: "printf a >> log" },
      { id: "b", bash: "printf b >> log", depends_on: ["a"] }
    ]
    const here = project({ "a.yaml": graph("a", nodes) })
    await here.runfold("run", "a.yaml", "--id", "r")
    expect(await here.runfold("evict", "r", "c")).toEqual({
      code: 2,
      stdout: "",
      stderr: 'error: Run "r" has no step "c"\n'
    })
    expect([(await here.runfold("evict", "r", "b")).code, here.read("log")]).toEqual([0, "abb"])
    expect([(await here.runfold("restart", "r")).code, here.read("log")]).toEqual([0, "abbab"])
  })
})

describe("a name", () => {
  it("starts the active version, which running a file does not change", async () => {
    const here = project({ "one.yaml": greet("One"), "two.yaml": greet("Two"), "three.yaml": greet("Three") })
    const output = async (...flags: Array<string>) => (await here.json("run", "greet", "x", ...flags)).output
    expect(await here.json("deploy", "one.yaml", "--version", "1")).toEqual({
      name: "greet",
      version: "1",
      active: true
    })
    const { version } = await here.json("deploy", "two.yaml", "--no-activate")
    await here.runfold("run", "three.yaml")
    expect([await output(), await output("--version", version)]).toEqual(["One x !", "Two x !"])
    await here.runfold("activate", "greet", version)
    expect(await output()).toBe("Two x !")
    expect((await here.json("versions", "greet")).map(({ active }) => active)).toEqual([false, true, false])
    expect(await here.runfold("deploy", "two.yaml", "--version", "1")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Versions are immutable")
    })
  })

  it("is looked for in the project folder", async () => {
    const here = project({ ".archon/workflows/any-name.yml": greet() })
    expect(await here.runfold("run", "gret")).toMatchObject({ code: 2, stderr: expect.stringContaining("greet") })
    expect(here.exists(".runfold")).toBe(false)
    expect((await here.json("run", "greet", "you")).output).toBe("Hello you !")
  })
})

describe("--module", () => {
  it("runs an Effect workflow with its services, through a signal", async () => {
    const here = project()
    const paused = await here.runfold("run", "order", "--module", app, "--input", '{"count":3}', "--id", "r", "--json")
    expect(paused).toMatchObject({ code: 3, stderr: expect.stringMatching(/pricing[^]*runfold signal r paid JSON/) })
    expect(JSON.parse(paused.stdout).pending).toEqual([
      { runId: "r", stepId: "payment", kind: "signal", signal: "paid" }
    ])
    expect((await here.runfold("signal", "r", "paid", '{"by":"Ada"}')).code).toBe(0)
    expect(await here.runfold("resume", "r")).toMatchObject({ code: 2, stderr: expect.stringContaining("--module") })
    expect((await here.json("resume", "r", "--module", app)).output).toEqual({ total: 21, by: "Ada" })
  })

  it("refuses an input that does not fit", async () => {
    const refused = await project().runfold("run", "order", "--module", app, "--input", '{"count":"three"}')
    expect(refused).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("count") })
  })
})
