import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { blankPage, describeInBrowser, eventually, linesOf, textOf } from "./support/Browser.ts"
import { type Inspector, startInspector } from "./support/Inspector.ts"
import { Report, Steps } from "./support/Workflows.ts"

const MAX_ELEMENTS = 2000
const MAX_ANSWER_BYTES = 64_000

/** Opens a view, with a check that neither the document nor any answer so far has grown with the data. */
const openMeasured = async (inspector: Inspector, view: string) => {
  const ui = await blankPage(inspector)
  const sizes: Array<number> = []
  ui.page.on("response", (response) => {
    if (response.url().includes("/api/")) sizes.push(Number(response.headers()["content-length"]))
  })
  await ui.page.goto(`${inspector.url}&${view}`)
  const isBounded = async () => {
    expect(await ui.page.locator("*").count()).toBeLessThan(MAX_ELEMENTS)
    expect(Math.max(...sizes)).toBeGreaterThan(0)
    expect(Math.max(...sizes)).toBeLessThan(MAX_ANSWER_BYTES)
  }
  return { ...ui, isBounded }
}

describeInBrowser("large stores and runs", () => {
  it("pages through many runs", async () => {
    const inspector = await startInspector()
    const ids = Array.from({ length: 2000 }, (_, index) => `run-${index}`)
    await inspector.run(
      Effect.forEach(ids, (runId) => inspector.engine.submit(Report, undefined, { runId, detach: true }))
    )
    const { page, runs, button, isBounded } = await openMeasured(inspector, "")
    await eventually(() => runs.count()).toBe(50)
    const first = await linesOf(runs)
    await button("Older").click()
    await eventually(async () => (await linesOf(runs)).filter((id) => !first.includes(id))).toHaveLength(50)
    const second = await linesOf(runs)
    await runs.last().getByRole("link").click()
    await page.getByRole("slider").waitFor()
    await page.goBack()
    await eventually(() => linesOf(runs)).toEqual(second)
    await eventually(() => page.evaluate(() => scrollY)).toBeGreaterThan(1000)
    await button("Newer").click()
    await eventually(() => linesOf(runs)).toEqual(first)
    await page.getByLabel("Run id starts with").fill("run-1234")
    await textOf(runs).toBe("run-1234")
    await isBounded()
  })

  it("scrolls, searches and slides through 10,000 steps", async () => {
    const inspector = await startInspector()
    await inspector.submit(
      Steps,
      Array.from({ length: 10_000 }, (_, index) => [`item-${index}`, index]),
      "long"
    )
    const { page, button, stepStates, panel, isBounded } = await openMeasured(inspector, "run=long")
    const isInView = (name: string) =>
      eventually(async () => {
        const [row, list] = [await button(name).boundingBox(), await page.locator(".rows").boundingBox()]
        return row.y >= list.y && row.y < list.y + list.height
      }).toBe(true)
    await isInView("item-0")
    await page.locator(".rows").evaluate((list) => list.scrollTo(0, list.scrollHeight))
    await isInView("item-9999")
    await isBounded()

    await page.getByRole("slider").fill("10003")
    await isInView("item-5000")
    await eventually(async () => (await stepStates()).at(-1)).toBe("item-5000 running")
    await page.locator(".rows").evaluate((list) => list.scrollTo(0, 0))
    await isInView("item-0")
    await page.getByLabel("Find steps").fill("ITEM-4242")
    await eventually(stepStates).toEqual(["item-4242 completed"])

    await page.goto(`${inspector.origin}/?run=long&step=item-7777`)
    await isInView("item-7777")
    await textOf(panel).toContain("Output 7777")
    await page.getByRole("button", { name: /^Events/ }).click()
    await isInView("RunCompleted")
    await isBounded()
  })

  it("draws the part of a large graph that is around the chosen step", async () => {
    const inspector = await startInspector()
    const chain = Array.from(
      { length: 1000 },
      (_, index) => `  - { id: n${index + 1}, depends_on: [n${index}], bash: "true" }`
    )
    await inspector.submitGraph(
      `name: chain\ndescription: Long\nnodes:\n  - { id: n0, approval: { message: Go } }\n${chain.join("\n")}`,
      "g"
    )
    const { page, isBounded } = await openMeasured(inspector, "run=g&tab=graph&step=n700")
    await page.getByText("Part of a graph of 1,001 nodes").waitFor()
    expect(await linesOf(page.locator(".node bdi"))).toEqual(expect.arrayContaining(["n660", "n700", "n740"]))
    await isBounded()
  })
})
