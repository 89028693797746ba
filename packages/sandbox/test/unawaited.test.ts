import { describe, expect, it } from "vitest"
import { HOUR, setup, skip } from "./support.ts"

describe("a rejection that nothing handles", () => {
  it.each([
    `Promise.reject(new Error("lost"))`,
    `(async () => { await null; await null; throw new Error("lost") })()`,
    `Promise.race([Promise.reject(new Error("lost"))])`,
    `call("x").then(() => { throw new Error("lost") }); await call("y"); await call("z")`,
    `step.do("s", () => { throw new Error("lost") }); await step.sleep("nap", 0); await call("y"); await call("z")`,
    `await step.do("s", async () => { [1].forEach(async () => { throw new Error("lost") }) })`
  ])("fails the instance: %s", async (code) => {
    expect(await setup(`${code}; return 1`).start()).toMatchObject({
      status: "failed",
      error: { message: "lost", stack: expect.stringContaining("workflow.js:2:") }
    })
  })

  it("fails it in a later turn too, and continuing runs the failed body again", async () => {
    const body = `step.do("s", () => { if (Date.now() < input) throw new Error("lost") }); await approve("k"); return 1`
    const { start, next, decisions } = setup(body)
    await start(Date.now() + HOUR)
    decisions.set("k", true)
    expect((await next()).error.message).toBe("lost")
    skip(HOUR)
    expect((await next()).output).toBe(1)
  })

  it("fails the attempt whose body left it, which is retried", async () => {
    const body = `return step.do("s", async ({ attempt }) => {
      if (attempt === 1) Promise.reject(new Error("lost"))
      return attempt
    }, { retry: { attempts: 2, delay: 0 } })`
    expect((await setup(body).start()).output).toBe(2)
  })

  it.each([
    `const failed = Promise.reject(1); await call("x"); await failed.catch(() => {})`,
    `await Promise.race([call("x"), call("y").then(() => { throw 1 })]); await call("z")`,
    `await Promise.all([Promise.reject(1), Promise.reject(2)]).catch(() => {})`,
    `await Promise.any([Promise.reject(1), 2]); await Promise.allSettled([Promise.reject(1)])`,
    `try { for await (const _ of (async function* () { yield 1; throw 1 })()); } catch {}`,
    `try { await { then: (_resolve, reject) => reject(1) } } catch {}`,
    `try { await using _ = { async [Symbol.asyncDispose]() { throw 1 } } } catch {}`,
    `await (async function deeper() { await deeper() })().catch(() => {})`
  ])("is not seen in: %s", async (code) => {
    expect(await setup(`${code}; return 1`).start()).toMatchObject({ output: 1 })
  })
})

describe("steps that are left unawaited", () => {
  it.each([
    [`["a", "b"].forEach(async (id) => { await step.do(id, () => call(id)) })`, /^The workflow .*"a", "b"/],
    [`[1].forEach(async () => { for (let n = 0; n < 9; n++) await null; await call("x") })`, /"call"/],
    [`await step.do("s", () => { step.sleep("nap", "1 hour") })`, /^Step "s" .*"s\/nap"/],
    [`await step.race("r", { a: () => { call("x") }, b: () => step.sleep("nap", "1 hour") })`, /"r\/a\/call#0"\. /],
    [`for (let n = 0; n < 50; n++) step.sleep("s" + n, "1 hour")`, /"s9" and 40 more/]
  ])("are reported: %s", async (code, message) => {
    const { start, warnings } = setup(code)
    expect((await start()).status).toBe("completed")
    expect(warnings()).toEqual([expect.stringMatching(message)])
  })

  it.each([
    `step.sleep("nap", "1 hour")`,
    `step.sleep("nap", "1 hour").then(() => 1)`,
    `Promise.all([step.sleep("nap", "1 hour"), step.child("c", "w", true)])`,
    `(async () => { await null; await (async () => step.sleep("nap", "1 hour"))() })()`
  ])("are not reported if they lost a race: %s", async (loser) => {
    const { start, warnings } = setup(`return input ? approve("k") : Promise.race([${loser}, call("x")])`)
    expect([(await start()).output, warnings()]).toEqual(["x", []])
  })
})
