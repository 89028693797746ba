import { expect, it } from "vitest"
import { describeInBrowser, eventually, openPage, textOf } from "./support/Browser.ts"
import { startInspector } from "./support/Inspector.ts"
import { Order, Report, world } from "./support/Workflows.ts"

const RELEASE = `
name: release
description: Ships it
nodes:
  - { id: build, bash: echo built }
  - { id: docs, depends_on: [build], when: "$build.output == 'other'", bash: echo docs }
  - id: polish
    depends_on: [build]
    loop_group:
      max_iterations: 3
      until_bash: test -e twice || { touch twice; false; }
      nodes:
        - { id: lint, bash: echo clean }
  - { id: review, depends_on: [polish], approval: { message: "Ship <b>it</b>?", capture_response: true } }
  - { id: publish, depends_on: [review], bash: echo $review.output }
`

const withPausedOrder = async () => {
  const inspector = await startInspector()
  await inspector.submit(Order, { sku: "A1" }, "o")
  return { inspector, ...(await openPage(inspector, { run: "o" })) }
}

describeInBrowser("acting on runs", () => {
  it("sends the signal that a run waits for, and keeps a mistyped payload for mending", async () => {
    const { inspector, button, dialog, status } = await withPausedOrder()
    await button("Send signal").click()
    expect(await dialog.getByLabel("Name").inputValue()).toBe("approval")
    await dialog.getByLabel("Payload").fill("{ ok: true }")
    await button("Send").click()
    await textOf(dialog.getByRole("alert")).toContain("The payload is not JSON")
    expect(await dialog.getByLabel("Payload").inputValue()).toBe("{ ok: true }")

    await dialog.getByLabel("Payload").fill('{ "ok": true }\n')
    await button("Send").click()
    await textOf(status).toBe("completed")
    expect((await inspector.state("o")).steps.find(({ stepId }) => stepId === "review").output).toEqual({ ok: true })
  })

  it("shows the field and the reason for which a wait turned a signal down, and keeps the text", async () => {
    const { page, button, dialog, panel, toast, status } = await withPausedOrder()
    await button("Send signal").click()
    await dialog.getByLabel("Payload").fill('{ "ok": "yes" }')
    await button("Send").click()
    await textOf(dialog.getByRole("alert")).toMatch(/^ok: Expected boolean, actual "yes" The run rejected/)
    expect([await dialog.getByLabel("Payload").inputValue(), await toast.innerText()]).toEqual(['{ "ok": "yes" }', ""])
    await dialog.getByLabel("Payload").fill("{}")
    await button("Send").click()
    await textOf(dialog.getByRole("alert")).toMatch(/^ok: is missing/)
    await button("Go back").click()
    await textOf(page.getByLabel("Notices")).toContain("ok: is missing. The last signal was rejected")
    await button("review").click()
    await textOf(panel).toMatch(/^review waiting.*Latest error.*is missing/)

    await button("Send signal").click()
    expect(await dialog.getByLabel("Payload").inputValue()).toBe("{}")
    await dialog.getByLabel("Payload").fill('{ "ok": true }')
    await button("Send").click()
    await textOf(status).toBe("completed")
  })

  it("cancels only once that is confirmed", async () => {
    const { inspector, page, button, dialog, status } = await withPausedOrder()
    const { position } = await inspector.state("o")
    await button("Cancel").click()
    await button("Go back").click()
    await button("Cancel").click()
    await page.keyboard.press("Escape")
    await dialog.waitFor({ state: "detached" })
    expect((await inspector.state("o")).position).toBe(position)

    await button("Cancel").click()
    await dialog.getByLabel("Reason").fill("Wrong address")
    await button("Cancel the run").click()
    await textOf(status).toBe("cancelled")
    await textOf(page.getByLabel("Notices")).toBe("Cancelled Wrong address")
  })

  it("evicts only once that is confirmed", async () => {
    const { inspector, page, button, dialog } = await withPausedOrder()
    await button("charge").click()
    await button("Evict").click()
    await textOf(dialog).toContain("forgets 2 of its 4 steps")
    // Enter must not be enough.
    await page.keyboard.press("Enter")
    await dialog.waitFor({ state: "detached" })
    expect((await inspector.state("o")).epoch).toBe(1)

    await button("Evict").click()
    await button("Evict and run").click()
    await eventually(() => inspector.state("o")).toMatchObject({ epoch: 2, status: "paused" })
    expect(world.bodies).toEqual(["lookup", "charge", "charge"])
  })

  it("resumes a failed run", async () => {
    const inspector = await startInspector()
    await inspector.submit(Report, undefined, "r")
    const { button, status } = await openPage(inspector, { run: "r" })
    world.broken = false
    await button("Resume").click()
    await textOf(status).toBe("completed")
    expect(world.bodies).toEqual(["query", "upload"])
  })

  it("forks at the chosen event, and leaves the original as it was", async () => {
    const inspector = await startInspector()
    await inspector.submit(Report, undefined, "r")
    const original = await inspector.state("r")
    const { page, button, dialog, status, stepStates } = await openPage(inspector, { run: "r", at: "4" })
    await button("Fork from here").click()
    await dialog.getByLabel("New run id").fill("r")
    await button("Fork").click()
    await textOf(dialog.getByRole("alert")).toContain('The id "r" belongs to a run')
    await dialog.getByLabel("New run id").fill("r-again")
    await button("Fork").click()
    await page.getByText("held until resumed").waitFor()
    await eventually(stepStates).toEqual(["query completed"])

    world.broken = false
    await button("Resume").click()
    await textOf(status).toBe("completed")
    expect((await inspector.state("r-again")).output).toBe("sent")
    expect(await inspector.state("r")).toEqual(original)
  })

  it("draws a YAML workflow's graph, and approves its gate", async () => {
    const inspector = await startInspector()
    await inspector.submitGraph(RELEASE, "g")
    const { page, button, dialog, status, panel } = await openPage(inspector, { run: "g", tab: "graph" })
    const graph = page.getByRole("group", { name: "Graph" })
    const states = () =>
      graph
        .getByRole("img")
        .evaluateAll((icons) => icons.map((icon) => `${icon.nextSibling.textContent} ${icon.ariaLabel}`))
    await eventually(states).toEqual([
      "build completed",
      "docs skipped",
      "polish completed",
      "lint completed",
      "review waiting",
      "publish pending"
    ])
    expect(await graph.locator(".edge").count()).toBe(5)
    await textOf(graph).toContain("loop group ×2")
    await textOf(page.getByLabel("Notices")).toContain("Ship <b>it</b>?")

    await button("Approve").click()
    await dialog.getByLabel("Comment").fill("Looks good; $(true)")
    await dialog.getByRole("button", { name: "Approve" }).click()
    await textOf(status).toBe("completed")
    await graph.getByRole("button", { name: "publish" }).click()
    await textOf(panel).toContain("Looks good; $(true)")

    await page.getByRole("slider").fill("3")
    await eventually(states).toEqual([
      "build running",
      ...["docs", "polish", "lint", "review", "publish"].map((id) => `${id} pending`)
    ])
  })

  it("rejects a gate, and refuses an answer that comes after that", async () => {
    const inspector = await startInspector()
    await inspector.submitGraph(RELEASE, "g")
    const [first, late] = [await openPage(inspector, { run: "g" }), await openPage(inspector, { run: "g" })]
    await late.button("Approve").click()
    await first.button("Reject").click()
    await first.dialog.getByRole("button", { name: "Reject" }).click()
    await textOf(first.status).toBe("cancelled")
    await late.dialog.getByRole("button", { name: "Approve" }).click()
    await textOf(late.dialog.getByRole("alert")).toBe("The run no longer waits for this answer")
  })
})
