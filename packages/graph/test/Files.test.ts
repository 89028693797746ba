import { SqliteStore } from "@runfold/adapter-sqlite"
import { EventStore, Host, InProcessWorkflowEngine, Replay, RunControl, RunQuery, Worker } from "@runfold/core"
import { WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Stream from "effect/Stream"
import { execFileSync } from "node:child_process"
import { existsSync, readdirSync, renameSync, statSync } from "node:fs"
import { dirname } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { Graph, GraphRunner } from "../src/index.ts"
import { folder } from "./Folder.ts"
import { project, until } from "./Harness.ts"

const FILES = {
  "main.yaml": [
    { id: "a", bash: "echo made | tee $ARTIFACTS_DIR/made $STATE_DIR/kept", output_type: "text" },
    { id: "b", workflow: "child", depends_on: ["a"] },
    { id: "c", bash: "[ ! -e broken ]", depends_on: ["b"] }
  ],
  "child.yaml": [{ id: "a", bash: "echo child" }]
}

/** A project folder, and any number of engines that work in it. */
const site = () => {
  const disk = folder(FILES)
  const runFolders = () => readdirSync(disk.path(".runfold/runs")).filter((name) => name !== ".gitignore")
  const open = async ({ db = "runs.db", runner = true, worker, host = "here" } = {}) => {
    const real = Effect.runSync(Host)
    const engine = InProcessWorkflowEngine.layer({}).pipe(
      Layer.provide(runner ? GraphRunner.layer({ cwd: disk.root }) : Layer.empty),
      Layer.provide(Layer.succeed(Host, { ...real, process: () => ({ ...real.process(), host }) })),
      Layer.provideMerge(SqliteStore.layer({ filename: disk.path(db) }))
    )
    const working = worker ? Worker.layer({ pollInterval: 2, ...worker }) : Layer.empty
    const runtime = ManagedRuntime.make(Layer.provideMerge(working, engine))
    onTestFinished(() => runtime.dispose())
    const use = (tag) => (call) => runtime.runPromise(Effect.flatMap(tag, call))
    const [control, engineCall, query] = [use(RunControl), use(WorkflowEngine), use(RunQuery)]
    await runtime.runPromise(Graph.deploy(await disk.load()))
    return {
      control,
      replay: use(Replay),
      resume: (runId) => engineCall((each) => each.resume(runId)),
      purge: (target) => control((each) => each.purge(target)),
      notices: () => use(EventStore)((store) => store.list({ kind: "purged", limit: 100 })),
      store: use(EventStore),
      /** Yields the run's folder. */
      run: async (runId) => {
        await engineCall((each) => each.submit("main", "", { runId }))
        return dirname((await query((each) => each.get(runId))).transcriptPath)
      }
    }
  }
  return { ...disk, open, runFolders }
}

const NOTHING = { endedBefore: 0 }

describe("the files of a purged run go", () => {
  it("with those of its sub-runs, and leave the state and other runs", async () => {
    const { open, runFolders, has } = site()
    const { run, purge, notices } = await open()
    await run("other")
    const others = runFolders()
    await run("r")
    expect(runFolders()).toHaveLength(4)
    await purge("r")
    expect([runFolders(), has(".runfold/state/kept"), await notices()]).toEqual([others, true, []])
  })

  it("under retention", async () => {
    const { open, runFolders } = site()
    await (await open()).run("r")
    await open({ worker: { retention: 1 } })
    await until(() => runFolders().length === 0)
  })

  it.each([true, false])("for a fork, and leave the original's (made with the runner: %s)", async (runner) => {
    const { open, runFolders } = site()
    const { run, resume, purge } = await open()
    await run("r")
    const original = runFolders()
    await (await open({ runner })).control((each) => each.fork("r", { at: 1, runId: "fork" }))
    await resume("fork")
    expect(runFolders()).toHaveLength(4)
    await purge("fork")
    expect(runFolders()).toEqual(original)
  })

  it("by a worker, after a purge without the runner, and leave a later run with the id", async () => {
    const { open, runFolders } = site()
    const { run, notices } = await open()
    const first = await run("r")
    await (await open({ runner: false })).purge("r")
    const second = await run("r")
    await open({ worker: {} })
    await until(async () => (await notices()).length === 0)
    expect([existsSync(first), existsSync(second), runFolders().length]).toEqual([false, true, 2])
  })

  it("past a damaged notice, which verify reports", async () => {
    const { open, runFolders } = site()
    const { run, purge, notices, replay, store } = await open()
    await run("r")
    await (await open({ runner: false })).purge("r")
    const [notice] = await notices()
    const [streamId, now] = ["purged/damaged", notice.createdAt + 1]
    const header = { ...notice, root: streamId, createdAt: now }
    await store((each) =>
      each.append({ streamId, incarnation: "1", expect: { _tag: "New", header }, records: ["{}"], now })
    )
    await purge(NOTHING)
    expect.soft(runFolders()).toEqual([])
    expect((await replay((each) => each.verify())).problems).toMatchObject([{ streamId, kind: "damaged" }])
  })

  it("by a worker, after a purge on a host that does not have them", async () => {
    const { open, runFolders, path } = site()
    await (await open()).run("r")
    const elsewhere = await open({ host: "elsewhere" })
    renameSync(path(".runfold"), path("unseen"))
    await elsewhere.purge("r")
    await elsewhere.purge(NOTHING)
    renameSync(path("unseen"), path(".runfold"))
    expect(runFolders()).toHaveLength(2)
    await open({ worker: {} })
    await until(() => runFolders().length === 0)
  })

  it("from each host that ran a turn", async () => {
    const { open, write, path } = site()
    const [first, second] = [await open(), await open({ host: "second" })]
    write("broken")
    const runFolder = await first.run("r")
    renameSync(path(".runfold"), path("first"))
    await second.resume("r")
    await second.purge("r")
    expect(existsSync(runFolder)).toBe(false)
    renameSync(path("first/runs"), path(".runfold/runs.first"))
    renameSync(runFolder.replace("/runs/", "/runs.first/"), runFolder)
    await first.purge(NOTHING)
    expect(existsSync(runFolder)).toBe(false)
  })
})

describe("another store that shares the folder keeps the files", () => {
  it("of its run with the same id", async () => {
    const { open } = site()
    const [ours, theirs] = [await open({ worker: {} }), await open({ db: "other.db" })]
    const folders = [await ours.run("r"), await theirs.run("r")]
    await ours.purge({ endedBefore: Infinity })
    expect(folders.map(existsSync)).toEqual([false, true])
  })

  const imported = async () => {
    const { open, write } = site()
    const [original, copy] = [await open(), await open({ db: "other.db" })]
    write("broken")
    const runFolder = await original.run("r")
    const lines = await original.replay((each) => Stream.runCollect(each.export("r")))
    await copy.replay((each) => each.import(Stream.fromIterable(lines)))
    return { original, copy, hasFiles: () => existsSync(`${runFolder}/artifacts/made`) }
  }

  it("of the original, when an import is purged", async () => {
    const { copy, hasFiles } = await imported()
    await copy.purge("r")
    expect(hasFiles()).toBe(true)
  })

  it.each([0, 1])("that an original and its resumed import share, until both are purged (%i)", async (first) => {
    const { original, copy, hasFiles } = await imported()
    await copy.resume("r")
    const stores = [original, copy]
    await stores[first].purge("r")
    expect(hasFiles()).toBe(true)
    await stores[1 - first].purge("r")
    expect(hasFiles()).toBe(false)
  })
})

describe("a run's files", () => {
  it("are ignored by git, unlike the project's workflows", async () => {
    const { start, root } = project({ ...FILES, ".runfold/workflows/more.yaml": [{ id: "a", bash: ":" }] })
    const git = (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8" })
    git("init", "-q")
    await start()
    git("add", "-A")
    expect(git("ls-files")).toBe(".runfold/workflows/more.yaml\nchild.yaml\nmain.yaml\n")
  })

  it("are private to their owner", async () => {
    const umask = process.umask(0o022)
    onTestFinished(() => void process.umask(umask))
    const { start, path } = project(FILES)
    await start()
    const open = ["", ...readdirSync(path(".runfold"), { recursive: true })].filter(
      (name) => statSync(path(`.runfold/${name}`)).mode & 0o077
    )
    // Those that the node itself wrote, inside private folders.
    expect(open.map((name) => name.replace(/.*\//, "")).sort()).toEqual(["kept", "made"])
  })
})
