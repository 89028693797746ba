/** The page says what happened, and nothing else. */
import { MemoryStore } from "@runfold/adapter-memory"
import { PostgresStore } from "@runfold/adapter-postgres"
import { EventStore, Signal, Step, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { hasPostgres, startPostgres } from "../../../../tests/support/postgres.ts"
import { searchRuns } from "../../src/inspector/Search.ts"
import { whatIsLacking } from "../../src/wiring/Requirements.ts"
import { Refund, Trip } from "../fixtures/sagas.ts"
import { graph } from "../support/project.ts"
import { blankPage, describeInBrowser, eventually, openPage, textOf } from "./support/Browser.ts"
import { startInspector } from "./support/Inspector.ts"
import { Order, Report, Slow, Steps, world } from "./support/Workflows.ts"

const Go = Signal.make("go", Schema.Number)
const Asks = Workflow.make({
  name: "asks",
  version: "1",
  input: Schema.Number,
  run: (times) => Effect.forEach(Array.from({ length: times }).keys(), (n) => Step.signal(`ask-${n}`, Go))
})
const Stubborn = Workflow.make({
  name: "stubborn",
  version: "1",
  error: Schema.String,
  run: () => Step.run("call", Effect.fail("busy"), { error: Schema.String, retry: { attempts: 30, delay: 0 } })
})

const PIPELINE = graph("ci", [
  {
    id: "test",
    bash: `seq 20000; echo "$CI_TOKEN <b>"; until [ -e go ]; do sleep 0.05; done; echo FAIL cart.test.ts; test -e fixed`
  }
])

const followsAFailedNode = async (store?) => {
  vi.stubEnv("CI_TOKEN", "tok_0123456789")
  onTestFinished(() => void vi.unstubAllEnvs())
  const inspector = await startInspector({ store })
  const ended = inspector.submitGraph(PIPELINE, "r")
  const { page, runs, button, status } = await openPage(inspector)
  await runs.getByRole("link").click()
  await button("test").click()
  const printed = page.getByRole("region", { name: "Printed" })
  await textOf(printed.locator("pre")).toMatch(/ 20000 <secret:CI_TOKEN> <b>$/)
  await textOf(status).toBe("running")
  writeFileSync(join(inspector.cwd, "go"), "")
  await ended
  await textOf(printed.locator("pre")).toMatch(/FAIL cart.test.ts$/)
  expect(
    await printed.locator("pre").evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)
  ).toBeLessThan(4)
  await textOf(page.getByLabel("Notices")).toMatch(/exited with code 1: … 20000 .*FAIL cart.test.ts/)
  for (let turned = 0; turned < 3; turned++) {
    const before = await printed.innerText()
    await printed.getByRole("button", { name: "bytes before" }).click()
    await eventually(async () => (await printed.locator("pre").innerText()).slice(0, 20)).toSatisfy(
      (start) => !before.includes(start)
    )
  }
  await textOf(printed).toMatch(/^Printed 1 2 3 .* bytes after$/)
  writeFileSync(join(inspector.cwd, "fixed"), "")
  await button("Resume").click()
  await textOf(status).toBe("completed")
}

