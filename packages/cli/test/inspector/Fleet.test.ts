/** Many runs at once: labels, times, bulk actions and schedules; and runs that live for years. */
import { EventStore, Feed, Quota, Schedules, Step, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import { expect, it } from "vitest"
import { subscription } from "../fixtures/years.ts"
import { describeInBrowser, eventually, linesOf, openPage, textOf } from "./support/Browser.ts"
import { startInspector } from "./support/Inspector.ts"
import { Order, Report, world } from "./support/Workflows.ts"

const Tokens = Feed.make("tokens")
const OneAtATime = Quota.make("llm", { concurrency: 1 })

/** Its first attempt emits and fails, and its second holds the quota until the latch opens. */
const Chat = Workflow.make({
  name: "chat",
  version: "1",
  run: () => {
    const say = (...chunks) => Effect.forEach(chunks, (chunk) => Step.emit(Tokens, chunk), { discard: true })
    const answer = Effect.flatMap(Step.info, ({ attempt }) =>
      attempt === 1
        ? Effect.zipRight(say("Goodbye"), Effect.fail("cut off"))
        : Effect.all([say("Hel", "lo"), world.latch.await, say(" ", { key: Redacted.make("hunter2") })], {
            discard: true
          })
    )
    return Step.run("answer", answer, { quota: OneAtATime.for("acme"), retry: { attempts: 2, delay: 0 } })
  }
})

const Crashing = Workflow.make({
  name: "crashing",
  version: "1",
  run: () => Effect.zipRight(Step.run("pay", Effect.void, { compensate: () => Effect.void }), Effect.die("A bug"))
})

describeInBrowser("a fleet of runs", () => {
  it("is filtered by label and time, and cancelled in bulk, but for a run that came after the count", async () => {
    const inspector = await startInspector()
    const order = (runId, customer) =>
      inspector.run(inspector.engine.submit(Order, { sku: "A1" }, { runId, labels: { customer } }))
    for (const [runId, customer] of Object.entries({ a: "Acme = Co", b: "Acme = Co", c: "other" }))
      await order(runId, customer)
    const { page, runs, button, dialog, toast } = await openPage(inspector, { run: "c" }, { timezoneId: "Asia/Tokyo" })
    const listed = () => eventually(async () => (await linesOf(runs)).toSorted())
    await page.getByRole("link", { name: "customer=other" }).click()
    await listed().toEqual(["c"])
    await page.getByLabel("Label").fill(" customer = Acme = Co")
    await page.keyboard.press("Enter")
    await listed().toEqual(["a", "b"])
    await page.getByLabel("Before").fill("2020-01-01T09:00")
    await listed().toEqual([])
    await eventually(() => page.url()).toContain(`before=${Date.UTC(2020, 0, 1)}`)
    await page.getByLabel("Before").fill("")
    await listed().toEqual(["a", "b"])

    await button("Cancel all").click()
    await dialog.getByLabel("Reason").fill("Left us")
    await order("late", "Acme = Co")
    await button("Cancel 2 runs").click()
    await textOf(toast).toBe("Asked 2 runs to stop")
    const states = await Promise.all(["a", "b", "c", "late"].map(inspector.state))
    expect(states.map(({ status }) => status)).toEqual(["cancelled", "cancelled", "paused", "paused"])
    expect(states[0].error.message).toBe("Left us")
  })

  it("gets a failed run that the inspector cannot execute", async () => {
    const inspector = await startInspector({ lacking: "Give --module" })
    await inspector.submit(Report, undefined, "r")
    const { button, status } = await openPage(inspector, { run: "r" })
    await button("Resume on a worker").click()
    await textOf(status).toBe("pending")
  })

  it("has a run whose generations can be walked, and which a bad deploy blocks", async () => {
    const good = await startInspector({ more: [subscription("bill")] })
    await good.submit("subscription", 1, "r")
    const store = Layer.succeed(EventStore, await good.run(EventStore))
    const bad = await startInspector({ store, more: [subscription("invoice")] })
    const { page, panel, button, dialog, status, toast, stepStates } = await openPage(bad, { run: "r" })
    const heading = page.getByRole("heading", { level: 1 })
    await textOf(heading).toBe("subscription paused generation 3 of 3")
    await textOf(panel).toMatch(/Patches vat Feeds receipts.*State plan \{ month: 3 \} Input 3/)
    await button("Previous generation").click()
    await textOf(panel).toMatch(/State plan \{ month: 2 \} Input 2/)
    await eventually(stepStates).toEqual(["bill completed"])
    await button("Next generation").click()

    await button("Send signal").click()
    await dialog.getByRole("button", { name: "Send" }).click()
    await textOf(status).toBe("blocked")
    await textOf(page.getByLabel("Notices")).toMatch(/^Blocked.*"bill".*A signal is recorded/)
    await button("Resume").click()
    await textOf(toast.locator(".wait")).toContain("still blocked")
    await page.getByRole("link", { name: "Runs" }).click()
    await button("blocked").click()
    await textOf(page.locator("tbody")).toMatch(/^blocked subscription r/)
    await good.run(good.engine.resume("r"))
    await page.getByText("No run matches").waitFor()
  })

  it("shows a feed as it grows, and who waits for a quota and who has it", async () => {
    const inspector = await startInspector({ more: [Chat] })
    const first = inspector.submit(Chat, undefined, "first")
    const { page, panel } = await openPage(inspector, { run: "first" })
    await panel.getByRole("link", { name: "tokens" }).click()
    const feed = page.getByRole("region", { name: "Feed tokens" })
    await textOf(feed).toMatch(/^Feed tokens 2 chunks Hello The step ran again/)
    await inspector.submit(Chat, undefined, "second")
    await inspector.run(inspector.engine.submit(Report, undefined, { runId: "third", quota: OneAtATime.for("acme") }))
    for (const run of ["second", "third"]) {
      await page.goto(`${inspector.origin}/?run=${run}`)
      await textOf(page.getByLabel("Notices")).toMatch(/Waits for .*"llm".*"acme"/)
    }
    await page.getByRole("link", { name: "Show who has it" }).click()
    await textOf(page.getByRole("article")).toMatch(
      /^llm for acme 1 of 1 in use Holders first › answer since .* Queue second › answer since .* third since/
    )
    await page.getByRole("link", { name: "first" }).click()
    world.latch.unsafeOpen()
    await first
    await textOf(feed.locator("pre")).toBe('Hello {"key":"<redacted>"}')
  })

  it("has a run that can be upgraded where it fits, and one that can be compensated", async () => {
    const [one, renamed, same] = [subscription("bill"), subscription("invoice", "2"), subscription("bill", "3")]
    const inspector = await startInspector({ more: [one, Crashing], previous: [renamed, same] })
    await inspector.submit(one, 3, "r")
    await inspector.submit(Crashing, undefined, "c")
    const { page, button, dialog, panel } = await openPage(inspector, { run: "r" })
    await button("Upgrade").click()
    await dialog.getByLabel("Version", { exact: true }).fill("2")
    await button("Upgrade the run").click()
    await textOf(dialog.getByRole("alert")).toMatch(/"bill".*"invoice"/)
    await dialog.getByLabel("Version", { exact: true }).fill("3")
    await button("Upgrade the run").click()
    await textOf(panel).toMatch(/Version 3 Upgraded to 3, at event \d+/)

    await page.goto(`${inspector.origin}/?run=c`)
    await button("Compensate").click()
    await button("Undo the steps").click()
    await textOf(page.getByRole("heading", { level: 1 })).toBe("crashing failed compensated")
  })

  it("has schedules that can be paused, triggered and removed", async () => {
    const inspector = await startInspector()
    const schedule = { name: "nightly", cron: "0 2 * * *", workflow: Order, input: { sku: "A1" } }
    await inspector.run(Effect.flatMap(Schedules, ({ set }) => set(schedule)))
    const { page, button, status } = await openPage(inspector)
    await page.getByRole("link", { name: "Schedules" }).click()
    await textOf(page.locator("tbody")).toContain("nightly order 0 2 * * * (UTC)")
    await page.getByRole("link", { name: "nightly" }).click()
    await button("Pause").click()
    await textOf(page.getByRole("main")).toMatch(/Next paused.*Input \{ sku: 'A1' \} No tick yet/)
    await button("Trigger").click()
    await button("Queue a run").click()
    await textOf(status).toBe("pending")
    await page.goBack()
    await textOf(page.locator("tbody")).toMatch(/triggered nightly@/)
    await button("Remove").click()
    await button("Remove the schedule").click()
    await page.getByText('There is no schedule "nightly"').waitFor()
  })
})
