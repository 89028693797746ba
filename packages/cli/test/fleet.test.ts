import { expect, it } from "vitest"
import { makeProgram } from "../src/program/Program.ts"
import { eventually, graph, project } from "./support/project.ts"

const files = { "job.yaml": graph("job", [{ id: "a", bash: "test -e mended" }]) }

it("finds one customer's runs, and changes them in bulk only once that is agreed to", async () => {
  const here = project(files)
  const run = (id, ...flags) => here.runfold("run", "job.yaml", "--id", id, "--label", ...flags)
  await run("a1", "customer=acme inc", "--label", "url=a=b")
  await Promise.all([
    run("b1", "customer=other"),
    run("a2", "customer=acme inc", "--start-at", "1d", "--timeout", "1h")
  ])
  const acme = ["--label", "customer=acme inc"]
  const statuses = async (...flags) =>
    (await here.json("list", ...flags)).map((one) => `${one.runId} ${one.status}`).sort()
  const [found, shown, unasked, tried] = await Promise.all([
    statuses(...acme, "--created-after", "1h"),
    here.runfold("show", "a2"),
    here.runfold("resume", ...acme, "--status", "failed"),
    here.json("terminate", ...acme, "--dry-run", "--yes")
  ])
  expect(found).toEqual(["a1 failed", "a2 pending"])
  const [, due, timesOut] = shown.stdout.match(/Labels +'customer=acme inc'\n.*\nDue +(\S+)\nTimes out +(\S+)/)!
  expect(Date.parse(timesOut) - Date.parse(due)).toBe(3_600_000)
  expect(unasked).toMatchObject({ code: 2, stderr: "1 run matches.\nerror: To resume 1 run, add --yes\n" })
  expect(tried.done).toEqual(["a1", "a2"])

  const answer = async (text, meanwhile = async () => {}) => {
    const asking = here.inTerminal("resume", ...acme, "--status", "failed")
    await asking.says("Resume 1 run? [y/N]")
    await meanwhile()
    asking.type(`${text}\n`)
    return (await asking.done).code
  }
  expect([await answer(""), await answer("y", () => run("a3", "customer=acme inc"))]).toEqual([1, 0])
  expect(await statuses()).toEqual(["a1 pending", "a2 pending", "a3 failed", "b1 failed"])
  expect(await here.json("terminate", ...acme, "--yes", "--reason", "Left")).toEqual({
    done: ["a1", "a2", "a3"],
    refused: []
  })
  const [[ending], handedOver] = await Promise.all([
    here.eventsOf("a1", "RunTerminated"),
    here.json("resume", "b1", "--detach")
  ])
  expect([ending.reason, handedOver]).toEqual(["Left", { runId: "b1", resumed: true }])
})

it("keeps a schedule, which a worker starts", async () => {
  const here = project({ ...files, mended: "" })
  const flags = ["--overlap", "skip", "--label", "by=s", "--time-zone", "Asia/Tokyo", "--missed", "none"]
  expect(await here.json("schedules", "set", "s", "* * * * * *", "job.yaml", ...flags)).toMatchObject({
    name: "s",
    workflow: "job",
    version: expect.any(String),
    overlap: "skip",
    timeZone: "Asia/Tokyo",
    missed: "none",
    paused: false
  })
  const worker = here.start("worker")
  await eventually(async () =>
    expect(await here.json("list", "--label", "by=s", "--status", "completed")).not.toEqual([])
  )
  worker.kill("SIGKILL")
  expect((await here.runfold("schedules", "pause", "s")).stdout).toBe('Schedule "s" is paused.\n')
  const [listed, shown] = await Promise.all([here.runfold("schedules"), here.runfold("schedules", "show", "s")])
  expect(listed.stdout).toMatch(/^s +job +\* \* \* \* \* \* \(Asia\/Tokyo\) +paused/m)
  expect(shown.stdout).toMatch(/Latest ticks[^]*started +s@/)
  expect((await here.runfold("schedules", "rmove", "s")).stderr).toMatch("unknown command 'schedules rmove'")
  expect((await here.runfold("schedules", "remove", "s")).code).toBe(0)
  expect(await here.runfold("schedules", "trigger", "s")).toMatchObject({
    code: 2,
    stderr: 'error: There is no schedule "s"\n'
  })
})

it("reads a time as UTC unless it says otherwise, and refuses a day that there is not", () => {
  const { options } = makeProgram().commands.find((command) => command.name() === "list")!
  const parse = (text) => options.find(({ long }) => long === "--created-after")!.parseArg!(text, undefined)
  const times = ["2027-03-01", "2027-03-01 09:30", "2027-03-01T10:30:00+01:00", " 2027-03-01t09:30:00.000z"]
  expect(times.map(parse)).toEqual([Date.UTC(2027, 2, 1), ...Array(3).fill(Date.UTC(2027, 2, 1, 9, 30))])
  for (const text of ["2027-02-30", "2027-03-01T25:00", "1/3/2027", "2027", ""])
    expect(() => parse(text)).toThrow("Give a time")
})
