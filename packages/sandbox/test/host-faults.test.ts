import { subscribe } from "node:diagnostics_channel"
import { once } from "node:events"
import { describe, expect, it, onTestFinished } from "vitest"
import { gate, historyOf, setup, until, workflow } from "./support.ts"

/** The processes and threads that this file has started. */
const processes = []
const threads = []
subscribe("child_process", ({ process }) => processes.push(process))
process.on("worker", (thread) => threads.push(thread))

const isCompiler = ({ spawnargs }) => spawnargs.some((argument) => argument.startsWith("--service="))

const killCompiler = async () => {
  const compiler = processes.findLast(isCompiler)
  compiler.ref()
  compiler.kill("SIGKILL")
  await once(compiler, "exit")
}

/** Kills each new compiler as it starts, until the function that it returns is called. */
const keepCompilerDead = async () => {
  let isDown = true
  subscribe("child_process", ({ process }) =>
    process.once("spawn", () => isDown && isCompiler(process) && process.kill("SIGKILL"))
  )
  await killCompiler()
  const mend = () => void (isDown = false)
  onTestFinished(mend)
  return mend
}

const killThreads = () => Promise.all(threads.splice(0).map((thread) => thread.terminate()))

const statusOf = async (workflows) => (await workflows.get("i")).status()

describe("when the compiler's process dies", () => {
  it("is started again, once, for all who need it", async () => {
    const { start, next, store, workflows } = setup(
      `await step.signal("s", "go"); return Promise.all(["a", "b", "c"].map((name) => step.child(name, name)))`
    )
    for (const name of ["a", "b", "c"]) void store.deploy(name, "1", workflow(`return "${name}"`))
    await start()
    await killCompiler()
    const before = processes.filter(isCompiler).length
    await workflows.signal("i", "go")
    expect(await next()).toMatchObject({ output: ["a", "b", "c"] })
    expect(processes.filter(isCompiler)).toHaveLength(before + 1)
  })

  it("blames no code and fails no parent while it cannot be started", async () => {
    const { start, next, store, workflows } = setup(`await step.signal("s", "go"); return step.child("c", "child")`)
    void store.deploy("child", "1", workflow(`return "done"`))
    await start()
    const mend = await keepCompilerDead()
    await expect(workflows.validate(workflow(""))).rejects.toMatchObject({ _tag: "RunnerUnavailable" })
    await workflows.signal("i", "go")
    expect((await next()).status).toBe("waiting")
    mend()
    expect(await next()).toMatchObject({ output: "done" })
  })
})

describe("when threads die", () => {
  it("replaces those that were idle", async () => {
    const { start, store, workflows } = setup(`return 1`)
    await start()
    await killThreads()
    void store.deploy("other", "1", workflow(`return 2`))
    expect(await workflows.create("other")).toMatchObject({ output: 2 })
  })

  it("leaves the instance open, with its finished steps", async () => {
    const hold = gate()
    const { start, next, workflows, names } = setup(`return [await call("a"), await call("hold")]`, {
      functions: { hold: () => hold.promise }
    })
    const started = start()
    await until(() => names().includes("hold"))
    await killThreads()
    hold.open("held")
    expect(await started).toMatchObject({ status: "waiting", pending: [] })
    expect(await statusOf(workflows)).toBe("pending")
    expect([(await next()).output, names()]).toEqual([
      ["a", "held"],
      ["a", "hold"]
    ])
  })

  it("has a worker finish the parent and the child that were in them", async () => {
    const hold = gate()
    const { start, store, workflows, calls } = setup(`return input ? call("hold") : step.child("c", "w", true)`, {
      functions: { hold: () => hold.promise },
      worker: true
    })
    void start()
    await until(() => calls.length === 1)
    await killThreads()
    hold.open("held")
    await until(async () => (await workflows.get("i")).outcome())
    expect((await historyOf(store)).at(-1)).toMatchObject({ _tag: "RunCompleted", output: "held" })
  })
})
