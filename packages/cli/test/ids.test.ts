import { describe, expect, it } from "vitest"
import { graph, project } from "./support/project.ts"

const files = {
  "ok.yaml": graph("ok", [{ id: "a", bash: "echo $ARGUMENTS" }]),
  "gate.yaml": graph("gate", [{ id: "a", approval: { message: "Go?" } }])
}
const generated = (start: string) => start + "00000000-0000-4000-8000-000000000000".slice(start.length)

describe("a prefix", () => {
  it("never means an id that somebody chose, in any command", async () => {
    const here = project(files)
    for (const id of ["order-1", "order-17"]) await here.runfold("run", "ok.yaml", "--id", id)
    await here.runfold("run", "gate.yaml", "--id", "cafe-1")
    expect((await here.runfold("purge", "order-1")).stdout).toBe("Purged run order-1.\n")
    expect(await here.runfold("purge", "order-1")).toMatchObject({
      code: 2,
      stderr: 'error: There is no run "order-1"\n'
    })
    expect(await here.status("order-17")).toBe("completed")

    const before = await here.history("cafe-1")
    const withId = "approve reject cancel terminate resume restart show history watch replay export".split(" ")
    const withMore = [
      ["signal", "go"],
      ["evict", "a"],
      ["fork", "--at", "2"],
      ["diff", "order-17"]
    ]
    for (const [command, ...rest] of [...withId.map((name) => [name]), ...withMore]) {
      expect([command, (await here.runfold(command, "cafe", ...rest)).stderr]).toEqual([
        command,
        'error: There is no run "cafe"\n'
      ])
    }
    expect(await here.history("cafe-1")).toEqual(before)
  })

  it("finds the one generated id that starts so, and the command names that run", async () => {
    const here = project(files)
    const { runId } = await here.json("run", "ok.yaml")
    const prefix = runId.slice(0, 8)
    await here.runfold("run", "ok.yaml", "--id", `${prefix}-chosen`)
    expect((await here.runfold("history", prefix)).stderr).toBe(`${prefix} is run ${runId} of ok\n`)
    expect((await here.runfold("purge", prefix)).stdout).toBe(`Purged run ${runId}.\n`)
  })

  it("is refused if several have it, or if it may be an accident and the run would change", async () => {
    const here = project(files)
    for (const start of ["1042a", "10ff"]) await here.runfold("run", "ok.yaml", "--id", generated(start))
    expect(await here.runfold("show", "10")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Several[^]*10ff[^]*1042a/)
    })
    for (const prefix of ["1042", "10f"]) {
      expect(await here.runfold("purge", prefix)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("give more of its id")
      })
      expect(await here.status(prefix)).toBe("completed")
    }
    expect(await here.json("purge", "1042a")).toEqual({ purged: [generated("1042a")] })
  })
})

describe("run --id", () => {
  it("refuses another input for a known id, unless it is told to join", async () => {
    const here = project(files)
    const again = (...rest) => here.runfold("run", "ok.yaml", "--id", "r", ...rest)
    await again("ten", "--input", '{"v": 1.10}')
    const before = await here.history("r")
    for (const other of [
      ["ninety", "--input", '{"v": 1.10}'],
      ["ten", "--input", '{"v": 1.1}'],
      ["ninety", "--detach"]
    ]) {
      expect(await again(...other)).toMatchObject({
        code: 2,
        stdout: "",
        stderr: expect.stringMatching(/"r" already exists, with another input.*--if-exists join/)
      })
    }
    for (const same of [
      ["ten", "--input", '{ "v":1.10 }'],
      ["ninety", "--if-exists", "join"]
    ]) {
      expect(await again(...same)).toMatchObject({ code: 0, stdout: expect.stringMatching(/\nten\n$/) })
    }
    expect(await here.history("r")).toEqual(before)
  })
})
