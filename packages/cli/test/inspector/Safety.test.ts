import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { Charge, Login, SECRET, Sync } from "../fixtures/billing.ts"
import { describeInBrowser, openPage, textOf } from "./support/Browser.ts"
import { startInspector } from "./support/Inspector.ts"

describe("the inspector's answers", () => {
  it("hold <redacted> for a secret, and neither its text nor its ciphertext", async () => {
    const { submit, control, engine, run, get, state } = await startInspector()
    await submit(Login, { token: Redacted.make(SECRET) }, "r")
    await run(control.signal("r", "go", Redacted.make(SECRET)))
    await run(engine.resume("r"))
    const positions = Array.from({ length: (await state("r")).position }, (_, index) => index + 1)
    const asked = [
      get("runs"),
      ...["steps", "events"].map((name) => get(name, { run: "r", from: 0, count: 100 })),
      ...["open", "wait"].map((step) => get("step", { run: "r", step })),
      ...positions.flatMap((at) => ["run", "event", "record"].map((name) => get(name, { run: "r", at })))
    ]
    const answers = await Promise.all(asked)
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]))
    expect(JSON.stringify(answers)).not.toContain(SECRET)
    expect(JSON.stringify(answers)).not.toMatch(/[\w-]+\.[\w+/-]{40}/)
    expect((await get("run", { run: "r" })).body.output.text).toBe("{ token: <redacted> }")
    expect((await get("record", { run: "r", at: 1 })).body.input).toEqual({ token: "<redacted>" })
  })

  it("take only a whole id, and name the run that was acted on", async () => {
    const { submit, post, state } = await startInspector()
    await submit(Charge, null, "order-17")
    expect((await post({ _tag: "Cancel", runId: "order-1", reason: "" })).status).toBe(404)
    expect((await state("order-17")).status).toBe("paused")
    expect((await post({ _tag: "Cancel", runId: "order-17", reason: "" })).body.message).toContain("run order-17")
  })

  it("refuse a payload with a number that JavaScript would change", async () => {
    const { submit, post, state } = await startInspector()
    await submit(Charge, null, "r")
    const answer = await post({ _tag: "Signal", runId: "r", signal: "go", key: "", payload: "[1234567890123456789]" })
    expect(answer).toMatchObject({ status: 400, body: { message: expect.stringContaining("Put it in quotes") } })
    expect((await state("r")).status).toBe("paused")
  })
})

describeInBrowser("a run that did not complete", () => {
  it("shows the chain of reasons, and can be terminated", async () => {
    const inspector = await startInspector()
    await inspector.submit(Sync, undefined, "r")
    const { page, panel, button, status } = await openPage(inspector, { run: "r", step: "pull" })
    const chain = /sync failed Caused by TypeError: fetch failed Caused by Error: connect ECONNREFUSED/
    await textOf(page.getByLabel("Notices")).toMatch(chain)
    await textOf(panel).toMatch(chain)
    await button("Terminate").click()
    await button("Terminate the run").click()
    await textOf(status).toBe("terminated")
  })

  it.each([false, true])("names the copied steps that a fork has left, with take-over %s", async (takeOver) => {
    const inspector = await startInspector()
    await inspector.submit(Charge, null, "r")
    const { page, dialog, button, status } = await openPage(inspector, { run: "r" })
    await button("Fork").click()
    await dialog.getByLabel("Undo the copied steps").setChecked(takeOver)
    await dialog.getByRole("button", { name: "Fork" }).click()
    await page.getByText("held until resumed").waitFor()
    await button("Resume").click()
    await page.getByText("held until resumed").waitFor({ state: "detached" })
    await button("Cancel").click()
    await button("Cancel the run").click()
    await textOf(status).toBe("cancelled")
    const notices = await page.getByLabel("Notices").innerText()
    expect(/Not undone\s+pay: it was copied from another run/.test(notices)).toBe(!takeOver)
  })
})
