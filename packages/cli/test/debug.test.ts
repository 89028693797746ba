import { createRequire } from "node:module"
import { describe, expect, it } from "vitest"
import { app, changedApp } from "./support/binary.ts"
import { graph, project } from "./support/project.ts"

const pipeline = (first = "build") =>
  graph("pipeline", [
    { id: first, bash: 'echo ran >> log; echo "built $ARGUMENTS"' },
    { id: "review", approval: { message: "Ship?" }, depends_on: [first] },
    { id: "ship", bash: "echo shipped", depends_on: ["review"] }
  ])

const paused = async () => {
  const here = project({ "a.yaml": pipeline(), "renamed.yaml": pipeline("make") })
  expect((await here.runfold("run", "a.yaml", "one", "--id", "one")).code).toBe(3)
  return here
}

describe("replay", () => {
  it("passes the pinned graph and names where a candidate diverges, running and writing nothing", async () => {
    const here = await paused()
    const before = await here.history("one")
    expect(await here.runfold("replay", "one")).toMatchObject({ code: 0, stdout: expect.stringContaining("replays") })
    expect(await here.runfold("replay", "one", "--against", "renamed.yaml")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/diverges at event 3.*\n.*"build"\n.*"make".*\n.*What to do/)
    })
    expect([await here.history("one"), here.read("log")]).toEqual([before, "ran\n"])
    expect(await here.json("versions", "pipeline")).toHaveLength(1)
  })

  it("--all gates a deploy of Effect code, and does not pass what it cannot check", async () => {
    const here = await paused()
    for (const id of ["a", "b"])
      await here.runfold("run", "order", "--module", app, "--input", '{"count":1}', "--id", id)
    expect(await here.runfold("replay", "--all", "--module", app)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("[3/3]")
    })
    const changed = await here.runfold("replay", "--all", "--module", changedApp, "--against", "order", "--json")
    expect([changed.code, JSON.parse(changed.stdout)]).toMatchObject([1, { diverged: 2, unchecked: 0 }])
    expect(await here.runfold("replay", "--all")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("3 open runs: 0 diverged, 2 could not be checked")
    })
  })
})

it("shows an earlier state, forks from it, and compares the runs", async () => {
  const here = await paused()
  const built = (await here.eventsOf("one", "StepCompleted"))[0].position
  await here.runfold("approve", "one")
  expect((await here.json("show", "one", "--at", String(built - 1))).steps).toMatchObject([
    { status: "running", output: null }
  ])
  expect(await here.runfold("show", "one", "--at", "999")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has only")
  })
  expect((await here.runfold("history", "one")).stdout).toMatch(
    new RegExp(`^ +${built} .* StepCompleted +build output="built one"$`, "m")
  )

  expect((await here.runfold("fork", "one", "--at", String(built), "--id", "two")).stdout).toContain(
    "runfold resume two"
  )
  expect((await here.runfold("resume", "two")).code).toBe(3)
  expect(await here.runfold("diff", "one", "two")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/step ship\n- .*shipped.*\n\+ \(none\)/)
  })
  await here.runfold("approve", "two")
  expect(await here.runfold("diff", "one", "two")).toMatchObject({ code: 0, stdout: "The runs do not differ.\n" })
  expect(here.read("log")).toBe("ran\n")
})

describe("export and import", () => {
  it("move a tree to another store, where it goes on", async () => {
    const here = project({
      "a.yaml": pipeline(),
      "top.yaml": graph("top", [{ id: "sub", workflow: "pipeline", input: "é\u009b" }])
    })
    await here.runfold("run", "top.yaml", "--id", "r")
    expect(await here.shell("runfold export r | runfold import - --store fs:laptop")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Imported 2 runs")
    })
    expect(await here.json("show", "r", "--store", "fs:laptop")).toMatchObject({ held: true })
    expect(await here.json("approve", "r", "--store", "fs:laptop")).toMatchObject({
      status: "completed",
      output: "shipped"
    })
    expect([await here.status("r"), here.read("log")]).toEqual(["paused", "ran\n"])
  })

  it("put no file in the place of a pipe or a link", async () => {
    const here = project({ "a.yaml": graph("a", [{ id: "a", bash: "true" }]) })
    await here.runfold("run", "a.yaml", "--id", "r")
    await here.shell("mkfifo pipe; ln -s a.yaml link")
    for (const name of ["pipe", "link"]) {
      expect(await here.runfold("export", "r", "--output", name)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("not a regular file")
      })
    }
    expect((await here.shell("test -p pipe && test -L link")).code).toBe(0)
  })

  it("import nothing from a cut file", async () => {
    const here = await paused()
    expect((await here.runfold("export", "one", "--output", "none/run.jsonl")).code).toBe(2)
    expect((await here.runfold("export", "one", "--output", "run.jsonl")).code).toBe(0)
    here.write("cut.jsonl", here.read("run.jsonl").slice(0, -200))
    expect((await here.runfold("import", "cut.jsonl", "--store", "fs:laptop")).code).toBe(2)
    expect(await here.json("list", "--store", "fs:laptop")).toEqual([])
    expect(await here.json("import", "run.jsonl", "--store", "fs:laptop")).toEqual({ runId: "one", runs: 1 })
  })
})

it("verify names a wrong index, and rebuilds it", async () => {
  const here = await paused()
  expect((await here.runfold("verify")).code).toBe(0)
  const Database = createRequire(new URL("../../adapter-sqlite/", import.meta.url))("better-sqlite3")
  new Database(here.path(".runfold/runs.db"))
    .exec("UPDATE streams SET status = 'failed' WHERE status = 'paused'")
    .close()
  expect(await here.runfold("verify")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/one: [^]*runfold verify --rebuild/)
  })
  expect(await here.runfold("verify", "--rebuild")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("(rebuilt)")
  })
  expect(await here.json("list")).toMatchObject([{ status: "paused" }])
})

it("upgrades the runs that fit, says what to do about the others, and can be repeated", async () => {
  const gate = (id, ...depends_on) => ({ id, approval: { message: "Go?" }, depends_on })
  const here = project({
    "1.yaml": graph("gates", [gate("a"), gate("b", "a")]),
    "2.yaml": graph("gates", [gate("a"), { id: "new", bash: "echo new", depends_on: ["a"] }, gate("b", "new")])
  })
  await here.runfold("run", "1.yaml", "--id", "past")
  await Promise.all([
    here.runfold("run", "1.yaml", "--id", "fits"),
    here.runfold("approve", "past"),
    here.runfold("deploy", "2.yaml", "--version", "2")
  ])
  const all = ["upgrade", "--workflow", "gates", "--version", "2"]
  const [plan, unknown, vague, notFailed] = await Promise.all([
    here.runfold(...all, "--dry-run"),
    here.runfold("upgrade", "fits", "--version", "3"),
    here.runfold("upgrade", "--status", "paused", "--version", "2"),
    here.runfold("compensate", "fits")
  ])
  expect(plan).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^Would upgrade 1 run[^]*1 run: past\n.*"b".*"new".*\n +What to do +Let no node/)
  })
  expect([unknown, vague, notFailed]).toMatchObject([
    { code: 2, stderr: expect.stringContaining('version "3"') },
    { code: 2, stderr: expect.stringContaining("--workflow") },
    { code: 2, stderr: expect.stringContaining("Cancel it") }
  ])
  expect(await here.json(...all)).toMatchObject({
    upgraded: ["fits"],
    refused: [{ runId: "past", reason: "diverges" }]
  })
  expect(await here.runfold("upgrade", "fits", "--version", "2")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Already on it: 1 run")
  })
})
