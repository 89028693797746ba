import { PostgresStore } from "@runfold/adapter-postgres"
import { InProcessWorkflowEngine, Quota, RunQuery, Step, Worker, Workflow, WorkflowEngine } from "@runfold/core"
import { Effect, Layer, ManagedRuntime, Schema } from "effect"
import { expect, it, onTestFinished, vi } from "vitest"
import { hasPostgres, startPostgres } from "../../../tests/support/postgres.ts"
import { fixture, fromSources } from "./support/binary.ts"
import { eventually, project } from "./support/project.ts"

const app = fixture("limited.ts")

it("shows who holds a quota and who waits, and follows a run through its waits with no worker", async () => {
  const here = project({}, { binary: fromSources })
  await here.runfold("run", "hold", "--module", app, "--id", "holder", "--priority", "1")
  const following = here.start("run", "calls", "--module", app, "--id", "waiter")
  await following.says('for quota "llm" for "acme inc"')
  const { stdout } = await here.runfold("quotas", "llm", "acme inc")
  expect(stdout).toMatch(/^llm +acme inc +1 at once +1 +1 +\d/m)
  expect(stdout).toMatch(/holds +holder +ask +since .*\n +waits +waiter +a +since /)
  expect(await here.eventsOf("holder", "RunCreated")).toMatchObject([{ priority: 1 }])
  await here.runfold("terminate", "holder")
  expect(await following.done).toMatchObject({ code: 0 })
})

it.runIf(hasPostgres())(
  "imports 5,000 items under quotas with three workers, and retries one customer's failures with one command",
  async () => {
    const postgres = await startPostgres()
    onTestFinished(postgres.close)
    const url = await postgres.createDatabase()
    const customers = ["acme", "globex", "initech", "umbrella"]
    const [Imports, Api] = [Quota.make("imports", { concurrency: 20 }), Quota.make("api", { concurrency: 60 })]
    const items = Array.from({ length: 5000 }, (_, n) => ({ n, customer: customers[n % 4], isBad: n % 125 < 4 }))
    const [uploads, now, most] = [new Map(), new Map(), new Map()]
    let isMended = false

    const count = (keys, by) =>
      Effect.sync(() => {
        for (const key of keys)
          most.set(key, Math.max(most.get(key) ?? 0, now.set(key, (now.get(key) ?? 0) + by).get(key)))
      })
    const upload = ({ n, customer, isBad }) =>
      Effect.gen(function* () {
        uploads.set(n, (uploads.get(n) ?? 0) + 1)
        yield* count([customer, "all"], 1)
        yield* Effect.sleep(1)
        yield* count([customer, "all"], -1)
        if (isBad && !isMended) yield* Effect.fail("The API refused it")
      })
    const Import = Workflow.make({
      name: "import",
      version: "1",
      error: Schema.String,
      run: (item) => Step.run("upload", upload(item), { error: Schema.String, quota: Api })
    })
    const start = async (extra) => {
      const engine = Layer.provide(InProcessWorkflowEngine.layer({ workflows: [Import] }), PostgresStore.layer({ url }))
      const runtime = ManagedRuntime.make(Layer.provideMerge(extra, engine))
      onTestFinished(() => runtime.dispose())
      const [{ submit }, query] = await runtime.runPromise(Effect.all([WorkflowEngine, RunQuery]))
      return { submit, query }
    }
    const { submit, query } = await start(Layer.empty)
    const idsOf = async (status, limit = 5000) =>
      (await Effect.runPromise(query.list({ status, limit }))).runs.map(({ runId }) => runId).sort()
    const drained = () =>
      vi.waitFor(async () => expect(await idsOf(["pending", "running", "paused"], 1)).toEqual([]), {
        timeout: 500_000,
        interval: 200
      })
    const idsWhere = (holds) =>
      items
        .filter(holds)
        .map(({ n }) => `item-${n}`)
        .sort()

    const queue = (item) =>
      submit(Import, item, {
        runId: `item-${item.n}`,
        detach: true,
        labels: { customer: item.customer },
        quota: Imports.for(item.customer)
      })
    await Effect.runPromise(Effect.forEach(items, queue, { concurrency: 200, discard: true }))
    await Promise.all([1, 2, 3].map(() => start(Worker.layer())))
    await drained()
    expect(await idsOf("failed")).toEqual(idsWhere(({ isBad }) => isBad))

    isMended = true
    const isRetried = ({ isBad, customer }) => isBad && customer === "acme"
    const here = project({}, { env: { RUNFOLD_STORE: url } })
    const { done } = await here.json("resume", "--label", "customer=acme", "--status", "failed", "--yes")
    expect(done.sort()).toEqual(idsWhere(isRetried))
    await drained()
    expect(await idsOf("failed")).toEqual(idsWhere((item) => item.isBad && !isRetried(item)))
    expect(items.filter((item) => uploads.get(item.n) !== (isRetried(item) ? 2 : 1))).toEqual([])
    for (const customer of customers) expect(most.get(customer)).toBeLessThanOrEqual(20)
    expect(most.get("all")).toBeLessThanOrEqual(60)
    await eventually(async () => expect(await Effect.runPromise(query.quotas())).toEqual({ quotas: [] }))
  },
  600_000
)