describeInBrowser("what the page says", () => {
  it("has a node's output live, masked, and whole", () => followsAFailedNode())

  it.runIf(hasPostgres())("has the same on PostgreSQL", async () => {
    const postgres = await startPostgres()
    onTestFinished(postgres.close)
    await followsAFailedNode(PostgresStore.layer({ url: postgres.url }))
  })

  it("names what a child could not undo", async () => {
    const inspector = await startInspector({ more: [Trip, Refund] })
    await inspector.submit(Trip, undefined, "r")
    const { page } = await openPage(inspector, { run: "r" })
    await textOf(page.getByRole("heading", { level: 1 })).toBe("trip failed not all undone")
    await textOf(page.getByLabel("Notices")).toMatch(
      /^Not undone pay of run \S+: its compensation failed: The bank is closed/
    )
  })

  it("counts a signal once when its answer was lost, and when another tab sends one for the same wait", async () => {
    const inspector = await startInspector({ more: [Asks] })
    await inspector.submit(Asks, 2, "r")
    const tabs = [await openPage(inspector, { run: "r" }), await openPage(inspector, { run: "r" })]
    for (const { button, dialog } of tabs) {
      await button("Send signal").click()
      await dialog.getByLabel("Payload").fill("1")
    }
    await tabs[0].page.route("**/api/action", (route) => route.fetch().then(() => route.abort()), { times: 1 })
    await tabs[0].button("Send").click()
    await textOf(tabs[0].dialog.getByRole("alert")).toContain("does not answer")
    for (const { button, toast } of tabs) {
      await button("Send").click()
      await textOf(toast.locator(".wait")).toContain("nothing more was sent")
    }
    expect(await inspector.state("r")).toMatchObject({ pending: [{ stepId: "ask-1" }], unreadSignals: [] })
  })

  it("says before an action what it lacks, and then that the signal awaits a worker", async () => {
    const lacking = await Effect.runPromise(whatIsLacking({}, { workflow: "asks", version: "1", runner: "effect" }))
    const inspector = await startInspector({ more: [Asks], lacking })
    await inspector.submit(Asks, 1, "r")
    await inspector.run(inspector.control.signal("r", "stray"))
    const { page, button, dialog, toast } = await openPage(inspector, { run: "r" })
    const notices = page.getByLabel("Notices")
    await textOf(notices).toMatch(/cannot execute the run.*--module FILE.*no wait has taken yet stray, event 5/)
    await button("Send signal").click()
    await dialog.getByLabel("Payload").fill("1")
    await button("Send").click()
    await textOf(toast.locator(".wait")).toMatch(/It awaits a worker.*--module FILE/)
    await textOf(notices).toContain("A signal is recorded, as event 6. It awaits a worker.")
    expect(await button("Send signal").count()).toBe(0)
  })

  it("has the agent's reply and all of a long question, and says that a fork's gate is answered", async () => {
    const inspector = await startInspector({ agent: "cat" })
    const message = `${"Answer the questions above.\n".repeat(40)}The end`
    const nodes = [
      { id: "ask", prompt: "Which database?" },
      { id: "gate", approval: { message }, depends_on: ["ask"] }
    ]
    await inspector.submitGraph(graph("g", nodes), "g")
    await inspector.run(inspector.control.fork("g", { at: (await inspector.state("g")).position, runId: "f" }))
    const { page, button, dialog, status } = await openPage(inspector, { run: "f" })
    const notices = page.getByLabel("Notices")
    await textOf(notices).toMatch(/^gate ask replied: Which database\? Answer/)
    const overflow = await notices.getByText("The end").evaluate((text) => getComputedStyle(text).overflowY)
    expect(overflow).toBe("auto")
    await button("Approve").click()
    await dialog.getByRole("button", { name: "Approve" }).click()
    await textOf(notices).toMatch(/The answer “approve” is recorded, as event \d+\. The run is held.*resumed\.$/)
    await button("Resume").click()
    await textOf(status).toBe("completed")
  })

  it("reaches every attempt, and starts the bar with the first", async () => {
    const inspector = await startInspector({ more: [Stubborn] })
    await inspector.submit(Stubborn, undefined, "r")
    const { time, spans } = (await inspector.get("steps", { run: "r", from: 0, count: 1 })).body.items[0]
    expect([spans.length, spans[0].from]).toEqual([24, time.from])
    const { page, button } = await openPage(inspector, { run: "r", step: "call" })
    const history = page.getByRole("region", { name: "History" })
    await textOf(history).toMatch(/30–59 of 59.*Attempt 30 failed/)
    await button("Earlier history").click()
    await textOf(history).toMatch(/^History 1–30 of 59 Attempt 1 failed/)
  })

  it("counts a fan-out's failures, and links to each child by its item", async () => {
    const inspector = await startInspector()
    mkdirSync(join(inspector.cwd, ".runfold/workflows"), { recursive: true })
    const child = graph("child", [{ id: "n", bash: 'echo no $ARGUMENTS; test "$ARGUMENTS" = api' }])
    writeFileSync(join(inspector.cwd, ".runfold/workflows/child.yaml"), child)
    const fan = { id: "each", workflow: "child", fan_out: { items: '["api","web","docs"]', join: "all_done" } }
    await inspector.submitGraph(graph("g", [fan]), "g")
    const { page, panel } = await openPage(inspector, { run: "g", tab: "graph" })
    await textOf(page.locator(".node.bad")).toBe("each 2 of 3 failed")
    await page.locator(".node").click()
    await textOf(panel).toMatch(/Items "web" .*no web "docs" .*no docs "api"/)
    await panel.getByRole("link", { name: "docs" }).click()
    await textOf(page.getByLabel("Notices")).toContain("no docs")
  })

  it("is not live while the store is frozen, or a request fails", async () => {
    const thawed = Effect.unsafeMakeLatch(true)
    const freezing = Layer.effect(
      EventStore,
      Effect.map(EventStore, (store) => ({ ...store, read: (...args) => thawed.whenOpen(store.read(...args)) }))
    )
    const inspector = await startInspector({ store: Layer.provide(freezing, MemoryStore.layer()) })
    await inspector.submit(Order, { sku: "A1" }, "r")
    const { page, panel, button } = await openPage(inspector, { run: "r", step: "charge" })
    const following = page.locator(".following")
    await textOf(panel).toContain("ch_1")
    await page.route("**/api/step?*", (route) => route.fulfill({ status: 503, json: { message: "The store is down" } }))
    await button("lookup").click()
    await textOf(panel).toBe("reserve/lookup The step cannot be read The store is down")
    await textOf(following).toBe("Not live")
    await page.unrouteAll()
    await textOf(following).toBe("Live")

    thawed.unsafeClose()
    await textOf(page.getByRole("alert")).toContain("The store has not answered")
    await textOf(following).toBe("Not live")
    thawed.unsafeOpen()
    await textOf(following).toBe("Live")
  })

  it("says that an owner's lease has run out", async () => {
    const inspector = await startInspector()
    const owner = { id: "o", host: "far", pid: 7 }
    await inspector.run(inspector.engine.submit(Slow, undefined, { runId: "r", detach: true }))
    await inspector.run(
      Effect.gen(function* () {
        const store = yield* EventStore
        const { header } = yield* Effect.flatten(store.read("run/r", { after: 0, limit: 0 }))
        const started = { _tag: "TurnStarted", id: "t", owner, takeover: false, at: 1, turn: 1, v: 1 }
        const patch = { status: "running", leaseUntil: 2, owner: JSON.stringify(owner) }
        yield* store.append({ ...header, expect: { _tag: "Open" }, records: [JSON.stringify(started)], patch, now: 1 })
      })
    )
    const { page, runs, button, status } = await openPage(inspector)
    await textOf(page.locator("tbody")).toContain("no owner")
    await runs.getByRole("link").click()
    await textOf(page.getByLabel("Notices")).toContain("Process 7 on far has let its lease run out")
    await textOf(page.locator(".following")).toBe("No owner")
    world.latch.unsafeOpen()
    await button("Resume").click()
    await textOf(status).toBe("completed")
  })

  it("says that a token is wrong, and keeps the right one when an old link is opened", async () => {
    const inspector = await startInspector()
    const { page, button } = await blankPage(inspector)
    await page.goto(`${inspector.origin}/?token=old`)
    await textOf(page.getByRole("alert")).toContain("That token is wrong")
    await page.getByLabel("Address or token").fill(inspector.token)
    await button("Continue").click()
    await page.getByText("No runs yet").waitFor()
    await page.goto(`${inspector.origin}/?token=old`)
    await page.getByText("No runs yet").waitFor()
  })

  it("leaves the list of events where the reader has put it, and opens an event on a phone's screen", async () => {
    const inspector = await startInspector()
    await inspector.submit(Order, { sku: "A1" }, "r")
    const send = (times) =>
      inspector.run(
        Effect.repeatN(
          Effect.suspend(() => inspector.control.signal("r", "noise")),
          times - 1
        )
      )
    await send(60)
    const viewport = { width: 360, height: 700 }
    const { page, panel, button } = await openPage(inspector, { run: "r", tab: "events" }, { viewport })
    const list = page.locator(".rows")
    const top = () => list.evaluate(({ scrollTop }) => scrollTop)
    await eventually(top).toBeGreaterThan(1000)
    await list.evaluate((rows) => rows.scrollTo(0, 0))
    await send(30)
    const { position } = await inspector.state("r")
    await textOf(page.getByLabel("Current event")).toContain(`of ${position}`)
    await eventually(() => list.evaluate(({ scrollHeight }) => scrollHeight)).toBe(position * 32)
    expect(await top()).toBe(0)
    await button("RunCreated").click()
    await textOf(panel).toMatch(/^RunCreated/)
    const { y, height } = await panel.boundingBox()
    expect(y + height).toBeLessThanOrEqual(viewport.height)
  })
})

it("finds each run once by part of its workflow's name, page by page", async () => {
  const { run, engine, query } = await startInspector()
  const submit = (n) => engine.submit(...(n % 5 ? [Steps, []] : [Report, undefined]), { runId: `r${n}`, detach: true })
  await run(Effect.forEach(Array.from({ length: 600 }).keys(), submit))
  const pages = [await run(searchRuns(query, {}, "PORT"))]
  while (pages.at(-1).next) pages.push(await run(searchRuns(query, { after: pages.at(-1).next }, "PORT")))
  expect(pages.map(({ runs }) => runs.length)).toEqual([50, 50, 20])
  expect(pages.flatMap(({ runs }) => runs)).toEqual((await run(query.list({ workflow: "report", limit: 600 }))).runs)
})
