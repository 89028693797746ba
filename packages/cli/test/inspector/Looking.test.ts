import * as Effect from "effect/Effect"
import { readFile } from "node:fs/promises"
import { expect, it } from "vitest"
import { blankPage, describeInBrowser, eventually, linesOf, openPage, textOf } from "./support/Browser.ts"
import { startInspector } from "./support/Inspector.ts"
import { Approval, Order, Report, Slow, Steps, world } from "./support/Workflows.ts"

const withCompletedOrder = async () => {
  const inspector = await startInspector()
  await inspector.submit(Order, { sku: "A1" }, "order-1")
  await inspector.run(inspector.control.signal("order-1", Approval, { ok: true }))
  await inspector.run(inspector.engine.resume("order-1"))
  return inspector
}

describeInBrowser("looking at runs", () => {
  it("lists runs as they appear, and filters them", async () => {
    const inspector = await startInspector()
    const { page, runs, button } = await openPage(inspector)
    await page.getByText("No runs yet").waitFor()
    await inspector.submit(Order, { sku: "A1" }, "order-1")
    await inspector.submit(Report, undefined, "report-1")
    const listed = () => eventually(async () => (await linesOf(runs)).toSorted())
    await listed().toEqual(["order-1", "report-1"])

    await button("failed").click()
    await listed().toEqual(["report-1"])
    await page.getByLabel("Workflow name").fill("RDE ")
    await page.getByText("No run matches").waitFor()
    await button("all").click()
    await listed().toEqual(["order-1"])
    await page.getByLabel("Whole name").check()
    await page.getByText("No run matches").waitFor()
    await page.getByLabel("Workflow name").fill("")
    await page.getByLabel("Run id starts with").fill("rep")
    await listed().toEqual(["report-1"])
    await textOf(page.locator("tbody .run-started")).toMatch(/\d{4}.* \d\d:\d\d:\d\d$/)

    await page.getByRole("link", { name: "report-1" }).click()
    await textOf(page.getByRole("heading", { level: 1 })).toBe("report failed")
    await page.goBack()
    await listed().toEqual(["report-1"])
  })

  it("lists child runs on request", async () => {
    const { page, runs } = await openPage(await withCompletedOrder())
    await textOf(runs).toBe("order-1")
    await page.getByLabel("Child runs").check()
    await textOf(page.locator("tbody")).toContain("shipping")
  })

  it("draws steps, attempts, waits and children, and shows their values", async () => {
    const { page, steps, stepStates, panel, button } = await openPage(await withCompletedOrder(), { run: "order-1" })
    await eventually(stepStates).toEqual(
      ["reserve", "lookup", "charge", "review", "ship"].map((name) => `${name} completed`)
    )
    const bars = (row: number) =>
      steps
        .nth(row)
        .locator(".span")
        .evaluateAll((spans) => spans.map((span) => span.className))
    expect(await bars(2)).toEqual(["span attempt failed", "span wait completed", "span attempt completed"])
    expect(await bars(3)).toEqual(["span wait completed"])
    expect(await bars(4)).toEqual(["span child completed"])
    await textOf(panel).toMatch(/Input \{ sku: 'A1' \} Output 'LBL-7'/)

    await button("lookup").click()
    await textOf(panel).toMatch(
      /reserve\/lookup.*at: 1970-01-01T00:00:00.000Z, left: 3n, bins: Map\(1\) \{ 'A' => 1 \}/
    )
    await button("charge").click()
    await textOf(panel).toMatch(/chargeId: 'ch_1'.*Attempt 1 failed. Declined: The bank is busy/)
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download output").click()])
    expect(JSON.parse(await readFile(await download.path(), "utf8"))).toMatchObject({ output: { chargeId: "ch_1" } })

    await button("Steps of ship").click()
    await button("label").click()
    await textOf(panel).toMatch(/label completed.*Output 'LBL-7'/)
    await panel.getByRole("link").click()
    await eventually(stepStates).toEqual(["pack completed", "label completed"])
    await page.getByRole("navigation", { name: "Breadcrumb" }).getByRole("link", { name: "order-1" }).click()
    await textOf(page.getByRole("heading", { level: 1 })).toBe("order completed")
  })

  it("leads from a failed run to the step and its error", async () => {
    const inspector = await startInspector()
    await inspector.submit(Report, undefined, "r")
    const { panel, button } = await openPage(inspector, { run: "r" })
    await button("Show the step").click()
    await textOf(panel).toMatch(/^upload failed.*Declined No space left.*code: 28/)
  })

  it("moves through the log with the slider, the keys and the list of events", async () => {
    const inspector = await startInspector()
    await inspector.submit(Report, undefined, "r")
    const { page, event, status, stepStates, panel, button } = await openPage(inspector, { run: "r", step: "query" })
    const shows = async (text: string, runStatus: string, steps: Array<string>) => {
      await textOf(event).toContain(text)
      await textOf(status).toBe(runStatus)
      await eventually(stepStates).toEqual(steps)
    }
    await shows("Event 7 of 7 RunFailed", "failed", ["query completed", "upload failed"])
    await page.keyboard.press("ArrowLeft")
    await page.keyboard.press("ArrowLeft")
    await shows("Event 5 of 7 StepStarted upload", "running", ["query completed", "upload running"])
    expect(await button("Evict").or(button("Cancel")).count()).toBe(0)

    await page.getByRole("slider").fill("2")
    await shows("Event 2 of 7 TurnStarted", "running", [])
    await textOf(panel).toContain("Not started")
    await page.getByRole("slider").press("ArrowRight")
    await shows("Event 3 of 7 StepStarted query", "running", ["query running"])
    await button("Next event").click()
    await textOf(panel).toContain("Output [ 1, 2, 3 ]")

    await page.getByLabel("Find steps").press("ArrowLeft")
    await page.getByRole("button", { name: /^Events/ }).click()
    await textOf(panel).toMatch(/^StepCompleted Position 4/)
    await button("RunCreated").click()
    await textOf(status).toBe("pending")
    await button("Go to latest").click()
    await textOf(status).toBe("failed")
  })

  it("follows a run live, unless it was moved to an earlier event", async () => {
    const inspector = await startInspector()
    await inspector.run(inspector.engine.submit(Slow, undefined, { runId: "s", detach: true }))
    const [live, fixed] = [await openPage(inspector, { run: "s" }), await openPage(inspector, { run: "s", at: "1" })]
    await textOf(live.status).toBe("pending")
    const ended = inspector.run(inspector.engine.resume("s"))
    await eventually(live.stepStates).toEqual(["first completed", "second running"])
    await inspector.run(Effect.suspend(() => world.latch.open))
    await ended
    await textOf(live.status).toBe("completed")
    // Each part of the page polls for itself, so the heading may be ahead of the steps.
    const finished = ["first completed", "second completed"]
    await eventually(live.stepStates).toEqual(finished)
    await textOf(fixed.event).toContain("Event 1 of 7 RunCreated")

    await inspector.stop()
    await textOf(live.page.getByRole("alert")).toContain("The inspector does not answer")
    expect(await live.stepStates()).toEqual(finished)
  })

  it("makes links that hold the view and not the token", async () => {
    const inspector = await withCompletedOrder()
    const mine = await openPage(inspector, { run: "order-1" }, { permissions: ["clipboard-read", "clipboard-write"] })
    await mine.button("charge").click()
    await mine.button("Copy link").click()
    await eventually(() => mine.page.evaluate(() => navigator.clipboard.readText())).toMatch(
      `&at=${(await inspector.state("order-1")).position}`
    )
    await mine.page.getByRole("slider").fill("8")
    await mine.button("Copy link").click()
    await textOf(mine.toast).toContain("Copied")
    const link = await mine.page.evaluate(() => navigator.clipboard.readText())
    expect(link).toBe(`${inspector.origin}/?run=order-1&step=charge&at=8`)
    await eventually(() => mine.page.url()).toBe(link)
    await mine.page.reload()
    await textOf(mine.panel).toMatch(/^charge waiting/)

    const theirs = await blankPage(inspector)
    await theirs.page.goto(link)
    await theirs.page.getByLabel("Address or token").fill(` ${inspector.url} `)
    await theirs.button("Continue").click()
    await textOf(theirs.event).toContain("Event 8 of")
    await textOf(theirs.panel).toMatch(/^charge waiting.*Latest error Declined/)

    await theirs.page.goto(`${inspector.origin}/?run=gone&at=x`)
    await theirs.page.getByText('There is no run "gone"').waitFor()
  })

  it("shows users' text as text", async () => {
    const inspector = await startInspector()
    const markup = `<img src=x onerror="document.title='ran'"><b>&amp;</b>`
    const runId = `../a b/#?&${markup}`
    await inspector.submit(
      Steps,
      [
        [markup, `${markup}\n\u001b[31m\u202e`],
        ["__proto__", { [markup]: markup }]
      ],
      runId
    )
    const { page, runs, panel, button } = await openPage(inspector)
    await textOf(runs).toBe(runId)
    await runs.getByRole("link").click()
    await button(markup).click()
    await textOf(panel.locator("pre")).toBe(`${markup} \\u001b[31m\\u202e`)
    await button("__proto__").click()
    await textOf(panel.locator("pre")).toContain(markup)
    await button("Evict").click()
    expect(await page.locator("img[src=x]").count()).toBe(0)
    expect(await page.title()).toBe(`steps ${runId} · Runfold`)
  })

  it("fits a narrow screen, and follows the colour scheme", async () => {
    const inspector = await withCompletedOrder()
    await inspector.submit(Steps, [["n".repeat(400), "v".repeat(4000)]], "i".repeat(400))
    const { page } = await blankPage(inspector, { viewport: { width: 360, height: 700 } })
    for (const view of ["", "run=order-1&step=charge", "run=order-1&tab=events", `run=${"i".repeat(400)}`]) {
      await page.goto(`${inspector.url}&${view}`)
      await page.locator("tbody tr, .rows li").first().waitFor()
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
    }
    const brightness = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)))
    expect(await brightness()).toBeGreaterThan(200)
    await page.emulateMedia({ colorScheme: "dark" })
    expect(await brightness()).toBeLessThan(50)
  })
})
