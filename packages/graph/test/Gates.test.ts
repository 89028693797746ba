import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Gates } from "../src/index.ts"
import { noted, project } from "./Harness.ts"

const gate = (approval = {}, id = "gate") => ({ id, approval: { message: "Ship?", ...approval } })
const decisions = [{ id: "approve" }, { id: "later", label: "Not now" }]

describe("an approval", () => {
  it("waits through any number of resumes, and keeps what has completed", async () => {
    const { start, resume, answer, gates, lines } = project([
      noted("build"),
      { ...gate({ message: "Ship $build.output?" }), depends_on: ["build"] },
      noted("ship", { depends_on: ["gate"] })
    ])
    await start()
    for (const _ of [1, 2, 3]) expect(await resume()).toMatchObject({ status: "paused", states: { gate: "waiting" } })
    expect(await gates()).toMatchObject([{ runId: "run", nodeId: "gate", message: "Ship build?" }])
    expect((await answer("approve")).status).toBe("completed")
    expect([lines("ran"), await gates()]).toEqual([["build", "ship"], []])
  })

  it.each([
    [{}, "approve", "ok", ""],
    [{ capture_response: true }, "approve", "ok", "ok"],
    [{ capture_response: true }, "approve", undefined, "Approved"],
    [{ decisions }, "later", "Friday", { decision: "later", text: "Friday" }],
    [{ decisions: [...decisions, { id: "reject" }] }, "reject", undefined, { decision: "reject", text: "" }]
  ])("with %j answered %s %j yields %j", async (approval, decision, text, output) => {
    const { start, answer } = project([gate(approval)])
    await start()
    expect(await answer(decision, text)).toMatchObject({ status: "completed", outputs: { gate: output } })
  })

  it.each([[{}], [{ decisions }]])("with %j cancels the run when it is rejected", async (approval) => {
    const { start, answer } = project([gate(approval)])
    await start()
    expect(await answer("reject", "Too soon")).toMatchObject({
      status: "cancelled",
      error: { message: 'Rejected at "gate": Too soon' }
    })
  })

  it("reworks after each rejection but the last", async () => {
    const on_reject = { prompt: "Fix $REJECTION_REASON", max_attempts: 3 }
    const { start, answer, requests } = project([gate({ on_reject })], { agent: () => "Fixed" })
    await start()
    const statuses = []
    for (const reason of ["one", "two", "three"]) statuses.push((await answer("reject", reason)).status)
    expect(statuses).toEqual(["paused", "paused", "cancelled"])
    expect(requests.map(({ nodeId, prompt }) => `${nodeId} ${prompt}`)).toEqual([
      "gate:on_reject Fix one",
      "gate:on_reject Fix two"
    ])
  })
})

describe("an answer", () => {
  const reason = (effect) => Effect.map(Effect.flip(effect), (error) => error.reason)

  it("goes to one of several open gates, by name", async () => {
    const { start, answer, call } = project([gate({}, "legal"), gate({}, "security"), noted("free")])
    expect((await start()).states.free).toBe("completed")
    expect(await call(reason(Gates.find("run")))).toBe("ambiguous")
    expect(await call(reason(Gates.find("run", "free")))).toBe("none")
    expect((await answer("approve", "", "security")).states).toMatchObject({ legal: "waiting", security: "completed" })
    expect((await answer("approve")).status).toBe("completed")
  })

  it("stands against a later one, and must be a decision of the gate", async () => {
    const { start, resume, gates, call } = project([gate()])
    await start()
    const [open] = await gates()
    expect(await call(reason(Gates.answer(open, { decision: "maybe" })))).toBe("decision")
    await call(Gates.answer(open, { decision: "approve" }))
    await call(Gates.answer(open, { decision: "approve" }))
    expect(await call(reason(Gates.answer(open, { decision: "reject" })))).toBe("answered")
    expect((await resume()).status).toBe("completed")
  })

  it("does not answer the next asking, or one after a restart", async () => {
    const { start, answer, resume, gates, call, control } = project([gate({ on_reject: { prompt: "Fix" } })], {
      agent: () => "Fixed"
    })
    const late = (old, id) => (each) =>
      each.signal("run", "runfold/gate", { decision: "approve" }, { key: old.key, id })
    await start()
    const [first] = await gates()
    await answer("reject")
    await control(late(first, "a"))
    expect((await resume()).status).toBe("paused")
    expect((await control((each) => each.restart("run"))).status).toBe("paused")
    await call(Gates.answer((await gates())[0], { decision: "approve" }))
    expect((await resume()).status).toBe("completed")
  })

  it("is refused by the run if it was sent as a malformed signal", async () => {
    const { start, resume, gates, control, answer } = project([gate()])
    await start()
    const [{ key }] = await gates()
    for (const payload of ["yes", { decision: "maybe" }])
      await control((each) => each.signal("run", "runfold/gate", payload, { key }))
    expect((await resume()).status).toBe("paused")
    expect((await answer("approve")).status).toBe("completed")
  })
})
