import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { type Browser, type BrowserContextOptions, chromium, type Locator } from "playwright-core"
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest"
import type { Inspector } from "./Inspector.ts"

/** Only a guard against hangs. */
const PATIENCE_MS = 60_000

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env["PATH"] ?? "").split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync)

let browser: Browser

/** With no Chromium on PATH the suite is skipped and says so, or fails under `RUNFOLD_REQUIRE_ALL=1`. */
export const describeInBrowser = (name: string, suite: () => void): void => {
  if (executablePath === undefined) {
    const why = "there is no Chromium on PATH (Debian: apt-get install chromium)"
    if (process.env["RUNFOLD_REQUIRE_ALL"] === "1") throw new Error(`RUNFOLD_REQUIRE_ALL is set, and ${why}`)
    process.stderr.write(`Skipping the browser tests of ${name}: ${why}\n`)
  }
  describe.runIf(executablePath)(name, () => {
    beforeAll(async () => void (browser = await chromium.launch({ executablePath })))
    afterAll(() => browser.close())
    suite()
  })
}

export const eventually = <A>(look: () => Promise<A> | A) => expect.poll(look, { timeout: PATIENCE_MS })

/** The visible text of each match, on one line. */
export const linesOf = async (locator: Locator): Promise<Array<string>> =>
  (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim())

export const textOf = (locator: Locator) => eventually(async () => (await linesOf(locator)).join("\n"))

/** A browser profile of its own. The test fails if the page throws, or asks any other server for anything. */
export const blankPage = async ({ origin }: Pick<Inspector, "origin">, options?: BrowserContextOptions) => {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: "reduce",
    ...options
  })
  context.setDefaultTimeout(PATIENCE_MS)
  const faults: Array<string> = []
  context.on("weberror", (error) => faults.push(error.error().message))
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()))
  context.on("request", (request) => new URL(request.url()).origin !== origin && faults.push(request.url()))
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  const page = await context.newPage()
  const steps = page.getByRole("list", { name: "Steps" }).getByRole("listitem")
  return {
    page,
    steps,
    status: page.locator("h1 .badge"),
    event: page.getByLabel("Current event"),
    panel: page.getByRole("complementary"),
    dialog: page.getByRole("dialog"),
    toast: page.getByRole("status"),
    runs: page.locator("tbody .run-id"),
    button: (name: string) => page.getByRole("button", { name, exact: true }),
    /** Each row as its name and status. */
    stepStates: () =>
      steps.evaluateAll((rows) =>
        rows.map((row) => `${row.querySelector("bdi").textContent} ${row.querySelector("[role=img]").ariaLabel}`)
      )
  }
}

export const openPage = async (inspector: Inspector, view = {}, options?: BrowserContextOptions) => {
  const ui = await blankPage(inspector, options)
  await ui.page.goto(`${inspector.url}&${new URLSearchParams(view)}`)
  return ui
}
